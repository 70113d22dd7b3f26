// Package assets repacks the executables of runtime wheels for people who want them without Python: a .tar.gz for
// each platform, or a .zip for Windows. The same wheels always give the same archives.
package assets

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/wheel/metadata"
)

// A Wheel is an audited runtime wheel.
type Wheel struct {
	Path    string
	Runtime metadata.RuntimeRecord
}

// Write puts NAME-VERSION-PLATFORM.tar.gz or .zip for each wheel into dir, and a file of their checksums.
func Write(ctx context.Context, dir, name, version string, wheels []Wheel) (paths []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	prefix := filepath.Join(dir, name+"-"+version+"-")
	var sums strings.Builder
	for _, wheel := range wheels {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		archive, err := wheel.repack(prefix+wheel.Runtime.Platform, name)
		if err != nil {
			return nil, err
		}
		sum, err := files.Hash(archive)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&sums, "%s  %s\n", sum, filepath.Base(archive))
		paths = append(paths, archive)
	}
	sumsFile := prefix + "SHA256SUMS"
	return append(paths, sumsFile), files.Replace(sumsFile, strings.NewReader(sums.String()), 0o666)
}

// repack writes the archive whose path starts with stem.
func (w Wheel) repack(stem, name string) (string, error) {
	platform, err := target.ParsePlatform(w.Runtime.Platform)
	if err != nil {
		return "", err
	}
	source, err := zip.OpenReader(w.Path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	var members []*zip.File
	for _, member := range source.File {
		renamed := w.nameInArchive(member.Name, name, platform)
		if renamed != "" {
			member.Name = path.Join(filepath.Base(stem), renamed)
			members = append(members, member)
		}
	}
	archive, write := stem+".tar.gz", writeTar
	if platform.GOOS == "windows" {
		archive, write = stem+".zip", writeZip
	}
	return archive, files.ReplaceWith(archive, func(partial string) error {
		out, err := os.Create(partial)
		if err != nil {
			return err
		}
		return errors.Join(write(out, members), out.Close())
	})
}

// nameInArchive is "" for a member that only Python needs. A sidecar is found by the executable's own path and a
// suffix, so it is renamed with it.
func (w Wheel) nameInArchive(member, name string, p target.Platform) string {
	folder, below, _ := strings.Cut(member, "/")
	if strings.HasSuffix(folder, ".dist-info") && strings.HasPrefix(below, "licenses/") {
		return below
	}
	rest, found := strings.CutPrefix(member, p.SidecarName(w.Runtime.Executable, ""))
	suffix, _, _ := strings.Cut(rest, "/") // A sidecar may be a folder.
	isExecutable, isSidecar := rest == p.ExeSuffix, slices.Contains(w.Runtime.Sidecars, suffix)
	if found && (isExecutable || isSidecar) {
		return name + rest
	}
	return ""
}

func writeZip(out io.Writer, members []*zip.File) error {
	archive := zip.NewWriter(out)
	for _, member := range members {
		if err := archive.Copy(member); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeTar(out io.Writer, members []*zip.File) error {
	// An executable is compressed already, so a higher level would gain nothing.
	stream, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // The level is valid.
	archive := tar.NewWriter(stream)
	for _, member := range members {
		header := &tar.Header{
			Name: member.Name, Mode: int64(member.Mode().Perm()), Size: int64(member.UncompressedSize64),
			ModTime: member.Modified,
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		content, err := member.Open()
		if err != nil {
			return err
		}
		_, err = io.Copy(archive, content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), stream.Close())
}
