package exe

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/exe/payload"
	"nodewheel/internal/files"
)

func TestAnEntryThatComparesItsPathKeepsIt(t *testing.T) {
	const helper = "export const isMain = (url) => url === new URL('file://' + process.argv[1]).href"
	for _, c := range []struct {
		entry, other, code string
		want               bool
	}{
		{entry: "if (process.argv[1] === __filename) main()", want: true},
		{entry: "if (fileURLToPath(import.meta.url) == argv.at(1)) main()", want: true},
		{entry: "if (import.meta.url === `file://${process.argv[1]}`) main()", want: true},
		{entry: "if (process.argv[1]?.endsWith('.js')) main()", want: true},
		{entry: "if (basename(process.argv[1]) === 'cli.js') main()", want: true},
		{entry: "const [, script, ...args] = process.argv\n", want: true},
		{entry: "const script = process.argv[1]", want: true},
		{entry: "read(path.dirname(process.argv[1]))", want: true},
		{entry: "if (process.argv.includes(__filename)) main()", want: true},
		{entry: strings.Repeat("argv;", 100) + "if (process.argv[1] === __filename) main()", want: true},
		{entry: "if (isMain(import.meta.url)) main()", other: "lib/util.js", code: helper, want: true},
		{entry: "import is from 'is-main'; is(import.meta)", other: "node_modules/is-main/index.js", code: helper, want: true},

		{entry: "const args = process.argv; if (args[1] === __filename) main()", want: true},
		{entry: `import{argv as r}from"node:process";r[1]===o(import.meta.url)&&n()`, want: true},
		{entry: "const { argv: a } = process", want: true},
		{entry: "import { argv } from 'process'; run(1, argv, 2)", want: true},
		{entry: "const { argv = [] } = process; run(argv)", want: true},
		{entry: "run(process['argv'])", want: true},
		{entry: "eval('run(process.argv)')", want: true},
		{entry: "run(process.argv[index], process.argv.slice(2))", want: true},
		{entry: "run(process.argv.slice(2 - 1))", want: true},
		{entry: "run(process.argv.at(-1))", want: true},
		{entry: "run(require('process').argv)", want: true},
		{entry: "cli.parse(process.argv)", want: true},
		{entry: "console.log(run(basename(process.argv[1])))", want: true},
		{entry: "\\ /argv", want: true},
		{entry: "require('parser')", other: "node_modules/parser/index.js", code: "name = process.argv[1]", want: true},
		{entry: "require('./lib/util')", other: "lib/util", code: "#!/usr/bin/env node\nname = process.argv[1]", want: true},

		{entry: "if (require.main === module) main(process.argv.slice(2)) // not process.argv[1]"},
		{entry: "if (realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) main()"},
		{entry: "console.log(`Usage: ${basename(process.argv[1])}`)"},
		{entry: "import { argv } from 'process'; if (argv.length > 2 && !argv.includes('--help')) run(argv[2], argv.at(3))"},
		{entry: "const argv = parse(process.argv.slice(2)); run(argv, argv.name, process.argv0)"},
		{entry: "const { program } = require('commander'); program.parse(process.argv)"},
		{entry: "import yargs from 'yargs/yargs'; const options = yargs(hideBin(process.argv)).help().argv"},
		{entry: "require('yargs')", other: "node_modules/yargs/index.js", code: "name = process.argv[1]"},
		{entry: "main()", other: "lib/types.d.ts", code: "export function run(a: string, argv: string[])"},
	} {
		sources := map[string]string{"cli.js": c.entry}
		app, dir := &closure.Closure{}, t.TempDir()
		if c.other != "" {
			sources[c.other] = c.code
			app.Packages = []closure.Package{{Name: filepath.Base(filepath.Dir(c.other)), Path: filepath.Dir(c.other)}}
		}
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			file := closure.File{Path: name, Source: filepath.Join(dir, name)}
			if err := files.Write(file.Source, strings.NewReader(sources[name]), os.ModePerm); err != nil {
				t.Fatal(err)
			}
			app.Files = append(app.Files, file)
		}
		if got, err := newArgvScan().needsRealPath(app, &app.Files[0]); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v", c.entry, got, err)
		}
	}
}

func TestCommandsThatCannotBeToldApartAreNoted(t *testing.T) {
	notes := noteSharedEntries([]payload.Command{
		{Name: "a", Path: "app/cli.js"}, {Name: "b", Path: "app/cli.js"}, {Name: "c", Path: "app/other.js"},
		{Name: "d", Path: "app/cli.js", ArgvLink: "bin/d"},
	})
	if len(notes) != 1 || !strings.Contains(notes[0], "the commands a and b") {
		t.Errorf("got %q", notes)
	}
}
