// Package archive writes wheels that PyPI accepts, with the same bytes for the same contents,
// and reads a pure wheel back so that it can be released under another version.
package archive

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"nodewheel/internal/files"
	"nodewheel/wheel/metadata"
)

// Contents is what a wheel holds, apart from WHEEL and RECORD.
type Contents struct {
	Core        metadata.Core
	EntryPoints metadata.EntryPoints
	Files       []File // installed into site-packages
	Data        []File // below the .data folder
	Info        []File // below the .dist-info folder
}

// A File is one member of a wheel. Its mode follows from its bytes, since CI artifacts lose modes.
type File struct {
	Name   string
	Source string // the file to read, or "" for Data
	Data   []byte
	Stored bool // it is compressed already
}

// maxFileSize keeps every member clear of ZIP64, and is twice what any index takes.
const maxFileSize = 1<<31 - 1

// Read calls use with the file's bytes.
func (f File) Read(use func(*io.SectionReader) error) error {
	if f.Source == "" {
		return use(io.NewSectionReader(bytes.NewReader(f.Data), 0, int64(len(f.Data))))
	}
	// Opening a named pipe would wait for ever.
	info, err := os.Stat(f.Source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is gone, or is a link that leads nowhere; remove or exclude it", f.Source)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file, so a wheel cannot hold it", f.Source)
	case info.Size() > maxFileSize:
		return fmt.Errorf("%s is over 2 GiB, the most that a file in a wheel may have", f.Source)
	}
	file, err := os.Open(f.Source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err = file.Stat()
	if err != nil {
		return err
	}
	return use(io.NewSectionReader(file, 0, info.Size()))
}

// Equal reports whether both files can be read, and have the same bytes.
func (f File) Equal(other File) bool {
	a, errA := f.bytes()
	b, errB := other.bytes()
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

func (f File) bytes() (data []byte, err error) {
	err = f.Read(func(content *io.SectionReader) (err error) {
		data, err = io.ReadAll(content)
		return err
	})
	return data, err
}

func (f File) origin() string { return cmp.Or(f.Source, "a file that nodewheel writes") }

// Members lists the files under their names in the wheel, in its order: .dist-info last.
func (c Contents) Members(name metadata.Filename) []File {
	info := append(slices.Clone(c.Info), File{Name: "METADATA", Data: c.Core.Bytes()})
	if text := c.EntryPoints.Bytes(); len(text) > 0 {
		info = append(info, File{Name: "entry_points.txt", Data: text})
	}
	return slices.Concat(below("", c.Files), below(name.DataDir()+"/", c.Data), below(name.DistInfo()+"/", info))
}

func below(folder string, files []File) []File {
	files = slices.Clone(files)
	for i := range files {
		files[i].Name = folder + files[i].Name
	}
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	// Overlapping settings may select one file twice.
	return slices.CompactFunc(files, func(a, b File) bool {
		return a.Name == b.Name && a.Source != "" && a.Source == b.Source
	})
}

var dataKeys = []string{"purelib", "platlib", "headers", "scripts", "data"}

// installable matches the paths in a .data folder that both pip and uv take.
var installable = regexp.MustCompile(`^((purelib|platlib|headers|data)/.+|scripts/[^/]+)$`)

func isUnportable(r rune) bool { return r == '\\' || unicode.Is(unicode.C, r) }

// checkNames refuses names that an installer would refuse, misplace, or let overwrite each other.
func checkNames(members []File, wheel metadata.Filename) error {
	taken := map[string]File{}
	for _, f := range members {
		top, rest, _ := strings.Cut(f.Name, "/")
		isOurs := top == wheel.DataDir() || top == wheel.DistInfo()
		switch {
		case !utf8.ValidString(f.Name) || strings.ContainsFunc(f.Name, isUnportable):
			return fmt.Errorf("%q cannot be a name in a wheel: it holds a backslash, "+
				"a control character or bytes that are not UTF-8; rename or exclude it", f.Name)
		case !fs.ValidPath(f.Name) || f.Name == ".":
			return fmt.Errorf("%s would be at %q, which is no path inside the wheel", f.origin(), f.Name)
		case top == wheel.DataDir() && !installable.MatchString(rest):
			return fmt.Errorf("%s cannot be installed: the .data folder holds only %s, and scripts holds no folders",
				f.Name, strings.Join(dataKeys, ", "))
		case !isOurs && (path.Ext(top) == ".data" || path.Ext(top) == ".dist-info"):
			return fmt.Errorf("installers would take %s for the wheel's own metadata; rename or exclude it", f.Name)
		}
		key := files.FoldName(f.Name)
		other, clash := taken[key]
		if clash && other.Name == f.Name {
			return fmt.Errorf("two files would both be %s in the wheel: %s and %s; rename or exclude one",
				f.Name, other.origin(), f.origin())
		} else if clash {
			return fmt.Errorf("%s and %s would overwrite each other on macOS; rename or exclude one",
				other.Name, f.Name)
		}
		taken[key] = f
	}
	for _, f := range members {
		for dir := path.Dir(files.FoldName(f.Name)); dir != "."; dir = path.Dir(dir) {
			if other, clash := taken[dir]; clash {
				return fmt.Errorf("%s is a file, and also the folder of %s; rename or exclude one", other.Name, f.Name)
			}
		}
	}
	return nil
}
