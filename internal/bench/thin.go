package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/launcher"
	"nodewheel/internal/testkit/toolbox"
)

const thinTool = "npm:prettier@3.10.3"

// A layout is one way to release the tool, and its figures.
type layout struct {
	name, project       string
	bytes               float64
	build, first, later sample
}

// layouts compares a wrapped tool's thin wheel with its executables.
func (b *bench) layouts() {
	b.doing("release prettier in each layout, with empty caches")
	all := []*layout{{name: "executable"}, {name: "thin"}}
	for _, l := range all {
		b.release(l)
	}
	b.doing("format a file from each")
	work := filepath.Join(b.scratch, "formatted")
	must(toolbox.CopySources("exe/scripts/guard.cjs", filepath.Join(work, "a.cjs")))
	// prettier keeps its compiled code in TMPDIR, and on a first run nobody has any, not even plain Node.
	format := func(temporary string, words []string) sample {
		return b.run(work, slices.Concat([]string{"TMPDIR=" + temporary}, words, []string{"a.cjs"})...)
	}
	empty := func() string { return get(os.MkdirTemp(b.scratch, "temporary")) }
	b.run(all[1].project, "npm", "ci", "--ignore-scripts")
	plain := []string{b.node, all[1].project + "/node_modules/prettier/bin/prettier.cjs"}

	var firstRuns, laterRuns []func() sample
	add := func(install func() []string) {
		installed, kept := install(), empty()
		firstRuns = append(firstRuns, func() sample { return format(empty(), install()) })
		laterRuns = append(laterRuns, func() sample { return format(kept, installed) })
	}
	add(func() []string { return plain })
	for _, l := range all {
		add(func() []string { return b.installRelease(l.project, "prettier") })
	}
	first, later := medians(9, firstRuns...), medians(41, laterRuns...)

	b.table("prettier", "layout", "a release", "its build", "first run", "later runs")
	b.row(plainNode, "", "", took(first[0]), took(later[0]))
	for i, l := range all {
		l.first, l.later = first[i+1], later[i+1]
		b.row(l.name, size(l.bytes), took(l.build), took(l.first), took(l.later))
	}
	packed, thin := all[0], all[1]
	b.row("thin, as a ratio",
		fmt.Sprintf("1/%.0f of the executable's", packed.bytes/thin.bytes),
		fmt.Sprintf("1/%.0f of the executable's", packed.build.seconds/thin.build.seconds),
		fmt.Sprintf("%.2f times %s", thin.first.seconds/first[0].seconds, plainNode),
		fmt.Sprintf("%.2f times %s", thin.later.seconds/later[0].seconds, plainNode))
}

// release builds all targets.
func (b *bench) release(l *layout) {
	l.project = filepath.Join(b.scratch, "prettier-"+l.name)
	b.nodewheel(app{dir: b.scratch}, "-C", l.project, "init", thinTool, fmt.Sprint("--thin=", l.name == "thin"))
	b.commit(app{dir: l.project})
	_, version, _ := strings.Cut(thinTool, "@")
	l.build = b.releaseWithEmptyCaches(app{dir: l.project}, "--targets=all", "--tag=python-v"+version)
	for _, wheel := range get(filepath.Glob(l.project + "/dist-python/*.whl")) {
		l.bytes += sizeOf(wheel)
	}
}

// installRelease has pip install into a new environment, and returns the command.
func (b *bench) installRelease(project, name string) []string {
	venv := get(os.MkdirTemp(b.scratch, "venv"))
	b.run(venv, "python3", "-m", "venv", "--without-pip", ".")
	pip := []string{get(toolbox.PythonBin()) + "/pip", "--python", "bin/python", "install", "--no-index", name}
	b.run(venv, slices.Concat(pip, []string{"--find-links", project + "/dist-python", "--find-links", get(toolbox.NodeWheels())})...)
	b.run(venv, "sync")
	return []string{launcher.UnpackDirEnv + "=" + venv + "/unpacked", venv + "/bin/" + name}
}

// thinTwin copies a committed project, and gives the copy the thin layout.
func (b *bench) thinTwin(a app) *app {
	twin := a
	twin.dir += "-thin"
	b.run(b.scratch, "cp", "-a", a.dir, twin.dir)
	b.run(twin.dir, "sh", "-ec", `rm -rf dist-exe dist-python; printf '\n[runtime]\nlayout = "thin"\n' >>nodewheel.toml`)
	b.run(twin.dir, "sh", "-ec", "git add nodewheel.toml; git commit -qm thin")
	return &twin
}

// thin releases an app's thin twin.
func (b *bench) thin(a app) contender {
	c := contender{name: thinRelease}
	c.build = b.median(func() sample { return b.unseen(*a.thin, releaseFlag) })
	c.wheel = sizeOf(a.thin.wheel())
	c.command = b.installRelease(a.thin.dir, a.name)[1:]
	return c
}
