// Package bench measures nodewheel beside its peers, in one run, and prints Markdown tables.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"nodewheel/exe/launcher"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/testkit/toolbox"
)

// Options says how much to measure.
type Options struct {
	Caxa     bool
	Only     string // the parts to measure, with commas between them, or "" for all
	Baseline string // another nodewheel program to measure too, or ""
	Runs     int    // of each build; programs are started many more times
}

type bench struct {
	Options
	ctx                        context.Context
	out, log                   io.Writer
	host                       target.Platform
	scratch, node, peers, tool string
	cacheDir                   string
	hello                      string   // an executable that shares the apps' Node
	nodeFrames                 []string // the cache's frames before it has seen an app
}

// An app is an installed project.
type app struct {
	name, dir, entry string
	harness          bool
	thin             *app // the same, with the thin layout
}

// wheel is the one wheel of a build for this machine.
func (a app) wheel() string {
	wheels := get(filepath.Glob(a.dir + "/dist-python/*.whl"))
	if len(wheels) != 1 {
		must(fmt.Errorf("%s has %d wheels, and not one", a.dir, len(wheels)))
	}
	return wheels[0]
}

// A contender is one way to ship an app, and its figures.
type contender struct {
	name                      string
	command                   []string
	env                       []string
	unpackEnv                 string // the variable that moves its unpacked files, if it has any
	works                     string
	build, first, later, turn sample
	second                    sample // a first run that finds its Node unpacked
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
	defer files.RemoveScratch(b.scratch)
	apps := sync.OnceValues(b.setUpApps)
	small := func() app { hello, _ := apps(); return hello }
	large := func() app { _, harness := apps(); return harness }
	parts := map[string]func(){
		"layouts":  b.layouts,
		"commands": b.commands,
		"hello":    func() { b.compare(small()) },
		"harness":  func() { b.ratios(large(), b.compare(large())) },
		"peers":    func() { b.commandsAndPeers(large()) },
		"growth":   func() { b.scale(large()) },
		"first":    func() { b.emptyMachine(small()) },
	}
	chosen := strings.Split(cmp.Or(options.Only, allParts), ",")
	for _, name := range chosen {
		if parts[name] == nil {
			return fmt.Errorf("the benchmark has no part %q; choose from %s", name, allParts)
		}
	}
	b.setUpTools()
	fmt.Fprintf(out, "%s, %d cores, %s, Node %s. Medians of %d builds.\n",
		b.host, runtime.NumCPU(), runtime.Version(), nodedist.DefaultVersion, b.Runs)
	for _, name := range chosen {
		parts[name]()
	}
	return nil
}

const allParts = "hello,harness,peers,commands,layouts,growth,first"

func (b *bench) run(dir string, words ...string) sample { return get(try(b.ctx, dir, words...)) }

// median takes a slow step as often as a build.
func (b *bench) median(step func() sample) sample { return medians(b.Runs, step)[0] }

func (b *bench) doing(what string) { fmt.Fprintln(b.log, "bench:", what) }

func (b *bench) setUpTools() {
	b.tool, b.cacheDir = filepath.Join(b.scratch, "nodewheel"), filepath.Join(b.scratch, "cache")
	b.run(toolbox.Root(), "go", "build", "-o", b.tool, ".")
	c := get(cache.Open(b.ctx, b.cacheDir))
	b.node = get(nodedist.Source{Version: nodedist.DefaultVersion, Dir: b.scratch}.Get(b.ctx, c, b.host)).Binary
	must(c.Close())
}

