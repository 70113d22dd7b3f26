package bench

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/launcher"
	"nodewheel/exe/native"
	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/release/selfdist"
)

func (b *bench) table(title string, header ...string) {
	fmt.Fprintf(b.out, "\n%s\n\n", title)
	b.row(header...)
	fmt.Fprintln(b.out, strings.Repeat("|---", len(header))+"|")
}

func (b *bench) row(cells ...string) { fmt.Fprintf(b.out, "| %s |\n", strings.Join(cells, " | ")) }

func took(s sample) string {
	switch {
	case s.seconds == 0:
		return ""
	case s.seconds < 0.3:
		return fmt.Sprintf("%.1f ms", s.seconds*1000)
	}
	return fmt.Sprintf("%.2f s", s.seconds)
}

func size(bytes float64) string {
	if bytes == 0 {
		return ""
	}
	return progress.Size(int64(bytes))
}

func (b *bench) printContenders(a app, all []contender) {
	b.table(a.name, "", "works", "build", "peak memory", "executable", "wheel", "first run",
		"first run, Node unpacked", "later runs", "agent turn")
	for _, c := range all {
		var executable float64
		if c.build.seconds > 0 {
			executable = sizeOf(c.command[0])
		}
		b.row(c.name, c.works, took(c.build), size(c.build.largest), size(executable), size(c.wheel),
			took(c.first), took(c.second), took(c.later), took(c.turn))
	}
}

// ratios prints the headline figures, each against a peer of the same run.
func (b *bench) ratios(a app, all []contender) {
	b.doing("build every target, from a fresh checkout, and again")
	named := map[string]contender{}
	for _, c := range all {
		named[c.name] = c
	}
	node, dev, release, pkg := named[plainNode], named[development], named[released], named[pkgPeer]
	builds := medians(b.Runs,
		func() sample { return b.unseen(a, "--targets=all") },
		func() sample { return b.unseen(a, "--fresh") },
	)
	four, fresh := builds[0], builds[1]
	entry := filepath.Join(a.dir, a.entry)
	rebuild := medians(b.Runs, func() sample {
		must(os.WriteFile(entry, append(get(os.ReadFile(entry)), "\n// changed"...), 0o755))
		return b.nodewheel(a, "build")
	})[0]

	b.table("Ratios on "+a.name, "", "measured", "ratio")
	faster := func(what string, s sample, targets float64) {
		b.row(what, took(s), fmt.Sprintf("%.1f times as fast as pkg and hatchling", targets*pkg.build.seconds/s.seconds))
	}
	against := func(what string, s, reference sample, whose string) {
		if reference.seconds > 0 {
			b.row(what, took(s), fmt.Sprintf("%.2f times %s", s.seconds/reference.seconds, whose))
		}
	}
	faster("development build, one target", dev.build, 1)
	faster("development build, four targets", four, 4)
	faster("development build after changing one file", rebuild, 1)
	faster("development build with --fresh", fresh, 1)
	faster("release build, one target", release.build, 1)
	b.row("peak memory of a development build", size(dev.build.largest), fmt.Sprintf("%.2f of pkg's", dev.build.largest/pkg.build.largest))
	b.row("the same for four targets", size(four.largest), fmt.Sprintf("%.2f of pkg's", four.largest/pkg.build.largest))
	b.row("release wheel", size(release.wheel), fmt.Sprintf("%.2f of pkg and hatchling's", release.wheel/pkg.wheel))
	against("first run", release.first, node.later, plainNode)
	against("first run, Node unpacked", release.second, node.later, plainNode)
	against("later runs", release.later, node.later, plainNode)
	against("later runs", release.later, named[npxPeer].later, "npx")
	against("agent turn", release.turn, node.turn, plainNode)
	against("first run", release.first, named[baseline].first, "the baseline's")
	against("first run, Node unpacked", release.second, named[baseline].first, "the baseline's first run")
	against("later runs", release.later, named[baseline].later, "the baseline's")
}

