package ci

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"nodewheel/internal/files"
	"nodewheel/internal/textfile"
)

// Files are what `nodewheel ci SERVICE` writes.
type Files struct {
	Service string
	// Texts are keyed by slash path from the repository's root. A nil text is a file that the config does not ask for.
	Texts map[string][]byte
}

// mark starts every generated file, and so tells them from the user's own.
func (f Files) mark() string { return "# Written by `nodewheel ci " + f.Service + "`." }

// Add encodes a document as the named file.
func (f Files) Add(name string, document any) error {
	text := bytes.NewBufferString(f.mark() + " Do not edit: change nodewheel.toml and run it again.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(document), encoder.Close())
	f.Texts[name] = text.Bytes()
	return err
}

// Names lists the files that the config asks for, in order.
func (f Files) Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Texts)), func(name string) bool { return f.Texts[name] == nil })
}

// Check reports, with a diff, the files below root that are not current.
func (f Files) Check(root string) error {
	var drift []error
	command := "`nodewheel ci " + f.Service + "`"
	for _, name := range slices.Sorted(maps.Keys(f.Texts)) {
		found, ours, err := f.read(root, name)
		switch want := f.Texts[name]; {
		case err != nil:
			return err
		case want == nil && ours:
			drift = append(drift, fmt.Errorf("the config no longer asks for %s; remove it with %s", name, command))
		case want == nil:
		case found == nil:
			drift = append(drift, fmt.Errorf("%s is missing; write it with %s", name, command))
		case !bytes.Equal(found, want):
			diff := udiff.Unified(name, name+" (generated)", string(found), string(want))
			drift = append(drift, fmt.Errorf("%s is out of date; rewrite it with %s\n%s", name, command, diff))
		}
	}
	return errors.Join(drift...)
}

// Write puts the files below root. It replaces and removes only files that it wrote.
func (f Files) Write(root string) error {
	var outdated []string
	for name, want := range f.Texts {
		found, ours, err := f.read(root, name)
		switch {
		case err != nil:
			return err
		case want == nil && ours:
			outdated = append(outdated, name)
		case want != nil && len(found) > 0 && !ours:
			return fmt.Errorf("%s was not written by nodewheel, and is left as it is; rename it, and run this again",
				name)
		}
	}
	for _, name := range f.Names() {
		if err := files.Replace(filepath.Join(root, name), bytes.NewReader(f.Texts[name]), 0o666); err != nil {
			return err
		}
	}
	for _, name := range outdated {
		if err := os.Remove(filepath.Join(root, name)); err != nil {
			return err
		}
	}
	return nil
}

// read returns nil for a missing file. Git may have checked it out with CRLF.
func (f Files) read(root, name string) (text []byte, ours bool, err error) {
	text, err = textfile.Read(filepath.Join(root, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), bytes.HasPrefix(text, []byte(f.mark())), err
}
