// Package develop serves local development. It puts a build's executables into the runtime package
// on disk, which is installed editable once, and keeps the node carrier: the app as plain files.
package develop

import (
	"bytes"
	"context"
	"fmt"
	"maps"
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
	programs map[string]string // paths, by their names in runtime/
	texts    []archive.File    // each named by its path on disk
	carrier  string            // the host's executable, or ""
}

// Products lists the paths that builds write in the team's own runtime package. They are no part of the app.
func Products(ctx context.Context, set *wheel.Set) (paths []string, err error) {
	r := set.Runtime()
	if r.Own == nil {
		return nil, nil
	}
	products, err := r.Products(ctx, r.Own.RuntimeDir)
	for _, name := range slices.Concat(products.Names, products.Stale) {
		paths = append(paths, filepath.Join(r.Own.RuntimeDir, name))
	}
	return paths, err
}

// Prepare makes every check that can refuse an update, and writes nothing. The package is the
// team's own, or else one to generate in generatedDir. Without that or an SDK, there is nothing to do.
func Prepare(ctx context.Context, set *wheel.Set, executables []wheel.Executable, generatedDir string) (*Sync, error) {
	r, s := set.Runtime(), &Sync{programs: map[string]string{}}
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
		if s.texts, err = editableProject(set, host, generatedDir); err != nil {
			return nil, err
		}
	}
	for _, e := range executables {
		programs, err := r.Programs(e)
		if err != nil {
			return nil, err
		}
		maps.Copy(s.programs, programs)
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
	written := append(slices.Sorted(maps.Keys(s.programs)), locator.CarrierFolder+"/")
	if config := r.Settings.DefaultConfig; slices.Contains(s.products.Names, config) {
		text, err := os.ReadFile(r.ConfigFile)
		if err != nil {
			return nil, err
		}
		s.texts, written = append(s.texts, archive.File{Name: filepath.Join(s.dir, config), Data: text}), append(written, config)
	}
	if err := s.checkIgnored(ctx, written); err != nil {
		return nil, err
	}
	return s, s.checkCarrier()
}

// checkIgnored refuses to leave products where git would list them. The team's .gitignore is not ours to edit.
func (s *Sync) checkIgnored(ctx context.Context, names []string) error {
	if !s.products.TeamsIgnores || git.Root(s.dir) == "" {
		return nil
	}
	var lines []string
	for _, name := range names {
		if !wheel.IsIgnored(ctx, s.dir, name) {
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
	defer progress.Start(ctx, "sync the runtime package", 0).End()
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
	for name, source := range s.programs {
		if err := place(source, filepath.Join(s.dir, name)); err != nil {
			return "", err
		}
	}
	if s.carrier == "" {
		return s.project, nil
	}
	return s.project, refreshCarrier(ctx, s.carrier, filepath.Join(s.dir, locator.CarrierFolder))
}

// place links or copies a program, then renames it: macOS kills a signed binary that is rewritten in place.
func place(source, destination string) error {
	if files.Same(source, destination) {
		return nil
	}
	return files.ReplaceWith(destination, func(partial string) error {
		// A link shares its mode, which a CI artifact may have lost.
		if info, err := os.Stat(source); err == nil && info.Mode()&0o100 != 0 && os.Link(source, partial) == nil {
			return nil
		}
		return files.Copy(source, partial, 0o755)
	})
}

func writeIfChanged(path string, data []byte) error {
	if held, err := os.ReadFile(path); err == nil && bytes.Equal(held, data) {
		return nil
	}
	return files.Replace(path, bytes.NewReader(data), 0o644)
}
