package exe

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/closure"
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

		{entry: "if (require.main === module) main(process.argv.slice(2))"},
		{entry: "if (realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) main()"},
		{entry: "console.log(`Usage: ${basename(process.argv[1])}`)"},
		{entry: "const [first, second] = process.argv.slice(2), [, , third] = process.argv"},
		{entry: "import 'parser'; createRequire(import.meta.url)", other: "node_modules/parser/index.js", code: "name = argv[1]"},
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
		if got, err := needsRealPath(app, &app.Files[0]); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v", c.entry, got, err)
		}
	}
}
