package archive

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/wheel/metadata"
)

// maxPureBytes bounds a wheel that is read into memory.
const maxPureBytes = 256 << 20

// ReadPure reads a py3-none-any wheel that a backend built.
func ReadPure(file string) (Contents, error) {
	c, err := readPure(file)
	if err != nil {
		return Contents{}, fmt.Errorf("%s: %w", file, err)
	}
	return c, nil
}

func readPure(file string) (c Contents, err error) {
	if strings.HasSuffix(file, ".tar.gz") {
		return c, errors.New("it is an sdist, and nodewheel releases only wheels; " +
			"build the project's wheel and name that")
	}
	name, err := metadata.ParseFilename(filepath.Base(file))
	if err != nil {
		return c, err
	}
	if !slices.Contains(name.Tags(), "py3-none-any") {
		return c, errors.New("it must be a pure wheel, tagged py3-none-any, since one build serves every platform")
	}
	files, err := readFiles(file)
	if err != nil {
		return c, err
	}
	distInfo, found := "", map[string][]byte{}
	for _, f := range files {
		top, rest, _ := strings.Cut(f.Name, "/")
		switch path.Ext(top) {
		case ".data":
			c.Data = append(c.Data, File{Name: rest, Data: f.Data})
		case ".dist-info":
			if distInfo != "" && distInfo != top {
				return c, errors.New("it has two .dist-info folders")
			}
			distInfo, found[rest] = top, f.Data
			if !slices.Contains(rewritten, rest) {
				c.Info = append(c.Info, File{Name: rest, Data: f.Data})
			}
		default:
			c.Files = append(c.Files, f)
		}
	}
	if c.Core, err = metadata.Parse(found["METADATA"]); err != nil {
		return c, err
	}
	if !metadata.SameName(c.Core.Name, name.Name) {
		return c, fmt.Errorf("its METADATA names the project %q, which is not the one in its file name", c.Core.Name)
	}
	c.gatherLicenses()
	c.EntryPoints, err = metadata.ParseEntryPoints(found["entry_points.txt"])
	return c, err
}

// rewritten are the files of .dist-info that describe the old wheel.
var rewritten = []string{
	"METADATA", "WHEEL", "RECORD", "RECORD.jws", "RECORD.p7s", "entry_points.txt", metadata.ProvenanceFile,
}

func readFiles(file string) ([]File, error) {
	z, err := zip.OpenReader(file)
	if err != nil {
		return nil, err
	}
	defer z.Close()
	var files []File
	room := uint64(maxPureBytes)
	for _, member := range z.File {
		if member.UncompressedSize64 > room {
			return nil, fmt.Errorf("it unpacks to more than %d MiB, the limit for an SDK's wheel", maxPureBytes>>20)
		}
		room -= member.UncompressedSize64
		if member.Mode().IsDir() {
			continue
		}
		content, err := member.Open()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", member.Name, err)
		}
		data, err := io.ReadAll(content)
		if err := errors.Join(err, content.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", member.Name, err)
		}
		files = append(files, File{Name: member.Name, Data: data})
	}
	return files, nil
}

// DigestWithLF is the same for pure wheels whose text files differ in their line ends only. returns counts their CRLFs.
func DigestWithLF(file string) (digest string, returns int, err error) {
	files, err := readFiles(file)
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w", file, err)
	}
	hash := sha256.New()
	for _, f := range files {
		if strings.HasSuffix(f.Name, ".dist-info/RECORD") { // It follows from the others.
			continue
		}
		isText := bytes.IndexByte(f.Data, 0) < 0
		if isText {
			returns += bytes.Count(f.Data, []byte("\r\n"))
			f.Data = bytes.ReplaceAll(f.Data, []byte("\r\n"), []byte("\n"))
		}
		fmt.Fprintf(hash, "%q %x\n", f.Name, sha256.Sum256(f.Data))
	}
	return hex.EncodeToString(hash.Sum(nil)), returns, nil
}

// gatherLicenses moves licence files to where metadata 2.4 wants them, from where older backends put them.
func (c *Contents) gatherLicenses() {
	var kept []string
	for _, license := range c.Core.LicenseFiles {
		for _, place := range []string{"licenses/" + license, "license_files/" + license, path.Base(license)} {
			if i := slices.IndexFunc(c.Info, func(f File) bool { return f.Name == place }); i >= 0 {
				if !filepath.IsLocal(license) {
					license = path.Base(license)
				}
				c.Info[i].Name, kept = "licenses/"+license, append(kept, license)
				break
			}
		}
	}
	c.Core.LicenseFiles = kept
}
