// Package exe turns a Node app into one executable for each platform: the launcher, with a
// payload that holds stock Node and the app's files.
package exe

import (
	"context"
	"fmt"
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
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/internal/sys"
)

// An App is what to build executables of.
type App struct {
	Name             string
	Dir              string    // holds package.json
	Commands         []Command // the first is the default
	Build            string    // a shell command that makes the app's files, or ""
	Include, Exclude []string
	Omit             []string // our own files and folders, which never ship
	OptionalNative   []string // packages that work where they have no native code
	NodeFlags        []string
	Node             nodedist.Source
	Sidecars         []Sidecar
	Commit           string // what the app is built from, for the record
	Clean            bool
}

// A Command is a name that starts one of the app's files.
type Command struct {
	Name  string
	Entry string // relative to the app's folder
}

// An Executable is one platform's result.
type Executable struct {
	Platform     target.Platform
	Path         string
	Sidecars     map[string]string // paths, by suffix
	Go           string            // the toolchain's version
	Files        int               // the app's
	Packages     int
	Dropped      int // other platforms' binaries
	DroppedBytes int64
	Notes        []string // what was left out that the user may expect
}

// A Plan is a build that has passed the checks that cost nothing.
type Plan struct {
	App       App
	Platforms []target.Platform
	Install   []string // the command that will install the dependencies, if they are absent
	project   *npm.Project
}

// NewPlan checks that the tools are there and the app can be installed. It writes nothing.
func NewPlan(app App, platforms []target.Platform) (*Plan, error) {
	if err := stub.Require(); err != nil {
		return nil, err
	}
	if err := proc.Require("npm", "fetch Node and each target's platform packages"); err != nil {
		return nil, err
	}
	project, err := npm.FindProject(app.Dir)
	if err != nil {
		return nil, err
	}
	install, err := project.PendingInstall()
	return &Plan{app, platforms, install, project}, err
}

// A builder holds what the platforms of one build share.
type builder struct {
	*Plan
	cache  *cache.Cache
	packer *payload.Packer
	nodes  map[target.Platform]func() (nodedist.Node, error)
	tree   func() (*closure.Tree, error)
	host   target.Platform
}

// Build writes the executables and their sidecars into dir. As each is ready it calls then, which
// may run while other platforms are still being built.
func (p *Plan) Build(ctx context.Context, c *cache.Cache, dir string, then func(context.Context, Executable) error) error {
	host, err := target.Host()
	if err != nil {
		return err
	}
	b := &builder{Plan: p, cache: c, packer: payload.NewPacker(c), host: host}

	group, ctx := errgroup.WithContext(ctx)
	// Each platform in flight costs a linker's memory, and two already keep two cores busy.
	group.SetLimit(max(2, runtime.GOMAXPROCS(0)/2))
	b.tree = sync.OnceValues(func() (*closure.Tree, error) { return b.prepareApp(ctx) })
	b.nodes = map[target.Platform]func() (nodedist.Node, error){}
	for _, platform := range target.Supported() {
		b.nodes[platform] = sync.OnceValues(func() (nodedist.Node, error) { return p.App.Node.Get(ctx, c, platform) })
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

// prepareApp installs and builds the app, under the Node that it will ship with, and finds its files.
func (b *builder) prepareApp(ctx context.Context) (*closure.Tree, error) {
	app := b.App
	// This comes first: a search of PATH would pass over a Node that cannot run, and install under another.
	abi, err := b.nodeABI(ctx)
	if err != nil {
		return nil, err
	}
	if b.Install != nil || app.Build != "" {
		node, err := b.nodes[b.host]()
		if err != nil {
			return nil, err
		}
		if b.Install != nil {
			if err := b.project.Install(ctx, filepath.Dir(node.Binary)); err != nil {
				return nil, err
			}
		}
		if app.Build != "" {
			step := progress.Start(ctx, "build the app", 0)
			tools := filepath.Dir(node.Binary) + ":" + filepath.Join(app.Dir, "node_modules", ".bin")
			_, err := proc.Command{Args: sys.Shell(app.Build), Dir: app.Dir, Env: []string{proc.PathWith(tools)}}.Output(ctx)
			step.End()
			if err != nil {
				return nil, fmt.Errorf("the app's build command (app.build) did not succeed: %w", err)
			}
		}
	}
	if err := b.tryFlags(ctx, app.NodeFlags); err != nil {
		return nil, fmt.Errorf("app.node-flags: %w", err)
	}
	walked := closure.App{Dir: app.Dir, Include: app.Include, Exclude: app.Exclude, Omit: app.Omit, OptionalNative: app.OptionalNative, NodeABI: abi}
	for _, command := range app.Commands {
		walked.Entries = append(walked.Entries, command.Entry)
	}
	return closure.Walk(ctx, b.cache, walked)
}
