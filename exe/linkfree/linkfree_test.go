package linkfree_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/exe/linkfree"
	"nodewheel/internal/files"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

// A tree holds files by path. The text "-> x" makes a link to the path x of the tree.
type tree map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// install writes a tree, and returns its folder and a closure of all of it.
func install(t testing.TB, all tree, app string) (string, *closure.Closure) {
	dir, c := t.TempDir(), &closure.Closure{AppDir: app}
	for name, text := range all {
		f := closure.File{Path: name}
		if to, isLink := strings.CutPrefix(text, "-> "); isLink {
			f.Link, _ = filepath.Rel(filepath.Dir(name), to)
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), fs.ModePerm))
			must(t, os.Symlink(f.Link, filepath.Join(dir, name)))
		} else {
			f.Source, f.Size = filepath.Join(dir, name), int64(len(text))
			must(t, toolbox.WriteFiles(dir, tree{name: text}))
		}
		c.Files = append(c.Files, f)
		if filepath.Base(name) == "package.json" {
			c.Packages = append(c.Packages, closure.Package{Path: filepath.Dir(name)})
		}
	}
	slices.SortFunc(c.Files, func(a, b closure.File) int { return strings.Compare(a.Path, b.Path) })
	return dir, c
}

// unpack writes a layout into a new folder.
func unpack(t testing.TB, l *linkfree.Layout) string {
	dir := t.TempDir()
	for _, f := range l.Files {
		if f.Source == "" {
			must(t, toolbox.WriteFiles(dir, tree{f.Path: f.Text}))
		} else {
			must(t, files.Copy(f.Source, filepath.Join(dir, f.Path), 0o644))
		}
	}
	return dir
}

func TestAppsSayWhatTheySaidWithLinks(t *testing.T) {
	const store = "node_modules/.pnpm/"
	// a and b share x@1, while the app has x@2. No tree of plain folders can hold that.
	diamond := func(x tree, use string) tree {
		all := tree{
			"main.js":        `require("x"); import("a").then(() => import("b"))`,
			"node_modules/x": "-> " + store + "x@2/node_modules/x", store + "x@2/node_modules/x/index.js": "",
		}
		for _, name := range []string{"a", "b"} {
			cell := store + name + "/node_modules/"
			all["node_modules/"+name], all[cell+"x"], all[cell+name+"/index.js"] = "-> "+cell+name, "-> "+store+"x@1/node_modules/x", use
		}
		for name, text := range x {
			all[store+"x@1/node_modules/x/"+name] = text
		}
		return all
	}
	workspace := func(main string, lib tree) tree {
		all := tree{"app/main.js": main, "app/node_modules/lib": "-> lib", "shared.txt": "shared", "lib/package.json": "{}"}
		for name, text := range lib {
			all["lib/"+name] = text
		}
		return all
	}
	const show = `const show = (file) => console.log(require("fs").readFileSync(file, "utf8"));`
	for name, c := range map[string]struct {
		tree tree
		want string
	}{
		"names are imported from CommonJS": {diamond(tree{"index.js": `let n = 0; exports.next = () => ++n`},
			`import { next } from "x"; console.log(next())`), "1 2"},
		"a default export and live bindings": {diamond(tree{
			"package.json": `{"type": "module", "exports": {"./sub": "./a%23b c.js"}}`,
			"a#b c.js":     `export let n = 0; const next = () => ++n; export { next as default }`,
		}, `import next, { n } from "x/sub"; next(); console.log(n)`), "1 2"},
		"no default export is made up": {diamond(tree{"index.js": `/*` + "\nexport default 1 */ export const only = 1"},
			`import * as x from "x"; console.log(Object.keys(x).join())`), "only only"},
		"a script is started as the main one": {diamond(tree{"run.js": `console.log(require.main === module)`},
			`require("child_process").execFileSync(process.execPath, [require.resolve("x/run.js")], { stdio: "inherit" })`), "true true"},
		"generated code beside a package": {tree{
			"main.js": `require("c")`, "node_modules/c": "-> " + store + "c/node_modules/c",
			store + "c/node_modules/c/index.js": `require("." + "gen/client")`, store + "c/node_modules/c/lib.js": `console.log("lib")`,
			store + "c/node_modules/.gen/client.js": `require("c/lib")`,
		}, "lib"},
		"names that differ in case": {tree{
			"main.js": `require("Up"); require("a")`, "node_modules/Up/index.js": `console.log("Up")`,
			"node_modules/a": "-> " + store + "a/node_modules/a", store + "a/node_modules/a/index.js": `require("up")`,
			store + "a/node_modules/up": "-> " + store + "up/node_modules/up", store + "up/node_modules/up/index.js": `console.log("up")`,
		}, "Up up"},
		"a workspace's script is read as text": {workspace(show+`show(require.resolve("lib"))`, tree{"index.js": "text"}), "text"},
		"a workspace reads above itself": {workspace(`require("lib")`,
			tree{"index.js": show + `show(require("path").join(__dirname, "..", "shared.txt"))`}), "shared"},
		"a workspace is imported by path too": {workspace(`console.log(require("lib") === require("../lib"))`, tree{"index.js": ""}), "true"},
		"a workspace that stays holds a site": {workspace(show+`show(require.resolve("lib/package.json").replace("package.json", "site.js"))`,
			tree{"site.js": "'../up'"}), "'../up'"},
		"a workspace in TypeScript": {workspace(`import("lib").then((lib) => console.log(lib.default, lib.n))`, tree{
			"package.json": `{"type": "module", "exports": "./index.ts"}`, "index.ts": "export const n: number = 1\nexport default 2",
		}), "2 1"},
		"a dependency is served from the app's node_modules": {tree{
			"app/main.js":        show + `require("x"); require("lib"); show(__dirname + "/node_modules/" + "x/index.js")`,
			"app/node_modules/x": "-> " + store + "x/node_modules/x", store + "x/node_modules/x/index.js": "console.log(0+1)",
			"app/node_modules/lib": "-> lib", "lib/package.json": "{}", "lib/index.js": `require("x"); "".includes("node_modules/x/")`,
			"lib/node_modules/x": "-> " + store + "x/node_modules/x",
		}, "1 console.log(0+1)"},
		"a workspace serves a dependency that the app has too": {tree{
			"app/main.js":        `require("lib")`,
			"app/node_modules/x": "-> " + store + "x/node_modules/x", store + "x/node_modules/x/site.js": "text",
			"app/node_modules/lib": "-> lib", "lib/package.json": "{}", "lib/index.js": show + `show(__dirname + "/node_modules/x/site.js")`,
			"lib/node_modules/x": "-> " + store + "x/node_modules/x",
		}, "text"},
		"a workspace is found by a computed path": {workspace(show+`require("lib"); show(require("path").dirname(__dirname) + ["/li", "b/data.txt"].join(""))`,
			tree{"index.js": "", "data.txt": "data"}), "data"},
		"TypeScript that does not ship stops nothing": {workspace(`if (process.env.NEVER) import("lib/src/a.ts"); console.log("runs")`,
			tree{"package.json": `{"exports": {"./src/*": "./src/*"}}`}), "runs"},
		"a linked folder is imported": {tree{
			"main.js": `console.log(require("./lib/shared/a") === require("./shared/a"))`, "lib/shared": "-> shared", "shared/a.js": "",
		}, "true"},
		"a linked folder is served": {tree{
			"main.js": show + `show(__dirname + "/public/vendor/a.js")`, "public/vendor": "-> node_modules/v", "node_modules/v/a.js": "text",
		}, "text"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := "."
			if c.tree["app/main.js"] != "" {
				app = "app"
			}
			before, installed := install(t, c.tree, app)
			l, err := linkfree.Of(installed, linkfree.Options{Node: "../node.exe", Windows: true})
			must(t, err)
			for _, dir := range []string{before, unpack(t, l)} {
				if got := strings.Fields(toolbox.Run(t, dir, apps.Node(t, apps.Host()).Binary, app+"/main.js")); strings.Join(got, " ") != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			}
		})
	}
}

