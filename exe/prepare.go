package exe

import (
	"context"
	"fmt"
	"path/filepath"

	"nodewheel/exe/closure"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/internal/sys"
)

// prepareApp installs and builds the app, under the Node that it will ship with, and finds its files.
func (b *builder) prepareApp(ctx context.Context) (*closure.Tree, error) {
	app := b.App
	// This comes first: a search of PATH would pass over a Node that cannot run, and install under another.
	abi, err := b.nodeABI(ctx)
	if err != nil {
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
		if app.Fresh {
			err = fmt.Errorf("%w\napp.build ran in a fresh checkout, which has no git-ignored file and only the packages "+
				"in the lock file. Commit what it needs, or have it make that first", err)
		}
		return nil, setting.Errorf("app.build", "the command did not succeed: %w", err)
	}
	if app.AfterBuild != nil {
		if b.ignored, err = app.AfterBuild(); err != nil {
			return nil, err
		}
	}
	if err := b.tryFlags(ctx, app.NodeFlags); err != nil {
		return nil, &setting.Error{Key: "app.node-flags", Err: err}
	}
	walked := b.closureApp()
	walked.NodeABI = abi
	return closure.Walk(ctx, b.cache, walked)
}

func (p *Plan) closureApp() closure.App {
	app := closure.App{
		Dir: p.App.Dir, Include: p.App.Include, Exclude: p.App.Exclude, Omit: p.App.Omit,
		OptionalNative: p.App.OptionalNative, Release: p.App.Fresh, NodeVersion: p.App.Node.Version,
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

func (b *builder) runBuild(ctx context.Context, nodeDir string) error {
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
