package wheel

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"nodewheel/exe/contents"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
)

// An Executable is one platform's program: one of ours, or any native executable.
type Executable struct {
	Platform target.Platform
	Path     string
	Sidecars map[string]string // paths by suffix; nil takes them from beside the executable
	Tag      string            // the platform tag that the config states, or ""
}

// An openExecutable has a payload and an account only if it is one of ours.
type openExecutable struct {
	*os.File
	payload *payload.Reader
	account *contents.Contents
}

func (e Executable) open() (*openExecutable, error) {
	info, err := os.Stat(e.Path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("there is no %s executable at %s; build it with `nodewheel exe --targets=all`, or name one with --runtime-exe", e.Platform, e.Path)
	}
	file, err := os.Open(e.Path)
	if err != nil {
		return nil, err
	}
	opened := &openExecutable{File: file}
	if err := opened.identify(e.Platform, info.Size()); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", e.Path, err), file.Close())
	}
	return opened, nil
}

func (e *openExecutable) identify(p target.Platform, size int64) error {
	binary, err := native.Read(e, size)
	switch {
	case err != nil:
		return err
	case binary == nil:
		return errors.New("it is not a native executable (ELF or Mach-O)")
	case binary.Kind != native.Program || !binary.RunsOn(p):
		return fmt.Errorf("it is a %s, and this wheel needs a %s program", binary.Describe(), p)
	}
	switch e.payload, err = payload.Find(e, size); {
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
			return fmt.Errorf("%s is another tool's executable, so the commands %q and %q would both run its one program; "+
				"set app.entry, and no app.commands, to ship only the first", e.Name(), commands[0], command)
		}
		if !slices.ContainsFunc(e.payload.Launch.Commands, func(c payload.Command) bool { return c.Name == command }) {
			return fmt.Errorf("%s has no command %q; build it again with `nodewheel exe`", e.Name(), command)
		}
	}
	return nil
}

// Programs gives the paths of an executable and of exactly its configured sidecars, by their names in runtime/.
func (r *RuntimePackage) Programs(e Executable) (map[string]string, error) {
	name, wanted, given := r.Settings.Executable(e.Platform), r.Settings.Sidecars[e.Platform], e.Sidecars
	if given == nil {
		given = r.sidecarsBeside(e.Path)
	}
	programs := map[string]string{name: e.Path}
	for _, suffix := range wanted {
		if !files.Exists(given[suffix]) {
			return nil, fmt.Errorf("the sidecar %s is missing; keep it beside the executable, "+
				"or build both with `nodewheel exe`", e.Path+suffix)
		}
		programs[name+suffix] = given[suffix]
	}
	for _, suffix := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(wanted, suffix) {
			return nil, fmt.Errorf("%s is an extra sidecar: no [[exe.sidecar]] has the suffix %q on %s; "+
				"remove the file, or add the sidecar", given[suffix], suffix, e.Platform)
		}
	}
	return programs, nil
}

// sidecarsBeside looks only for suffixes that some platform has. Any other file there is the user's.
func (r *RuntimePackage) sidecarsBeside(executable string) map[string]string {
	found := map[string]string{}
	for _, suffixes := range r.Settings.Sidecars {
		for _, suffix := range suffixes {
			if files.Exists(executable + suffix) {
				found[suffix] = executable + suffix
			}
		}
	}
	return found
}
