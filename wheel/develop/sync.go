// Package develop serves local development. It puts a build's executables into the runtime package
// on disk, which is installed editable once, and keeps the node carrier: the app as plain files.
package develop

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/progress"
	"nodewheel/wheel"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
)

// A Sync is an update of the runtime package that has passed every check.
type Sync struct {
	project  string // the folder to `pip install -e`; "" when there is nothing to do
	dir      string // its runtime/ folder
	products wheel.Products
	programs []archive.File // each named by its path in runtime/
	texts    []archive.File // each named by its path on disk
	carrier  string         // the host's executable, or ""
}

// Prepare makes every check that can refuse an update, and writes nothing. The package is the
// team's own, or else one to generate in generatedDir. Without that or an SDK, there is nothing to do.
func Prepare(ctx context.Context, set *wheel.Set, executables []wheel.Executable, generatedDir string) (*Sync, error) {
	r, s := set.Runtime(), &Sync{}
	host, err := target.Host()
	switch {
	case err != nil:
		return nil, err
	case r.Own != nil:
		s.project, s.dir = r.Own.Dir, r.Own.RuntimeDir
	case len(set.SDKNames()) == 0:
		return s, nil
	default:
		s.project = generatedDir
		s.dir = filepath.Join(generatedDir, editableSources, r.Settings.Folder(), locator.RuntimeFolder)
		if s.texts, err = editableProject(ctx, set, generatedDir); err != nil {
			return nil, err
		}
	}
	for _, e := range executables {
		sidecars, err := r.Sidecars(e)
		if err != nil {
			return nil, err
		}
		programs, err := wheel.Programs(ctx, e, sidecars, r.InPackage(e.Platform))
		if err != nil {
			return nil, err
		}
		s.programs = append(s.programs, programs...)
		if e.Platform == host {
			s.carrier = e.Path
		}
	}
	if err := r.CheckConfigFile(); err != nil {
		return nil, err
	}
	if s.products, err = r.Products(ctx, s.dir); err != nil {
		return nil, err
	}
	written := append(s.topNames(), locator.CarrierFolder+"/")
	config := r.Settings.DefaultConfig
	if slices.Contains(s.products.Names, config) {
		text, err := os.ReadFile(r.ConfigFile)
		if err != nil {
			return nil, err
		}
		s.texts = append(s.texts, archive.File{Name: filepath.Join(s.dir, config), Data: text})
		written = append(written, config)
	}
	if err := s.checkIgnored(ctx, written); err != nil {
		return nil, err
	}
	return s, s.checkCarrier()
}

// topNames lists the entries of runtime/ that the programs make up. A folder's ends in a slash.
func (s *Sync) topNames() (names []string) {
	for _, program := range s.programs {
		names = append(names, strings.SplitAfter(program.Name, "/")[0])
	}
	return slices.Compact(names)
}

// checkIgnored refuses to leave products where git would list them. The team's .gitignore is not ours to edit.
func (s *Sync) checkIgnored(ctx context.Context, names []string) error {
	if !s.products.TeamsIgnores || git.Root(s.dir) == "" {
		return nil
	}
	var lines []string
	for _, name := range names {
		if !git.WouldIgnore(ctx, filepath.Join(s.dir, name)) {
			lines = append(lines, "/"+strings.TrimSuffix(name, "/"))
		}
	}
	if len(lines) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("git does not ignore what is built into %s; add these lines to the %s there:\n%s",
		s.dir, wheel.IgnoreFile, strings.Join(lines, "\n"))
}

// Apply writes the update, from executables that are still where Prepare saw them. It returns the
// folder to `pip install -e`, or "".
func (s *Sync) Apply(ctx context.Context) (editableDir string, err error) {
	if s.project == "" {
		return "", nil
	}
	defer progress.Start(ctx, "update the package for local development", 0).End()
	// The prefix keeps the lock out of git and out of wheels.
	unlock, err := files.Lock(ctx, filepath.Join(s.dir, files.PartialPrefix+"lock"), "another build of "+s.project)
	if err != nil {
		return "", err
	}
	defer unlock()

	for _, name := range s.products.Stale {
		if err := os.RemoveAll(filepath.Join(s.dir, name)); err != nil {
			return "", err
		}
	}
	// The record comes before the products, so that an interrupted build leaves none unrecorded.
	if !s.products.TeamsIgnores {
		if err := writeIfChanged(filepath.Join(s.dir, wheel.IgnoreFile), s.products.IgnoreText()); err != nil {
			return "", err
		}
	}
	for _, text := range s.texts {
		if err := writeIfChanged(text.Name, text.Data); err != nil {
			return "", err
		}
	}
	if err := s.placePrograms(); err != nil {
		return "", err
	}
	if s.carrier == "" {
		return s.project, nil
	}
	return s.project, refreshCarrier(ctx, s.carrier, filepath.Join(s.dir, locator.CarrierFolder))
}

func (s *Sync) placePrograms() error {
	// A folder starts empty, so that it keeps no file of an earlier build. Its name may also have been a file's.
	for _, name := range s.topNames() {
		path := filepath.Join(s.dir, name)
		info, err := os.Lstat(path)
		if err == nil && (info.IsDir() || strings.HasSuffix(name, "/")) {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		}
	}
	for _, program := range s.programs {
		if err := place(program, filepath.Join(s.dir, program.Name)); err != nil {
			return err
		}
	}
	return nil
}

// place links or copies a program, then renames it: macOS kills a signed binary that is rewritten in place.
func place(program archive.File, destination string) error {
	if files.Same(program.Source, destination) {
		return nil
	}
	return files.ReplaceWith(destination, func(partial string) error {
		// A link shares its mode, which a CI artifact may have lost.
		info, err := os.Stat(program.Source)
		isExecutable := err == nil && info.Mode()&0o100 != 0
		if isExecutable {
			if err := os.Link(program.Source, partial); err == nil {
				return nil
			}
		}
		return program.Read(func(content *io.SectionReader) error { return files.Write(partial, content, 0o755) })
	})
}

func writeIfChanged(path string, data []byte) error {
	held, err := os.ReadFile(path)
	if err == nil && bytes.Equal(held, data) {
		return nil
	}
	return files.Replace(path, bytes.NewReader(data), 0o644)
}
