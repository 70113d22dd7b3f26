package ci

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"nodewheel/internal/files"
	"nodewheel/internal/textfile"
)

// Header starts every generated file. Its mark tells our files from the user's own.
const (
	mark   = "# Written by `nodewheel ci github`."
	Header = mark + " Do not edit: change nodewheel.toml and run it again.\n"
)

// Files are workflows, by their slash paths from a repository's root.
type Files map[string][]byte

// Names lists the paths in order.
func (f Files) Names() []string { return slices.Sorted(maps.Keys(f)) }

// Check reports, with a diff, the files below root that are not current.
func (f Files) Check(root string) error {
	var drift []error
	for _, name := range f.Names() {
		found, err := read(filepath.Join(root, name))
		switch {
		case err != nil:
			return err
		case found == nil:
			drift = append(drift, fmt.Errorf("%s is missing; write it with `nodewheel ci github`", name))
		case !bytes.Equal(found, f[name]):
			diff := udiff.Unified(name, name+" (generated)", string(found), string(f[name]))
			drift = append(drift, fmt.Errorf("%s is out of date; rewrite it with `nodewheel ci github`\n%s", name, diff))
		}
	}
	return errors.Join(drift...)
}

// Write puts the files below root. It replaces only files that it wrote.
func (f Files) Write(root string) error {
	for _, name := range f.Names() {
		found, err := read(filepath.Join(root, name))
		if err != nil {
			return err
		}
		if len(found) > 0 && !bytes.HasPrefix(found, []byte(mark)) {
			return fmt.Errorf("%s was not written by nodewheel, and is left as it is; rename it, and run this again", name)
		}
	}
	for name, text := range f {
		if err := files.Replace(filepath.Join(root, name), bytes.NewReader(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// read returns nil for a missing file. Git may have checked it out with CRLF.
func read(path string) ([]byte, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}
