package exe

import (
	"context"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/closure"
	"nodewheel/exe/contents"
	"nodewheel/exe/npm"
	"nodewheel/exe/payload"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/problems"
)

// A Plan is a build that has passed the checks that cost nothing.
type Plan struct {
	App       App
	Platforms []target.Platform
	Install   []string // the command that will install the dependencies, if they are absent
	// Launcher gives the program that a platform's payload is attached to.
	Launcher func(context.Context, *cache.Cache, target.Platform) (*stub.Launcher, error)
	project  *npm.Project
}

// NewPlan checks that the tools are there and the app can be installed. It writes nothing.
func NewPlan(app App, platforms []target.Platform) (*Plan, error) {
	if err := checkHost(platforms); err != nil {
		return nil, err
	}
	if err := stub.Require(); err != nil {
		return nil, err
	}
	if err := npm.Require("fetch Node and each target's platform packages"); err != nil {
		return nil, err
	}
	project, err := npm.FindProject(app.Dir)
	if err != nil {
		return nil, err
	}
	// The walk checks this too, but by then the install or app.build may have failed for it, less clearly.
	if err := closure.CheckEngines(project.App, app.Node.Version); err != nil {
		return nil, err
	}
	install, err := project.PendingInstall()
	if app.Fresh {
		install, err = project.FreshInstall()
	}
	return &Plan{App: app, Platforms: platforms, Install: install, Launcher: stub.Get, project: project}, err
}

// A builder holds what the platforms of one build share.
type builder struct {
	*Prepared
	origin contents.Origin
	tree   *closure.Tree
	packer *payload.Packer
}

// Build writes the executables and their sidecars into dir. As each is ready it calls then, which may run while other
// platforms are still being built. One platform's error stops no other, so that the user learns of them all at once.
func (p *Prepared) Build(
	ctx context.Context, origin contents.Origin, dir string, then func(context.Context, Executable) error,
) error {
	walked := p.closureApp()
	walked.NodeABI = p.abi
	tree, err := closure.Walk(ctx, p.cache, walked)
	if err != nil {
		return err
	}
	b := &builder{Prepared: p, origin: origin, tree: tree, packer: payload.NewPacker(p.cache)}
	if p.App.Strong {
		b.packer.Strong = b.strongCompressor(ctx)
	}
	return p.eachPlatform(func(platform target.Platform) error {
		built, err := b.build(ctx, platform, filepath.Join(dir, platform.FileName(p.App.Name)))
		if err != nil {
			return err
		}
		return then(ctx, built)
	})
}

// eachPlatform does some work for a few platforms at a time, and returns all their errors.
func (p *Plan) eachPlatform(work func(target.Platform) error) error {
	var group errgroup.Group
	// Each platform in flight holds frames in memory, and two already keep two cores busy.
	group.SetLimit(max(2, runtime.GOMAXPROCS(0)/2))
	failures := make([]error, len(p.Platforms))
	for i, platform := range p.Platforms {
		group.Go(func() error {
			failures[i] = work(platform)
			return nil
		})
	}
	_ = group.Wait() // The errors are in failures.
	return problems.Join(failures...)
}
