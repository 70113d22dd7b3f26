package exe

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/closure"
	"nodewheel/exe/contents"
	"nodewheel/exe/nodedist"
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
	// CheckNode, if set, may refuse a platform's Node. It is asked before the install and the app's build.
	CheckNode func(context.Context, target.Platform, nodedist.Node) error
	project   *npm.Project
}

// NewPlan checks that the tools are there and the app can be installed. It writes nothing.
// A plan for no platform can only be prepared.
func NewPlan(ctx context.Context, app App, platforms []target.Platform) (*Plan, error) {
	project, err := npm.FindProject(app.Dir)
	if err != nil {
		return nil, err
	}
	failures := []error{
		checkHost(platforms), npm.Require("fetch Node and each target's platform packages"),
		// The walk checks this too, but by then the install or app.build may have failed for it, less clearly.
		closure.CheckEngines(project.App, app.Node.Version),
	}
	if app.IsThin() {
		own := closure.Engine{Package: cmp.Or(project.App.Name, "the app"), Range: project.App.Node}
		// To move exe.node, as the usual remedy has it, would not help.
		if err := cmp.Or(checkThinEngine(own), checkThinNode(app.Node.Version)); err != nil {
			return nil, err
		}
	} else if len(platforms) > 0 {
		failures = append(failures, stub.Require())
	}
	failures = append(failures, checkWindowsNames(app.Commands, platforms), checkSidecarNames(app, platforms))
	install := project.PendingInstall
	if app.Fresh {
		project, err = project.ForRelease(ctx, app.Build != "")
		install, failures = project.FreshInstall, append(failures, err)
	}
	plan := &Plan{App: app, Platforms: platforms, Launcher: stub.Get, project: project}
	plan.Install, err = install()
	return plan, problems.Join(append(failures, err)...)
}

// ForErrors returns a copy that packs quickly, for a build that has failed and goes on only to find its other errors.
func (p *Prepared) ForErrors() *Prepared {
	prepared, plan := *p, *p.Plan
	prepared.Plan, plan.App.Strong = &plan, false
	return &prepared
}

// A builder holds what the platforms of one build share.
type builder struct {
	*Prepared
	origin  contents.Origin
	tree    *closure.Tree
	packer  *payload.Packer // only for executables
	argv    *argvScan       // likewise
	engines thinEngines     // only for a thin app
}

// Build writes the executables and their sidecars into dir. As each is ready it calls then, which may run while other
// platforms are still being built. One platform's error stops no other, so that the user learns of them all at once.
func (p *Prepared) Build(
	ctx context.Context, origin contents.Origin, dir string, then func(context.Context, Executable) error,
) error {
	tree, err := p.walk(ctx)
	if err != nil {
		return err
	}
	b := &builder{Prepared: p, origin: origin, tree: tree}
	if p.App.IsThin() {
		return b.buildThin(ctx, dir, then)
	}
	b.packer, b.argv = payload.NewPacker(p.cache), newArgvScan()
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

// walk finds the app's files while the launchers are made ready, and this machine's Node is checked and asked.
func (p *Prepared) walk(ctx context.Context) (*closure.Tree, error) {
	defer p.getLaunchers()()
	go p.abi() //nolint:errcheck // The call below waits for this one, and gets its error.
	tree, walkErr := closure.Walk(ctx, p.cache, p.closureApp())
	abi, abiErr := p.abi()
	if err := cmp.Or(abiErr, walkErr); err != nil {
		return nil, err
	}
	tree.NodeABI = abi
	return tree, nil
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
