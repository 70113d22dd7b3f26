package closure_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/internal/testkit/toolbox"
)

var packSeeds = flag.Uint64("pack-seeds", 2, "how many workspaces of random packages to hold to npm pack")

// agreeWithNPM has one npm process list all packages of a workspace, and holds each one's closure to that.
func agreeWithNPM(t *testing.T, all files) {
	all["package.json"] = `{"private":true,"workspaces":["p/*"]}`
	dir, c := tree(t, all), openCache(t)
	type packed struct {
		Name  string
		Files []struct{ Path string }
	}
	out := []byte(toolbox.Run(t, dir, "npm", "pack", "--dry-run", "--json", "--workspaces", "--offline", "--loglevel=silent"))
	var packages []packed
	if byName := map[string]packed{}; json.Unmarshal(out, &byName) == nil { // npm 12
		for _, p := range byName {
			packages = append(packages, p)
		}
	} else {
		must(t, json.Unmarshal(out, &packages))
	}
	if len(packages) == 0 {
		t.Fatalf("npm packed nothing: %s", out)
	}
	for _, p := range packages {
		home := "p/" + p.Name + "/"
		var want []string
		for _, f := range p.Files {
			if path.Base(f.Path) != ".npmignore" { // A "!*" makes npm pack that, too.
				want = append(want, home+f.Path)
			}
		}
		slices.Sort(want)
		got, err := closureOf(t, c, closure.App{Dir: filepath.Join(dir, home)}, linuxX64)
		must(t, err)
		if !slices.Equal(listing(got), want) {
			t.Errorf("%s\n ships %s\n npm   %s", all[home+"package.json"], listing(got), want)
			for name, text := range all {
				if path.Base(name) == ".npmignore" && (strings.HasPrefix(name, home) || strings.Count(name, "/") < 2) {
					t.Logf("%s: %q", name, text)
				}
			}
		}
	}
}

func TestFilesAgreesWithNPM(t *testing.T) {
	all := files{}
	for i, list := range []string{
		`"*.js"`, `"lib/*"`, `"lib/*.js"`, `"/lib/"`, `"**/*.json"`, `"LIB"`, `"lib", "!**/*.test.*"`, `"lib", "!lib/deep"`, `"lib/deep/c.js"`,
		`"lib/**/*.{js,json}"`, `"lib/**/*.+(js|json)"`, `"lib/!(*.test).js"`, `"*"`, `"deep"`, `"lib/**"`, `"./a.js"`, `"{a.js,lib/deep/c.js}"`,
	} {
		all[fmt.Sprint("p/p", i, "/package.json")] = fmt.Sprintf(`{"name":"p%d","version":"1.0.0","files":[%s]}`, i, list)
		for name := range strings.FieldsSeq("a.js b.json readme.txt CHANGELOG.md lib/b.js lib/b.test.js lib/.hidden lib/deep/c.js lib/deep/d.json") {
			all[fmt.Sprint("p/p", i, "/", name)] = ""
		}
	}
	agreeWithNPM(t, all)
}

type dice struct{ *rand.Rand }

func (d dice) pick(words string) string {
	all := strings.Fields(words)
	return all[d.IntN(len(all))]
}

const (
	randomFolders = "lib test Docs a .cache"
	randomFiles   = "a.js b.js a.test.js c.CSV .hidden README.md n1 n2 x#y é.txt"
	randomGlobs   = "* * ** ** *.js *.csv *.{js,md} {lib,a} {lib/a.js,test} ?.js [ab].js [!a]* .* docs TEST +(a|b).js !(a).js n{1..2} n[[:digit:]] a* [a"
)

func (d dice) ignoreFile() string {
	var lines []string
	for range 1 + d.IntN(4) {
		var parts []string
		for range d.IntN(3) * d.IntN(2) {
			parts = append(parts, d.pick(randomFolders+" * **"))
		}
		parts = append(parts, d.pick([]string{randomFolders, randomFiles, randomGlobs}[d.IntN(3)]))
		line := d.pick("- - - - ! ! #") + d.pick("- - - - / ./") + strings.Join(parts, "/") + d.pick("- - - - /")
		lines = append(lines, strings.ReplaceAll(line, "-", ""))
	}
	return strings.Join(lines, []string{"\n", "\r\n", " \n\n"}[d.IntN(3)])
}

func (d dice) fill(all files, dir string, depth int) {
	for range 1 + d.IntN(4) {
		all[dir+d.pick(randomFiles)] = ""
	}
	if d.IntN(depth+2) < 2 {
		all[dir+".npmignore"] = d.ignoreFile()
	}
	for range d.IntN(max(1, 4-depth)) {
		d.fill(all, dir+d.pick(randomFolders)+"/", depth+1)
	}
}

func TestNPMIgnoreAgreesWithNPM(t *testing.T) {
	for seed := range *packSeeds {
		d, all := dice{rand.New(rand.NewPCG(seed, 0))}, files{}
		if seed%2 == 1 {
			all[".npmignore"], all["p/.npmignore"] = d.ignoreFile(), d.ignoreFile()
		}
		for i := range 40 {
			home := fmt.Sprintf("p/p%d/", i)
			d.fill(all, home, 0)
			field := d.pick(`"x":0 "x":0 "main":"lib/a.js" "bin":"a.js" "files":["lib","a"] "files":["lib/a.js","/test"]`)
			all[home+"package.json"] = fmt.Sprintf(`{"name":"p%d","version":"1.0.0",%s}`, i, field)
		}
		agreeWithNPM(t, all)
	}
}

func TestNPMIgnoreAndTheConfig(t *testing.T) {
	with := func(code string, more files) files {
		all := files{
			"package.json":   `{"bin":{"a":"a.js"}}`,
			"a.js":           code,
			".npmignore":     "\ufeffprivate\r\n*.csv",
			"private/k.json": "",
			"private/b.js":   "",
			"x.csv":          "",
		}
		for name, text := range more {
			all[name] = text
		}
		return all
	}
	const bare = "a.js package.json"
	runScenarios(t, []scenario{
		{name: "what git ignores too is no question", files: with("", files{".gitignore": "private"}), git: true, want: ".gitignore " + bare},
		{name: "include outranks it", files: with("", nil), app: closure.App{Include: []string{"private/*.json"}}, want: bare + " private/k.json"},
		{name: "so does an entry, for itself", files: with("", nil), app: closure.App{Entries: []string{"private/b.js"}}, want: bare + " private/b.js"},
		{
			name:  "an import is a question",
			files: with(`require("./private/k.json")`, nil),
			fails: []string{"a.js imports private/k.json, which .npmignore leaves out"},
		},
		{
			name:  "a link does not bring it back",
			files: with("", files{"l": "-> x.csv", "d": "-> private"}),
			want:  bare,
			notes: []string{"the link l does not ship"},
		},
		{name: "in either Unicode form", files: with("", files{".npmignore": "\u00e9\nprivate\n*.csv", "e\u0301/a": ""}), want: bare},
		{name: "a workspace member's", files: files{
			"package.json": `{"dependencies":{"m":"file:m"}}`, "node_modules/m": "-> ../m", "m/package.json": "{}", "m/.npmignore": "a", "m/a": "", "a": "",
		}, want: "a m/package.json node_modules/m->../m package.json"},
	})
}
