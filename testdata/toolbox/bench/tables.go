package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"nodewheel/exe/launcher"
	"nodewheel/exe/native"
	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
	"nodewheel/testdata/toolbox"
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
	b.table(a.name, "", "works", "build", "peak memory", "executable", "wheel", "first run", "later runs", "agent turn")
	for _, c := range all {
		var executable float64
		if c.build.seconds > 0 {
			executable = sizeOf(c.command[0])
		}
		b.row(c.name, c.works, took(c.build), size(c.build.largest), size(executable), size(c.wheel), took(c.first), took(c.later), took(c.turn))
	}
}

// targets prints the ratios that the project holds itself to.
func (b *bench) targets(a app, all []contender) {
	b.doing("build every target, and rebuild")
	node, ours, pkg := all[0], all[1], all[2]
	four := medians(b.Runs, func() sample { return b.unseen(a, "--targets=all") })[0]
	entry := filepath.Join(a.dir, a.entry)
	rebuild := medians(b.Runs, func() sample {
		must(os.WriteFile(entry, append(get(os.ReadFile(entry)), "\n// changed"...), 0o755))
		return b.nodewheel(a, "build")
	})[0]

	b.table("Ratios on "+a.name, "", "measured", "ratio", "target")
	faster := func(peer float64, s sample) string {
		return fmt.Sprintf("%.1f times faster than pkg and hatchling", peer/s.seconds)
	}
	plain := func(s, reference sample) string {
		return fmt.Sprintf("%.2f times plain Node", s.seconds/reference.seconds)
	}
	largest := max(ours.build.largest, four.largest)
	b.row("one target, app not seen before", took(ours.build), faster(pkg.build.seconds, ours.build), "12")
	b.row("four targets", took(four), faster(4*pkg.build.seconds, four), "20")
	b.row("rebuild after changing one file", took(rebuild), faster(pkg.build.seconds, rebuild), "20")
	b.row("peak memory of the largest process", size(largest), fmt.Sprintf("%.2f of pkg's", largest/pkg.build.largest), "400 MB")
	b.row("wheel", size(ours.wheel), fmt.Sprintf("%.2f of the peer's", ours.wheel/pkg.wheel), "0.94")
	b.row("first run", took(ours.first), plain(ours.first, node.later), "8")
	b.row("later runs", took(ours.later), plain(ours.later, node.later), "1.15")
	b.row("agent turn", took(ours.turn), plain(ours.turn, node.turn), "1.00")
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
		first := b.firstRun(ours)
		// Without Node, whose memory would hide the launcher's.
		alone := b.run(b.scratch, append([]string{launcher.UnpackOnlyEnv + "=1"}, b.start(ours, a.name+"-unpacked")...)...)
		b.row(fmt.Sprint(copies), fmt.Sprint(files), took(built), size(built.own), size(built.largest), took(first), size(alone.own))
	}
}

// emptyMachine builds with no Go module, compiled package, npm tarball or Node at hand.
func (b *bench) emptyMachine(hello app) {
	b.doing("build on an empty machine")
	harness := app{name: "dsh", dir: filepath.Join(b.scratch, "uninstalled")}
	must(toolbox.CopySources("testdata/harness", harness.dir))
	b.table("The very first build, downloads included", "app", "one target")
	for _, a := range []app{hello, harness} {
		var words []string
		for _, name := range []string{cache.DirEnv, "GOCACHE", "GOMODCACHE", "npm_config_cache"} {
			words = append(words, name+"="+filepath.Join(b.scratch, "empty", a.name, name))
		}
		b.row(a.name, took(b.run(a.dir, append(words, b.tool, "build")...)))
	}
	b.run(b.scratch, "chmod", "-R", "u+w", "empty") // Go's module cache is read-only.
}
