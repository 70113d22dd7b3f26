package exe

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"nodewheel/exe/closure"
	"nodewheel/exe/contents"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/problems"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/internal/sys"
)

// A Prepared is a plan whose app is installed and built.
type Prepared struct {
	*Plan
	cache     *cache.Cache
	host      target.Platform
	abi       func() (int, error)
	nodes     map[target.Platform]func() (nodedist.Node, error)
	launchers map[target.Platform]func() (*stub.Launcher, error)
	npm       func() (*contents.Image, error)
}

// Prepare installs and builds the app, under the Node that it will ship with.
func (p *Plan) Prepare(ctx context.Context, c *cache.Cache) (*Prepared, error) {
	b, err := p.start(ctx, c)
	if err != nil {
		return nil, err
	}
	if !b.hasLongStep() {
		return b, b.checkFlags(ctx)
	}
	defer b.getLaunchers()()
	// This comes first: a search of PATH would pass over a Node that cannot run, and install under another.
	if _, err := b.abi(); err != nil {
		return nil, err
	}
	if err := b.foresee(ctx); err != nil {
		return nil, err
	}
	if err := b.installAndBuild(ctx); err != nil {
		return nil, err
	}
	if b.flagsNameFile() {
		return b, b.checkFlags(ctx)
	}
	return b, nil
}

// hasLongStep reports an app that must be installed or built.
func (p *Plan) hasLongStep() bool { return p.Install != nil || p.App.Build != "" }

// getLaunchers lets a first build compile them while it does other work. Whoever needs one gets its error.
func (b *Prepared) getLaunchers() (wait func()) {
	var compiling sync.WaitGroup
	if !b.App.IsThin() {
		compiling.Go(func() {
			for _, platform := range b.Platforms {
				_, _ = b.launchers[platform]()
			}
		})
	}
	return compiling.Wait
}

// foresee finds, for all platforms at once, what would otherwise fail only after the install and the app's build.
func (b *Prepared) foresee(ctx context.Context) error {
	var flagsErr error
	if !b.flagsNameFile() {
		flagsErr = b.checkFlags(ctx)
	}
	// A thin app needs no other platform's Node, and perhaps none of its packages.
	if b.App.IsThin() {
		return flagsErr
	}
	return problems.Join(flagsErr, b.eachPlatform(func(p target.Platform) error {
		node, err := b.nodes[p]()
		if err == nil && b.CheckNode != nil {
			err = b.CheckNode(ctx, p, node)
		}
		return problems.Join(err, closure.FetchAhead(ctx, b.cache, b.closureApp(), b.host, p))
	}))
}

func (b *Prepared) checkFlags(ctx context.Context) error {
	if err := b.tryFlags(ctx, b.App.NodeFlags); err != nil {
		return &setting.Error{Key: "app.node-flags", Err: err}
	}
	return nil
}

// flagsNameFile reports flags that can be tried only after the app's build, which may make their file.
func (p *Plan) flagsNameFile() bool { return slices.ContainsFunc(p.App.NodeFlags, isFileFlag) }

func (b *Prepared) installAndBuild(ctx context.Context) error {
	node, err := b.nodes[b.host]()
	if err != nil {
		return err
	}
	if err := b.project.Install(ctx, filepath.Dir(node.Binary)); err != nil {
		return err
	}
	err = b.runBuild(ctx, filepath.Dir(node.Binary))
	if err == nil {
		return nil
	}
	if b.App.Fresh {
		err = fmt.Errorf("%w\napp.build ran in a fresh checkout, which has no git-ignored file and only the packages "+
			"in the lock file. Commit what it needs, or have it make that first", err)
	}
	return setting.Errorf("app.build", "the command did not succeed: %w", err)
}

func (p *Plan) start(ctx context.Context, c *cache.Cache) (*Prepared, error) {
	host, err := target.Host()
	if err != nil {
		return nil, err
	}
	b := &Prepared{
		Plan: p, cache: c, host: host,
		nodes:     map[target.Platform]func() (nodedist.Node, error){},
		launchers: map[target.Platform]func() (*stub.Launcher, error){},
	}
	for _, platform := range target.Supported() {
		b.nodes[platform] = sync.OnceValues(func() (nodedist.Node, error) { return p.App.Node.Get(ctx, c, platform) })
		b.launchers[platform] = sync.OnceValues(func() (*stub.Launcher, error) { return p.Launcher(ctx, c, platform) })
	}
	b.abi = sync.OnceValues(func() (int, error) { return b.nodeABI(ctx) })
	b.npm = sync.OnceValues(func() (*contents.Image, error) { return b.fetchNpm(ctx) })
	return b, nodedist.ProvideNpm(ctx, c)
}

func (p *Plan) closureApp() closure.App {
	app := closure.App{
		Dir: p.App.Dir, Preloaded: flaggedFiles(p.App.NodeFlags), Include: p.App.Include, Exclude: p.App.Exclude, Omit: p.App.Omit,
		OptionalNative: p.App.OptionalNative, Fresh: p.App.Fresh, NodeVersion: p.App.Node.Version,
	}
	if !p.App.IsThin() {
		app.OtherNodes = p.App.Node.StandIns(p.Platforms)
	}
	for _, command := range p.App.Commands {
		app.Entries = append(app.Entries, command.Entry)
	}
	return app
}

// Sources lists what the user's own packages ask to have shipped. It needs no install.
func (p *Plan) Sources(ctx context.Context) (closure.Sources, error) {
	return closure.ListSources(ctx, p.closureApp())
}

func (b *Prepared) runBuild(ctx context.Context, nodeDir string) error {
	if b.App.Build == "" {
		return nil
	}
	defer progress.Start(ctx, "build the app", 0).End()
	return b.project.WithTools(ctx, nodeDir, func(tools string) error {
		tools += string(filepath.ListSeparator) + filepath.Join(b.App.Dir, "node_modules", ".bin")
		env := append(b.project.ScriptEnv(tools), versionEnv+"="+b.App.Version)
		_, err := proc.Command{Args: sys.Shell(b.App.Build), Dir: b.App.Dir, Env: env, Logged: true}.Output(ctx)
		return err
	})
}
