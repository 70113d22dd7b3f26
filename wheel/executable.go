package wheel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/contents"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
)

// An Executable is one platform's program: one of ours, any native executable, or for a thin wheel an image.
type Executable struct {
	Platform target.Platform // zero for an image that serves them all
	Path     string
	Image    *contents.Image   // in place of Path
	Sidecars map[string]string // paths by suffix; nil takes them from beside the executable
	Tag      string            // the platform tag that the config states, or ""

	// PackedFrom, if set, holds the files that have just gone into Path. They are quicker to read than its payload.
	PackedFrom *contents.Image
}

// An openExecutable has a payload and an account only if it is one of ours.
type openExecutable struct {
	*os.File
	payload *payload.Reader
	account *contents.Contents
}

// openFor opens an executable that suits a wheel with these commands and this version.
func (e Executable) openFor(commands []string, version string) (*openExecutable, error) {
	info, err := os.Stat(e.Path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("there is no %s executable at %s; build it with `nodewheel exe --targets=all`, "+
			"or name one with --runtime-exe", e.Platform, e.Path)
	}
	file, err := os.Open(e.Path)
	if err != nil {
		return nil, err
	}
	opened := &openExecutable{File: file}
	if err := opened.identify(e.Platform, info.Size()); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", e.Path, err), file.Close())
	}
	if err := cmp.Or(opened.checkCommands(commands), opened.checkVersion(version)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return opened, nil
}

func (e *openExecutable) identify(p target.Platform, size int64) error {
	binary, err := native.Read(e, size)
	switch {
	case err != nil:
		return err
	case binary == nil:
		return errors.New("it is not a native executable (ELF, Mach-O or PE)")
	case binary.Kind != native.Program || !binary.RunsOn(p):
		return fmt.Errorf("it is a %s, and this wheel needs a %s program", binary.Describe(), p)
	}
	e.payload, err = payload.Find(e, size)
	switch {
	case errors.Is(err, payload.ErrNotFound):
		return nil
	case err != nil:
		return err
	}
	if err := e.payload.Verify(); err != nil {
		return err
	}
	e.account, err = contents.Read(e.payload)
	return err
}

// checkCommands refuses a console command that would run another: an executable takes an unknown name for its default.
func (e *openExecutable) checkCommands(commands []string) error {
	for _, command := range commands[1:] {
		if e.payload == nil {
			return fmt.Errorf("%s is another tool's executable, "+
				"so the commands %q and %q would both run its one program; "+
				"set app.entry, and no app.commands, to ship only the first", e.Name(), commands[0], command)
		}
		if !slices.ContainsFunc(e.payload.Launch.Commands, func(c payload.Command) bool { return c.Name == command }) {
			return fmt.Errorf("%s has no command %q; build it again with `nodewheel exe`", e.Name(), command)
		}
	}
	return nil
}

// checkVersion refuses an executable that would tell its app another version than the wheel's.
func (e *openExecutable) checkVersion(version string) error {
	if e.account == nil || e.account.Version == "" || e.account.Version == version {
		return nil
	}
	return fmt.Errorf("%s has the version %s in its [app.env], so it cannot go into a wheel of %s; "+
		"make both with `nodewheel build`", e.Name(), e.account.Version, version)
}

// Sidecars gives the paths of exactly an executable's configured sidecars, in the order of their suffixes.
func (r *RuntimePackage) Sidecars(e Executable) (paths []string, err error) {
	wanted, given := r.Settings.Sidecars[e.Platform], e.Sidecars
	if given == nil {
		given = r.sidecarsBeside(e)
	}
	for _, suffix := range wanted {
		if !files.Exists(given[suffix]) {
			return nil, fmt.Errorf("the sidecar %s is missing; keep it beside the executable, "+
				"or build both with `nodewheel exe`", e.Platform.SidecarName(e.Path, suffix))
		}
		paths = append(paths, given[suffix])
	}
	for _, suffix := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(wanted, suffix) {
			return nil, fmt.Errorf("%s is an extra sidecar: no [[exe.sidecar]] has the suffix %q on %s; "+
				"remove the file, or add the sidecar", given[suffix], suffix, e.Platform)
		}
	}
	return paths, nil
}

// sidecarsBeside looks only for suffixes that some platform has. Any other file there is the user's.
func (r *RuntimePackage) sidecarsBeside(e Executable) map[string]string {
	found := map[string]string{}
	for _, suffixes := range r.Settings.Sidecars {
		for _, suffix := range suffixes {
			path := e.Platform.SidecarName(e.Path, suffix)
			if files.Exists(path) {
				found[suffix] = path
			}
		}
	}
	return found
}

// Programs lists the files of a layout, by their paths in it. The executable comes first.
func Programs(ctx context.Context, e Executable, sidecars []string, l locator.Layout) ([]archive.File, error) {
	programs := []archive.File{{Name: l.Executable, Source: e.Path}}
	for i, sidecar := range sidecars {
		files, err := sidecarFiles(sidecar, l.Sidecars[i])
		if err != nil {
			return nil, err
		}
		programs = append(programs, files...)
	}
	aliases, err := aliases(ctx, e.Platform, l)
	return append(programs, aliases...), err
}

// sidecarFiles lists a sidecar that is a file or a folder, under its name in a wheel.
func sidecarFiles(sidecar, name string) (list []archive.File, err error) {
	// The walk follows no link, and this one may be the user's.
	resolved, err := filepath.EvalSymlinks(sidecar)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(resolved, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			list = append(list, archive.File{Name: name + filepath.ToSlash(strings.TrimPrefix(file, resolved)), Source: file})
		}
		return err
	})
	if err == nil && len(list) == 0 {
		return nil, fmt.Errorf("the sidecar %s holds no file, and installers make no empty folder", sidecar)
	}
	return list, err
}
