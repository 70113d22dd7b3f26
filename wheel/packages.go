package wheel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"nodewheel/internal/problems"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/backend"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/pyproject"
)

// A pythonPackage is the runtime or an SDK. Where a backend builds it, little more than its name is
// known until Set.complete has run.
type pythonPackage struct {
	key             string // its table in the config, as sdk[1]
	origin          string // where to correct its metadata
	core            metadata.Core
	entryPoints     metadata.EntryPoints
	licenses        []string // the config's licence files
	noCommands      bool     // it installs none of the app's commands
	requiresRuntime *bool    // of an SDK
	allowSecrets    []string // patterns of names in the wheel

	project *pyproject.Project // nil for a generated runtime, and for a wheel that is handed in
	request backend.Request    // if the project's backend builds it
	pattern string             // the wheel that is handed in

	built   archive.Contents // what the backend made, or the wheel holds
	backend *backend.Used
}

// A Tree is where a project's sources lie.
type Tree struct {
	Root   string   // the config's folder
	Hidden []string // what a backend must not see, such as the folders that builds write
}

// anyVersion stands in where a version is needed and none is released.
const anyVersion = "0.0.0"

// loadProject reads the Python project in dir.
func (p *pythonPackage) loadProject(dir string, skipHooks bool, tree Tree) (err error) {
	if p.project, err = pyproject.Load(dir, skipHooks); err != nil {
		return setting.Errorf(p.key+".project", "%w", err)
	}
	p.origin, p.core, p.entryPoints = p.project.File, p.project.Core, p.project.EntryPoints
	if !p.needsBackend() {
		return nil
	}
	p.request = backend.Request{
		System: *p.project.Backend, Dir: p.project.Dir, Root: tree.Root, Omit: tree.Hidden, SkipHooks: skipHooks,
	}
	// Only running setup.py would tell, and loading must run none of the project's code: publishing loads it too.
	if p.core.Name == "" {
		return setting.Errorf(p.key+".project", "%s does not state the project's name where it can be read without "+
			"running code; add name = NAME under [metadata] in setup.cfg, or under [project] in pyproject.toml", dir)
	}
	return nil
}

func (p *pythonPackage) needsBackend() bool { return p.project != nil && p.project.Backend != nil }

// runBackend hides the paths in omit from the backend.
func (p *pythonPackage) runBackend(ctx context.Context, release Release, omit ...string) error {
	req := p.request
	req.Version, req.Time, req.Omit = release.Version, release.Time, slices.Concat(req.Omit, omit)
	built, used, err := backend.Build(ctx, req)
	switch {
	case err != nil && p.project.HasHooks:
		return setting.Errorf(p.key+".project", "%w\nIf the wheel is right without its build hooks, "+
			"set skip-hooks = true", err)
	case err != nil:
		return setting.Errorf(p.key+".project", "%w", err)
	case !metadata.SameName(p.core.Name, built.Core.Name):
		return setting.Errorf(p.key+".project", "its files name it %s, but its backend builds %s; "+
			"state the name under [project] in pyproject.toml", p.core.Name, built.Core.Name)
	}
	p.setBuilt(built)
	p.backend = used
	return nil
}

func (p *pythonPackage) setBuilt(c archive.Contents) {
	p.built, p.core, p.entryPoints = c, c.Core, c.EntryPoints
}

// listFiles gives the wheel's contents, less the files for whose names skip is true.
func (p *pythonPackage) listFiles(ctx context.Context, skip func(name string) bool) (archive.Contents, error) {
	if p.project != nil && !p.needsBackend() {
		return p.project.Contents(ctx, skip)
	}
	c := p.built
	c.Files = slices.DeleteFunc(slices.Clone(c.Files), func(f archive.File) bool { return skip(f.Name) })
	return c, nil
}

// A backendRun is the outcome of running every backend of a set for one version.
type backendRun struct {
	sync.Mutex
	version string
	err     error
}

// complete runs the backends, once for a version. Every wheel waits for all of them, since an SDK's
// commands and classifiers shape the runtime's wheel.
func (s *Set) complete(ctx context.Context, release Release) error {
	if err := s.readWheels(); err != nil {
		return err
	}
	run := s.backends
	run.Lock()
	defer run.Unlock()
	if run.version != release.Version {
		run.version, run.err = release.Version, s.runBackends(ctx, release)
	}
	return run.err
}

func (s *Set) runBackends(ctx context.Context, release Release) error {
	products, err := s.runtime.ProductPaths(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, p := range s.packages() {
		if p.needsBackend() {
			failures = append(failures, p.runBackend(ctx, release, products...))
		}
	}
	if err := problems.Join(failures...); err != nil {
		return err
	}
	return s.validate()
}

// CheckTools reports that a backend must run, and there is no Python to run it.
func (s *Set) CheckTools() error {
	for _, p := range s.packages() {
		if p.needsBackend() {
			return p.project.Backend.RequirePython()
		}
	}
	return nil
}

func (s *Set) packages() []*pythonPackage {
	return append([]*pythonPackage{&s.runtime.pythonPackage}, s.sdks...)
}

// validate reports what PyPI or an installer would refuse in the metadata that is known so far.
func (s *Set) validate() error {
	version, err := metadata.ParseVersion(anyVersion)
	if err != nil {
		return err
	}
	var faults []error
	declaredBy := map[string]string{}
	for _, p := range s.packages() {
		core, _ := s.released(p, p.core, version)
		for _, problem := range append(core.Validate(), p.entryPoints.Validate()...) {
			faults = append(faults, fmt.Errorf("%s: %w", p.origin, problem))
		}
		for _, command := range commandsOf(p.entryPoints) {
			if other, taken := declaredBy[command]; taken {
				faults = append(faults, fmt.Errorf("%s and %s both install the command %q, and one would "+
					"overwrite the other; declare it in only one", other, core.Name, command))
			}
			declaredBy[command] = core.Name
		}
	}
	return errors.Join(faults...)
}
