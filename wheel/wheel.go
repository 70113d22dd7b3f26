// Package wheel builds a release's wheels: one runtime wheel for each platform's executable, and
// pure SDK wheels that pin it. Load checks the Python side of a project, and its Set builds.
package wheel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
	"nodewheel/wheel/pyproject"
)

// A Release is what all the wheels of one build share.
type Release struct {
	Version   string
	Time      time.Time // SOURCE_DATE_EPOCH; zero gives a fixed date
	Commit    string
	Clean     bool
	Generator string // "nodewheel VERSION"
}

// A Built is a finished wheel.
type Built struct {
	Project string
	Path    string
	Size    int64
	SHA256  string
	platform.Choice
}

// A Set is a project's runtime and SDKs, checked and ready to build. Its methods may be called concurrently.
type Set struct {
	runtime *RuntimePackage
	sdks    []*sdkPackage

	readWheels func() error // completes, once, the SDKs that their own backends build
}

// Load reads and validates the packages' metadata. It writes nothing, and needs none of their files:
// the app's build may still generate them, and a job that only publishes never has them.
func Load(runtime Runtime, sdks []SDK) (*Set, error) {
	r, err := loadRuntime(runtime, len(sdks) > 0)
	if err != nil {
		return nil, err
	}
	s := &Set{runtime: r}
	s.readWheels = sync.OnceValue(s.readBackendWheels)
	for i, sdk := range sdks {
		loaded, err := loadSDK(sdk, fmt.Sprintf("sdk[%d]", i+1))
		if err != nil {
			return nil, err
		}
		if s.member(loaded.core.Name) != "" {
			return nil, setting.Errorf(loaded.key, "%s: two packages of the release are both named %s; rename one (the runtime's is runtime.name)", loaded.origin, loaded.core.Name)
		}
		s.sdks = append(s.sdks, loaded)
	}
	return s, s.validate()
}

// Runtime is the package that carries the executable.
func (s *Set) Runtime() *RuntimePackage { return s.runtime }

// RuntimeName is the runtime's project name.
func (s *Set) RuntimeName() string { return s.runtime.core.Name }

// SDKNames lists the SDKs' project names, in the order that Load was given them.
func (s *Set) SDKNames() []string {
	var names []string
	for _, sdk := range s.sdks {
		names = append(names, sdk.core.Name)
	}
	return names
}

// A description is what is known of a package before its files are listed.
type description struct {
	origin      string // where to correct it
	core        metadata.Core
	entryPoints metadata.EntryPoints
	licenses    []string // the config's licence files
}

func (s *Set) descriptions() []description {
	all := []description{s.runtime.description}
	for _, sdk := range s.sdks {
		all = append(all, sdk.description)
	}
	return all
}

func (s *Set) validate() error {
	anyVersion, err := metadata.ParseVersion("1")
	if err != nil {
		return err
	}
	var problems []error
	commands := map[string]string{}
	for _, d := range s.descriptions() {
		core, _ := s.released(d.core, anyVersion)
		for _, problem := range append(core.Validate(), d.entryPoints.Validate()...) {
			problems = append(problems, fmt.Errorf("%s: %w", d.origin, problem))
		}
		for _, command := range commandsOf(d.entryPoints) {
			if other, taken := commands[command]; taken {
				problems = append(problems, fmt.Errorf("%s and %s both install the command %q, and one would overwrite the other; "+
					"rename one (the runtime's is runtime.command)", other, core.Name, command))
			}
			commands[command] = core.Name
		}
	}
	return errors.Join(problems...)
}

// scan finds the native binaries among a wheel's files.
func scan(ctx context.Context, c archive.Contents, name metadata.Filename) (*platform.Scan, error) {
	found := new(platform.Scan)
	for _, f := range c.Members(name) {
		err := f.Read(func(content *io.SectionReader) error {
			_, err := found.Add(ctx, f.Name, content, content.Size())
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func write(ctx context.Context, dir string, release Release, name metadata.Filename, c archive.Contents, record metadata.Provenance) (Built, error) {
	if problems := c.Core.Validate(); len(problems) > 0 {
		return Built{}, fmt.Errorf("%s: %w", c.Core.Name, errors.Join(problems...))
	}
	defer progress.Start(ctx, "write "+name.String(), 0).End()
	c.Info = append(slices.Clone(c.Info), archive.File{Name: metadata.ProvenanceFile, Data: record.Bytes()})
	written, err := archive.Write(ctx, dir, name, c, archive.Stamp{Generator: release.Generator, Time: release.Time})
	return Built{c.Core.Name, written.Path, written.Size, written.SHA256, platform.Choice{Tag: name.Platform}}, err
}

// loadProject adds the ways out to a refusal. otherwise is the one that always works.
func loadProject(dir string, skipHooks bool, table, otherwise string) (*pyproject.Project, error) {
	project, err := pyproject.Load(dir, skipHooks)
	refusal, refused := errors.AsType[*pyproject.BackendError](err)
	switch {
	case !refused:
		return project, err
	case refusal.Hook:
		return nil, fmt.Errorf("%w\nIf the wheel is right without it, set skip-hooks = true under %s in nodewheel.toml. Otherwise %s", err, table, otherwise)
	}
	return nil, fmt.Errorf("%w\nThis is no hook, so skip-hooks does not cover it. Instead %s", err, otherwise)
}
