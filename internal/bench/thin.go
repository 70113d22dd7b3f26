package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/launcher"
	"nodewheel/internal/cache"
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
		add(func() []string { return b.installRelease(l) })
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

// release builds all targets once. Go's caches stay, since nodewheel's own wheels bring their launchers.
func (b *bench) release(l *layout) {
	l.project = filepath.Join(b.scratch, "prettier-"+l.name)
	b.nodewheel(app{dir: b.scratch}, "-C", l.project, "init", thinTool, fmt.Sprint("--thin=", l.name == "thin"))
	b.commit(app{dir: l.project})
	empty := get(os.MkdirTemp(b.scratch, "empty"))
	_, version, _ := strings.Cut(thinTool, "@")
	l.build = b.run(l.project, cache.DirEnv+"="+empty+"/nodewheel", "npm_config_cache="+empty+"/npm",
		b.tool, "build", "--targets=all", "--tag=python-v"+version)
	for _, wheel := range get(filepath.Glob(l.project + "/dist-python/*.whl")) {
		l.bytes += sizeOf(wheel)
	}
}

// installRelease has pip install into a new environment, and returns the command.
func (b *bench) installRelease(l *layout) []string {
	venv := get(os.MkdirTemp(b.scratch, "venv"))
	b.run(venv, "python3", "-m", "venv", "--without-pip", ".")
	pip := []string{get(toolbox.PythonBin()) + "/pip", "--python", "bin/python", "install", "--no-index", "prettier"}
	b.run(venv, slices.Concat(pip, []string{"--find-links", l.project + "/dist-python", "--find-links", get(toolbox.NodeWheels())})...)
	b.run(venv, "sync")
	return []string{launcher.UnpackDirEnv + "=" + venv + "/unpacked", venv + "/bin/prettier"}
}
