package exe

import (
	"context"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/closure"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/payload"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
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
	*Plan
	cache   *cache.Cache
	packer  *payload.Packer
	nodes   map[target.Platform]func() (nodedist.Node, error)
	tree    func() (*closure.Tree, error)
	host    target.Platform
	ignored []string // from App.AfterBuild, once tree has returned
}

// Build writes the executables and their sidecars into dir. As each is ready it calls then, which
// may run while other platforms are still being built.
func (p *Plan) Build(ctx context.Context, c *cache.Cache, dir string, then func(context.Context, Executable) error) error {
	host, err := target.Host()
	if err != nil {
		return err
	}
	if err := nodedist.ProvideNpm(ctx, c); err != nil {
		return err
	}
	b := &builder{Plan: p, cache: c, packer: payload.NewPacker(c), host: host}

	group, ctx := errgroup.WithContext(ctx)
	// Each platform in flight holds frames in memory, and two already keep two cores busy.
	group.SetLimit(max(2, runtime.GOMAXPROCS(0)/2))
	b.tree = sync.OnceValues(func() (*closure.Tree, error) { return b.prepareApp(ctx) })
	b.nodes = map[target.Platform]func() (nodedist.Node, error){}
	for _, platform := range target.Supported() {
		b.nodes[platform] = sync.OnceValues(func() (nodedist.Node, error) { return p.App.Node.Get(ctx, c, platform) })
	}
	if p.App.Strong {
		b.packer.Strong = b.strongCompressor(ctx)
	}
	for _, platform := range p.Platforms {
		group.Go(func() error {
			built, err := b.build(ctx, platform, filepath.Join(dir, platform.FileName(p.App.Name)))
			if err != nil {
				return err
			}
			return then(ctx, built)
		})
	}
	return group.Wait()
}
