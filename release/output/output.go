// Package output keeps a build's output folders. New files wait in a folder's stage until all have
// passed their checks, and Commit then moves them into place. It deletes only files that nodewheel wrote.
package output

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"nodewheel/exe/closure"
	"nodewheel/internal/files"
	"nodewheel/internal/textfile"
)

// A Kind of folder is known by what it tells git to ignore.
type Kind string

// The user may keep other things in a folder of wheels, so only ours are ignored there.
const (
	Executables Kind = "*\n"
	Wheels      Kind = "/.gitignore\n/" + closure.StageName + "/\n/*.whl\n/" + ManifestName + "\n/" + SumsName + "\n"
)

// A Folder is filled by one build at a time.
type Folder struct {
	Dir   string
	Stage string // where to write new files

	outdated []string          // earlier files of ours that Commit removes
	aside    map[string]string // earlier files that it moves, each with its new folder
	unlock   func()
}

// Open makes the folder if need be, and waits for any other build of it.
func Open(ctx context.Context, dir string, kind Kind) (*Folder, error) {
	f := &Folder{Dir: dir, Stage: filepath.Join(dir, closure.StageName, "new"), unlock: func() {}}
	if err := f.open(ctx, kind); err != nil {
		f.Close()
		return nil, fmt.Errorf("cannot write to the output folder %s: %w", dir, err)
	}
	return f, nil
}

func (f *Folder) open(ctx context.Context, kind Kind) error {
	work := filepath.Dir(f.Stage)
	ignore := filepath.Join(f.Dir, ".gitignore")
	if !files.Exists(ignore) {
		if err := files.Write(ignore, strings.NewReader(string(kind)), 0o644); err != nil {
			return err
		}
	}
	unlock, err := files.Lock(ctx, filepath.Join(work, "lock"), "another build of "+f.Dir)
	if err != nil {
		return err
	}
	f.unlock = func() {
		os.RemoveAll(f.Stage)
		os.Remove(filepath.Join(work, ".gitignore"))
		unlock()
		os.Remove(work) // It stays if the next build has begun.
	}
	return errors.Join(
		// The stage ignores itself too, since the folder's .gitignore may be the user's own.
		files.Write(filepath.Join(work, ".gitignore"), strings.NewReader("*\n"), 0o644),
		os.RemoveAll(f.Stage), // A build that was killed leaves it.
		os.Mkdir(f.Stage, 0o755),
	)
}

// Close discards what was not committed, and lets the next build in.
func (f *Folder) Close() { f.unlock() }

// Final is where a staged file will be.
func (f *Folder) Final(staged string) string { return filepath.Join(f.Dir, filepath.Base(staged)) }

// RecordSidecars stages the list of an executable's sidecars, and retires those on its earlier list.
// Only the list can tell a sidecar that the config has dropped from a user's file of a like name.
func (f *Folder) RecordSidecars(executable string, sidecars []string) error {
	list := "." + executable + ".sidecars"
	earlier, _ := textfile.Read(f.Final(list)) // Without a list there were none.
	for name := range strings.FieldsSeq(string(earlier)) {
		f.outdated = append(f.outdated, filepath.Base(name))
	}
	f.outdated = append(f.outdated, list)
	if len(sidecars) == 0 {
		return nil
	}
	return os.WriteFile(filepath.Join(f.Stage, list), []byte(strings.Join(sidecars, "\n")+"\n"), 0o644)
}

// CheckRoom refuses a staged file whose place is taken by something that Commit may not replace.
func (f *Folder) CheckRoom() error {
	staged, err := os.ReadDir(f.Stage)
	for _, file := range staged {
		if f.needsRemoval(file) && !slices.Contains(f.outdated, file.Name()) {
			return fmt.Errorf("%s is in the way of a new output, and nodewheel did not write it; move it away",
				f.Final(file.Name()))
		}
	}
	return err
}

// needsRemoval reports that a staged file's place must be cleared first. A rename replaces a file, but never a folder.
func (f *Folder) needsRemoval(staged os.DirEntry) bool {
	held, err := os.Lstat(f.Final(staged.Name()))
	return err == nil && (held.IsDir() || staged.IsDir())
}

// Commit moves the staged files into place, and then removes the outdated ones. Only the disk can fail it.
func (f *Folder) Commit() error {
	staged, err := os.ReadDir(f.Stage)
	if err != nil {
		return err
	}
	if err := f.moveAside(); err != nil {
		return err
	}
	for _, file := range staged {
		final := f.Final(file.Name())
		if f.needsRemoval(file) {
			os.RemoveAll(final)
		}
		if err := robustio.Rename(filepath.Join(f.Stage, file.Name()), final); err != nil {
			return err
		}
		f.outdated = slices.DeleteFunc(f.outdated, func(name string) bool { return name == file.Name() })
	}
	for _, name := range f.outdated {
		err = errors.Join(err, os.RemoveAll(f.Final(name)))
	}
	return err
}