func (b *bench) setUpApps() (hello, harness app) {
	b.doing("install the apps and the peers, and fill the caches")
	b.installPeers()

	hello = app{name: "hello", dir: filepath.Join(b.scratch, "hello"), entry: "main.js"}
	must(toolbox.WriteFiles(hello.dir, map[string]string{
		"package.json": `{"name": "hello", "bin": "main.js"}`, "main.js": "#!/usr/bin/env node\nconsole.log('1.0.0')",
	}))
	b.commit(hello)
	b.nodewheel(hello, "build", releaseFlag)
	b.nodewheel(hello, "build", "--targets=all")
	b.hello = filepath.Join(b.scratch, "another-app")
	b.run(b.scratch, "cp", b.executable(hello), b.hello)
	b.nodeFrames = b.frames()

	harness = app{name: "dsh", dir: filepath.Join(b.scratch, "dsh"), entry: "node_modules/@deepseek-ai/dsh/lib/bin.js", harness: true}
	copyHarness(harness.dir)
	b.commit(harness)
	b.nodewheel(harness, "build", "--targets=all")
	hello.thin, harness.thin = b.thinTwin(hello), b.thinTwin(harness)
	return hello, harness
}

// copyHarness leaves the harness with the four default targets, which hello and any baseline have too.
func copyHarness(dir string) {
	must(toolbox.CopySources("testdata/harness", dir))
	config := filepath.Join(dir, "nodewheel.toml")
	must(os.WriteFile(config, regexp.MustCompile(`(?m)^targets = .*`).ReplaceAll(get(os.ReadFile(config)), nil), 0o644))
}

// releaseFlag makes a build a release: a fresh checkout, a fresh install and strong compression.
const releaseFlag = "--tag=python-v1.0.0"

func (b *bench) commit(a app) {
	b.run(a.dir, "sh", "-ec", "git init -q; git add .; git commit -qm first")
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

// The contenders that the ratios are about.
const (
	plainNode   = "plain Node"
	development = "nodewheel, development build"
	released    = "nodewheel, release, installed by pip"
	thinRelease = "nodewheel, thin release, installed by pip"
	pkgPeer     = "pkg --sea, then hatchling"
	npxPeer     = "npx, with the app installed"
	baseline    = "the baseline's executable"
)

// compare measures every contender on one app.
func (b *bench) compare(a app) []contender {
	b.doing("build " + a.name + " with each tool")
	all := []contender{{name: plainNode, command: []string{b.node, filepath.Join(a.dir, a.entry)}}}
	if b.Baseline != "" {
		other := *b
		other.tool, other.cacheDir = b.Baseline, filepath.Join(b.scratch, "baseline-cache")
		other.nodewheel(app{dir: filepath.Join(b.scratch, "hello")}, "exe")
		other.nodeFrames = other.frames()
		all = append(all, other.ours(a, baseline))
	}
	release := b.ours(a, released, releaseFlag)
	venv := filepath.Join(b.scratch, a.name+"-venv")
	b.pipInstall(venv, "--find-links", filepath.Join(a.dir, "dist-python"), a.name)
	release.command = []string{filepath.Join(venv, "bin", a.name)}
	all = append(all, release, b.ours(a, development), b.thin(a), b.npx(a), b.pkgAndHatchling(a), b.bun(a))
	if b.Caxa {
		all = append(all, b.caxa(a))
	}

	b.doing("run " + a.name + " from each")
	b.timeStarts(all)
	if a.harness {
		cached := contender{name: "the release, with NODE_COMPILE_CACHE set", command: release.command, unpackEnv: release.unpackEnv}
		cached.env = []string{"NODE_COMPILE_CACHE=" + filepath.Join(b.scratch, "compiled")}
		all = append(all, cached)
		b.timeTurns(all)
	}
	b.printContenders(a, all)
	return all
}

// ours builds an app with nodewheel, and keeps the executable from the next build.
func (b *bench) ours(a app, name string, flags ...string) contender {
	c := contender{name: name, unpackEnv: launcher.UnpackDirEnv}
	c.build = b.median(func() sample { return b.unseen(a, flags...) })
	c.wheel = sizeOf(a.wheel())
	c.command = []string{filepath.Join(get(os.MkdirTemp(b.scratch, "kept")), a.name)}
	b.run(a.dir, "cp", b.executable(a), c.command[0])
	return c
}

func (b *bench) pipInstall(venv string, args ...string) {
	b.run(b.scratch, "python3", "-m", "venv", venv)
	b.run(b.scratch, append([]string{filepath.Join(venv, "bin", "pip"), "install", "--no-index"}, args...)...)
}