func TestWhatWindowsCannotHoldIsRefused(t *testing.T) {
	for want, all := range map[string]tree{
		`"a/b:c" is a name that Windows cannot hold: it holds ":"`: {"a/b:c/d": ""},
		"ends in a dot":              {"notes./a": ""},
		`"lib/Aux.min.js" is a name`: {"lib/Aux.min.js": "", "lib/auxiliary.js": "", "lib/com10": ""},
		"not valid Unicode":          {"caf\xe9": ""},
		"lib differs from Lib only":  {"Lib/a": "", "lib/b": ""},
		"lib/index.js reads lib/node_modules/x by its path": {
			"main.js": `require("x")`, "node_modules/x": "-> x", "x/package.json": "{}", "x/index.js": "", "node_modules/lib": "-> lib",
			"lib/package.json": "{}", "lib/index.js": `serve(__dirname + "/node_modules/x/index.js")`, "lib/node_modules/x": "-> x",
		},
		"leads round in a circle":        {"a/file": "", "a/up": "-> a"},
		`list the file in the "exports"`: {"main.js": `import "lib/a.ts"`, "node_modules/lib": "-> lib", "lib/a.ts": ""},
	} {
		_, c := install(t, all, ".")
		l, err := linkfree.Of(c, linkfree.Options{Node: "../node.exe", Windows: true})
		if err == nil {
			err = l.CheckNames()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestShimsRunTheShippedNode(t *testing.T) {
	_, c := install(t, tree{
		"node_modules/.bin/tool": "-> node_modules/t/$a b.js", "node.exe": "#!/bin/sh\necho $MODE \"$@\"",
		"node_modules/t/$a b.js": "#!/usr/bin/env -S MODE=on node --no-warnings\r\n",
	}, ".")
	l, err := linkfree.Of(c, linkfree.Options{Node: "node.exe", Windows: true})
	must(t, err)
	dir := unpack(t, l)
	must(t, os.Chmod(filepath.Join(dir, "node.exe"), 0o755))
	if got := toolbox.Run(t, dir, "node_modules/.bin/tool", "x"); got != "on --no-warnings node_modules/.bin/../t/$a b.js x\n" {
		t.Errorf("the sh shim gave %q", got)
	}
	const want = "& \"$PSScriptRoot/../../node.exe\" --no-warnings \"$PSScriptRoot/../t/`$a b.js\" $args"
	if shim, _ := os.ReadFile(filepath.Join(dir, "node_modules/.bin/tool.ps1")); !strings.Contains(string(shim), want) {
		t.Errorf("the PowerShell shim is\n%s", shim)
	}
}