// scale builds apps that hold one and ten copies of an app's files. Each copy's bytes differ, so none is stored once.
func (b *bench) scale(source app) {
	b.doing("build ten times the files")
	b.table("Growth", "copies", "files", "build", "nodewheel's memory", "largest process", "unpacking", "launcher's memory")
	for _, copies := range []int{1, 10} {
		a := app{name: fmt.Sprint("times", copies), dir: filepath.Join(b.scratch, fmt.Sprint("times", copies))}
		must(toolbox.WriteFiles(a.dir, map[string]string{
			"package.json":   `{"name": "` + a.name + `", "bin": "main.js", "files": ["copies"]}`,
			"main.js":        "",
			"nodewheel.toml": "publish.size-limit-mb = 1000",
		}))
		files := 0
		must(filepath.WalkDir(source.dir+"/node_modules", func(path string, item fs.DirEntry, err error) error {
			if name := item.Name(); err != nil || !item.Type().IsRegular() || strings.HasSuffix(name, ".map") || strings.Contains(name, ".d.") {
				return err
			}
			data := get(os.ReadFile(path))
			for i := 0; i < copies && !native.Sniff(data); i++ {
				name := fmt.Sprint("copies/", i, strings.ReplaceAll(path[len(source.dir):], "node_modules", "modules"))
				must(toolbox.WriteFiles(a.dir, map[string][]byte{name: fmt.Appendf(data, "\n%d", i)}))
				files++
			}
			return nil
		}))
		built := b.unseen(a)
		ours := &contender{command: []string{b.executable(a)}, unpackEnv: launcher.UnpackDirEnv}
		first := b.firstRun(ours, false)
		// Without Node, whose memory would hide the launcher's.
		alone := b.run(b.scratch, append([]string{launcher.UnpackOnlyEnv + "=1"}, b.start(ours, a.name+"-unpacked")...)...)
		b.row(fmt.Sprint(copies), fmt.Sprint(files), took(built), size(built.own), size(built.largest), took(first), size(alone.own))
	}
}

// emptyMachine times a first build with every cache empty: from nodewheel's wheel with no Go, Node or
// npm on PATH, and from an install by Go.
func (b *bench) emptyMachine(hello app) {
	b.doing("build nodewheel's wheels, and build on an empty machine")
	wheels, venv := filepath.Join(b.scratch, "own-wheels"), filepath.Join(b.scratch, "own-venv")
	get(selfdist.Build(b.ctx, toolbox.Root(), wheels, ""))
	b.pipInstall(venv, "--find-links", wheels, "nodewheel")
	bin := filepath.Join(venv, "bin")
	b.run(bin, "ln", "-s", get(exec.LookPath("git")), get(exec.LookPath("sh")), ".")

	b.table("The very first build, downloads included", "nodewheel from", "hello", "dsh", "peak memory for hello")
	installs := map[string][]string{"its wheel": {"PATH=" + bin, filepath.Join(bin, "nodewheel")}, "go install": {b.tool}}
	if b.Baseline != "" {
		installs["the baseline"] = []string{b.Baseline}
	}
	for _, from := range slices.Sorted(maps.Keys(installs)) {
		first := func(dir string) sample {
			var words []string
			empty := get(os.MkdirTemp(b.scratch, "empty"))
			for _, name := range []string{cache.DirEnv, "GOCACHE", "GOMODCACHE", "npm_config_cache"} {
				words = append(words, name+"="+filepath.Join(empty, name))
			}
			defer b.run(b.scratch, "chmod", "-R", "u+w", empty) // Go's module cache is read-only.
			return b.run(dir, slices.Concat(words, installs[from], []string{"build"})...)
		}
		harness := get(os.MkdirTemp(b.scratch, "uninstalled"))
		copyHarness(harness)
		small := first(hello.dir)
		b.row(from, took(small), took(first(harness)), size(small.largest))
	}
}
