// Package scaffold starts a project: a config for an app that exists, or a whole
// project around a published npm tool. It never overwrites a file.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Result says what was written.
type Result struct {
	Files []string `json:"files"`
	Notes []string `json:"notes,omitempty"` // what the user must check or decide
	// Incomplete says that the config cannot be built until the user has edited it.
	Incomplete bool `json:"incomplete,omitempty"`
}

func (r *Result) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// A file is one to write. With extend, its text is added to a file that already exists.
type file struct {
	name, text string
	extend     bool
}

func refuseExisting(dir string, names ...string) error {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s already exists, and init never overwrites a file; "+
				"remove it, or name another folder with -C", filepath.Join(dir, name))
		}
	}
	return nil
}

// write writes the files, and removes those that it made if one fails.
func write(dir string, files ...file) (written []string, err error) {
	var made []string
	defer func() {
		if err != nil {
			for _, path := range made {
				os.Remove(path)
			}
		}
	}()
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err == nil {
			made = append(made, path)
		} else if errors.Is(err, fs.ErrExist) && f.extend {
			f.text = "\n" + f.text
			out, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		}
		if err != nil {
			return nil, err
		}
		_, err = out.WriteString(f.text)
		if err = errors.Join(err, out.Close()); err != nil {
			return nil, err
		}
		written = append(written, path)
	}
	return written, nil
}
