package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/toolbox"
)

// A small tool and a large one, which nothing else measures, so that no command is tuned to them.
var commandTools = []string{"markdownlint-cli2@0.24.2", "firebase-tools@15.38.1"}

// A command is a line for the program, and the same for Mage if that has such a target.
type command struct{ line, mage string }

var (
	developmentCommands = []command{
		{line: "build", mage: "build"},
		{line: "build --dry-run", mage: "build -dryRun"},
		{line: "check WHEEL"},
		{line: "inspect WHEEL"},
		{line: "smoke"},
		{line: "update --check"},
		{line: "tag --dry-run VERSION", mage: "tag VERSION -dryRun"},
		{line: "ci github"},
		{line: "cache"},
	}
	executableCommands = []command{{line: "exe", mage: "exe"}, {line: "wheel --package=runtime", mage: "wheel runtime"}}
)

// A column holds one project's times, by the name of their row.
type column struct {
	rows  []string
	times map[string]sample
}

func (c *column) add(row string, s sample) {
	c.rows, c.times[row] = append(c.rows, row), s
}

// commands times every command on each tool, in each layout.
func (b *bench) commands() {
	header := []string{"command"}
	var columns []*column
	for _, tool := range commandTools {
		for _, layout := range []string{"executable", "thin"} {
			b.doing("run every command on " + tool + ", " + layout)
			header, columns = append(header, tool+", "+layout), append(columns, b.timeCommands(tool, layout == "thin"))
		}
	}
	b.table("Every command", header...)
	for _, row := range columns[0].rows {
		cells := []string{"`" + row + "`"}
		for _, c := range columns {
			cells = append(cells, took(c.times[row]))
		}
		b.row(cells...)
	}
}

func (b *bench) timeCommands(tool string, isThin bool) *column {
	c, a := &column{times: map[string]sample{}}, app{}
	c.add("init npm:TOOL", b.median(func() sample {
		a.dir = get(os.MkdirTemp(b.scratch, "wrapper"))
		return b.nodewheel(a, "init", "npm:"+tool, fmt.Sprint("--thin=", isThin))
	}))
	// Some install scripts download from outside the registry.
	b.run(a.dir, "sh", "-c", "echo ignore-scripts=true >>.npmrc; echo .github >>.gitignore")
	// A pipeline is written only for a pinned nodewheel. Nothing fetches this one.
	b.run(a.dir, "sh", "-c", `printf '[ci]\nnodewheel = "https://example.com/nodewheel.git#%040d"\n' 0 >>nodewheel.toml`)
	b.commit(a)
	b.nodewheel(a, "build")

	_, version, _ := strings.Cut(tool, "@")
	wheel := a.wheel()
	words := func(line string) []string {
		return strings.Fields(strings.NewReplacer("WHEEL", wheel, "VERSION", version).Replace(line))
	}
	commands := developmentCommands
	if !isThin {
		commands = slices.Concat(commands, executableCommands)
	}
	for _, command := range commands {
		c.add(command.line, b.median(func() sample { return b.nodewheel(a, words(command.line)...) }))
		if command.mage != "" {
			c.add("mage "+command.mage, b.median(func() sample { return b.mage(a, words(command.mage)...) }))
		}
	}

	b.nodewheel(a, "tag", version)
	release := func() sample { return b.nodewheel(a, "build") }
	release()
	c.add("build, of a release", b.median(release))
	return c
}

// mage runs a target on a project.
func (b *bench) mage(a app, args ...string) sample {
	line := []string{cache.DirEnv + "=" + b.cacheDir, "go", "tool", "mage"}
	return b.run(toolbox.Root(), slices.Concat(line, args, []string{"-project=" + a.dir})...)
}
