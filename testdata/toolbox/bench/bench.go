// Package bench measures nodewheel beside its peers, in one run, and prints Markdown tables.
package bench

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"nodewheel/exe/launcher"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/testdata/toolbox"
)

// Options says how much to measure.
type Options struct {
	Caxa bool
	Runs int // of each build; programs are started many more times
}

type bench struct {
	Options
	ctx                        context.Context
	out, log                   io.Writer
	host                       target.Platform
	scratch, node, peers, tool string
	cacheDir                   string
	nodeFrames                 []string // the cache's frames before it has seen an app
}

// An app is an installed project.
type app struct {
	name, dir, entry string
	harness          bool
}

// A contender is one way to ship an app, and its figures.
type contender struct {
	name                      string
	command                   []string
	env                       []string
	unpackEnv                 string // the variable that moves its unpacked files, if it has any
	works                     string
	build, first, later, turn sample
	wheel                     float64
}

// Run prints the tables to out, and what it is doing to log.
func Run(ctx context.Context, options Options, out, log io.Writer) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			stopped, ok := failure.(fatal)
			if !ok {
				panic(failure)
			}
			err = stopped
		}
	}()
	b := &bench{Options: options, ctx: ctx, out: out, log: log, host: get(target.Host()), scratch: get(os.MkdirTemp("", "bench"))}
	b.Runs = max(b.Runs, 1)
	defer os.RemoveAll(b.scratch)
	hello, harness := b.setUp()
	fmt.Fprintf(out, "%s, %d cores, %s, Node %s. Medians of %d builds.\n", b.host, runtime.NumCPU(), runtime.Version(), nodedist.DefaultVersion, b.Runs)
	b.compare(hello)
	b.targets(harness, b.compare(harness))
	b.scale(harness)
	b.emptyMachine(hello)
	return nil
}

func (b *bench) run(dir string, words ...string) sample { return get(try(b.ctx, dir, words...)) }

func (b *bench) doing(what string) { fmt.Fprintln(b.log, "bench:", what) }

func (b *bench) setUp() (hello, harness app) {
	b.doing("install the apps and the peers, and fill the caches")
	b.tool, b.cacheDir = filepath.Join(b.scratch, "nodewheel"), filepath.Join(b.scratch, "cache")
	b.run(toolbox.Root(), "go", "build", "-o", b.tool, ".")
	c := get(cache.Open(b.ctx, b.cacheDir))
	b.node = get(nodedist.Source{Version: nodedist.DefaultVersion, Dir: b.scratch}.Get(b.ctx, c, b.host)).Binary
	must(c.Close())
	b.installPeers()

	hello = app{"hello", filepath.Join(b.scratch, "hello"), "main.js", false}
	must(toolbox.WriteFiles(hello.dir, map[string]string{"package.json": `{"name": "hello", "bin": "main.js"}`, "main.js": `console.log("1.0.0")`}))
	b.nodewheel(hello, "build", "--targets=all")
	b.nodeFrames = b.frames()
	harness = app{"dsh", filepath.Join(b.scratch, "dsh"), "node_modules/@deepseek-ai/dsh/lib/bin.js", true}
	must(toolbox.CopySources("testdata/harness", harness.dir))
	b.nodewheel(harness, "build", "--targets=all")
	return hello, harness
}

func (b *bench) frames() []string {
	return get(filepath.Glob(filepath.Join(b.cacheDir, "*", string(cache.Frames), "*")))
}

func (b *bench) nodewheel(a app, args ...string) sample {
	return b.run(a.dir, append([]string{cache.DirEnv + "=" + b.cacheDir, b.tool}, args...)...)
}

// unseen builds an app of which the cache holds no frame.
func (b *bench) unseen(a app, args ...string) sample {
	for _, frame := range b.frames() {
		if !slices.Contains(b.nodeFrames, frame) {
			must(os.Remove(frame))
		}
	}
	b.run(a.dir, "rm", "-rf", "dist-exe", "dist-python")
	b.run(a.dir, "sync")
	return b.nodewheel(a, append([]string{"build"}, args...)...)
}

// shipped unpacks the app's files below the named folder. Peers get these, so they have no more work than we do.
func (b *bench) shipped(a app, folder string) string {
	unpacked := b.run(b.scratch, launcher.UnpackOnlyEnv+"=1", launcher.UnpackDirEnv+"="+filepath.Join(b.scratch, folder), b.executable(a))
	return filepath.Join(strings.TrimSpace(unpacked.output), payload.AppDir)
}

func (b *bench) executable(a app) string {
	return filepath.Join(a.dir, "dist-exe", a.name+"-"+b.host.String())
}

// compare measures every contender on one app. The first three are plain Node, nodewheel and pkg.
func (b *bench) compare(a app) []contender {
	b.doing("build " + a.name + " with each tool")
	ours := contender{name: "nodewheel", command: []string{b.executable(a)}, unpackEnv: launcher.UnpackDirEnv}
	ours.build = medians(b.Runs, func() sample { return b.unseen(a) })[0]
	ours.wheel = sizeOf(get(filepath.Glob(a.dir + "/dist-python/*.whl"))[0])
	all := []contender{{name: "plain Node", command: []string{b.node, filepath.Join(a.dir, a.entry)}}, ours, b.pkgAndHatchling(a), b.bun(a)}
	if b.Caxa {
		all = append(all, b.caxa(a))
	}

	b.doing("run " + a.name + " from each")
	b.timeStarts(all)
	if a.harness {
		cached := contender{name: "nodewheel, with NODE_COMPILE_CACHE set", command: ours.command, unpackEnv: ours.unpackEnv}
		cached.env = []string{"NODE_COMPILE_CACHE=" + filepath.Join(b.scratch, "compiled")}
		// This one tells the launcher's cost from that of running another copy, below a longer path.
		dir := b.shipped(a, "later")
		direct := contender{name: "the unpacked Node, without the launcher", command: []string{filepath.Join(dir, "..", payload.NodePath), filepath.Join(dir, a.entry)}}
		all = append(all, direct, cached)
		b.timeTurns(all)
	}
	b.printContenders(a, all)
	return all
}
