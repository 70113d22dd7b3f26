// Package wheel builds a release's wheels: runtime wheels, of executables or of a thin app, and
// pure SDK wheels that pin it. Load checks the Python side of a project, and its Set builds.
package wheel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/contents"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/backend"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
)

// A Release is what all the wheels of one build share.
type Release struct {
	Version   string
	Time      time.Time // SOURCE_DATE_EPOCH; zero gives a fixed date
	Generator string    // "nodewheel VERSION"
	contents.Origin
}

// A Built is a finished wheel.
type Built struct {
	Project  string
	Path     string
	Size     int64
	SHA256   string
	Backend  *backend.Used // nil if none ran
	Warnings []string
	platform.Choice
}

// A Set is a project's runtime and SDKs, checked and ready to build. For one release, its methods
// may be called concurrently.
type Set struct {
	runtime *RuntimePackage
	sdks    []*pythonPackage

	readWheels func() error // reads, once, the wheels that are handed in
	backends   *backendRun
}

// Load reads and validates the packages' metadata. It writes nothing, and needs none of their files:
// the app's build may still generate them, and a job that only publishes never has them.
func Load(runtime Runtime, sdks []SDK) (*Set, error) {
	r, err := loadRuntime(runtime, len(sdks) > 0)
	if err != nil {
		return nil, err
	}
	s := &Set{runtime: r, backends: &backendRun{}}
	s.readWheels = sync.OnceValue(s.readHandedInWheels)
	for i, sdk := range sdks {
		loaded, err := loadSDK(sdk, fmt.Sprintf("sdk[%d]", i+1), runtime.Tree)
		if err != nil {
			return nil, err
		}
		if s.member(loaded.core.Name) != "" {
			return nil, setting.Errorf(loaded.key, "two packages of the release are both named %s; "+
				"rename one (the runtime's is runtime.name)", loaded.core.Name)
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

// Cores lists each package's metadata, the runtime's first. Of an SDK that its own backend builds, only the name is
// known before a build.
func (s *Set) Cores() (cores []metadata.Core) {
	for _, p := range s.packages() {
		cores = append(cores, p.core)
	}
	return cores
}

// scan finds the native binaries among a wheel's files.
func scan(ctx context.Context, found *platform.Scan, c archive.Contents, name metadata.Filename) error {
	members := c.Members(name)
	failures := make([]error, len(members)) // The first in order is reported, whatever the timing.
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0)) // Some will wait for the disk.
	for i, f := range members {
		group.Go(func() error {
			failures[i] = f.Read(func(content *io.SectionReader) error {
				_, err := found.Add(ctx, f.Name, content, content.Size())
				return err
			})
			return nil
		})
	}
	_ = group.Wait()
	return cmp.Or(failures...)
}

// write adds the record to a package's contents, and writes its wheel into dir. named is as for refuseSecrets.
func (p *pythonPackage) write(
	ctx context.Context, dir string, release Release,
	name metadata.Filename, c archive.Contents, record metadata.Provenance, named ...string,
) (Built, error) {
	problems := c.Core.Validate()
	if len(problems) > 0 {
		return Built{}, fmt.Errorf("%s: %w", c.Core.Name, errors.Join(problems...))
	}
	// Package closure has checked a thin app's files for secrets, and there app.include is what allows one.
	unchecked := slices.DeleteFunc(c.Members(name), func(f archive.File) bool { return record.Runtime.InApp(f.Name) })
	if err := p.refuseSecrets(unchecked, named); err != nil {
		return Built{}, err
	}
	defer progress.Start(ctx, "write "+name.String(), 0).End()
	c.Info = append(slices.Clone(c.Info), archive.File{Name: metadata.ProvenanceFile, Data: record.Bytes()})
	version, _ := metadata.ParseVersion(c.Core.Version) // Validate has checked it.
	written, err := archive.Write(ctx, dir, name, c, archive.Stamp{
		Generator: release.Generator, Time: release.Time, Quick: record.Runtime.IsThin() && version.IsDevelopment(),
	})
	return Built{
		Project: c.Core.Name, Path: written.Path, Size: written.Size, SHA256: written.SHA256,
		Backend: p.backend, Choice: platform.Choice{Tag: name.Platform},
	}, err
}
