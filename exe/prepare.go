package exe

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"nodewheel/exe/closure"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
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
	abi       int
	nodes     map[target.Platform]func() (nodedist.Node, error)
	launchers map[target.Platform]func() (*stub.Launcher, error)
}

// Prepare installs and builds the app, under the Node that it will ship with.
func (p *Plan) Prepare(ctx context.Context, c *cache.Cache) (*Prepared, error) {
	b, err := p.start(ctx, c)
	if err != nil {
		return nil, err
	}
	// This comes first: a search of PATH would pass over a Node that cannot run, and install under another.
	if b.abi, err = b.nodeABI(ctx); err != nil {
		return nil, err
	}
	node, err := b.nodes[b.host]()
	if err != nil {
		return nil, err
	}
	if err := b.project.Install(ctx, filepath.Dir(node.Binary)); err != nil {
		return nil, err
	}
	if err := b.runBuild(ctx, filepath.Dir(node.Binary)); err != nil {
		if b.App.Fresh {
			err = fmt.Errorf("%w\napp.build ran in a fresh checkout, which has no git-ignored file and only the packages "+
				"in the lock file. Commit what it needs, or have it make that first", err)
		}
		return nil, setting.Errorf("app.build", "the command did not succeed: %w", err)
	}
	if err := b.tryFlags(ctx, b.App.NodeFlags); err != nil {
		return nil, &setting.Error{Key: "app.node-flags", Err: err}
	}
	return b, nil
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
	return b, nodedist.ProvideNpm(ctx, c)
}

func (p *Plan) closureApp() closure.App {
	app := closure.App{
		Dir: p.App.Dir, Include: p.App.Include, Exclude: p.App.Exclude, Omit: p.App.Omit,
		OptionalNative: p.App.OptionalNative, Fresh: p.App.Fresh, NodeVersion: p.App.Node.Version,
	}
	for _, command := range p.App.Commands {
		app.Entries = append(app.Entries, command.Entry)
	}
	return app
}

// IgnoredFiles lists the git-ignored files that the app would ship. It needs no install.
func (p *Plan) IgnoredFiles(ctx context.Context) ([]closure.Ignored, error) {
	return closure.IgnoredFiles(ctx, p.closureApp())
}

func (b *Prepared) runBuild(ctx context.Context, nodeDir string) error {
	if b.App.Build == "" {
		return nil
	}
	defer progress.Start(ctx, "build the app", 0).End()
	return b.project.WithTools(ctx, nodeDir, func(tools string) error {
		tools += string(filepath.ListSeparator) + filepath.Join(b.App.Dir, "node_modules", ".bin")
		env := []string{proc.PathWith(tools), versionEnv + "=" + b.App.Version}
		_, err := proc.Command{Args: sys.Shell(b.App.Build), Dir: b.App.Dir, Env: env}.Output(ctx)
		return err
	})
}
