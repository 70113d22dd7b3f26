package closure_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/internal/git"
	"nodewheel/internal/testkit/toolbox"
)

func TestUntrackedFiles(t *testing.T) {
	app := files{
		"package.json": `{"bin":{"a":"dist/a.js"}}`, ".gitignore": "dist\n*.gen\n", "dist/a.js": "", "kept.js": "",
		"notes.txt": "", "new/a.txt": "", "new/b.gen": "", "new/.env": "",
	}
	tracked := []string{"package.json", ".gitignore", "kept.js"}
	with := func(release bool, exclude ...string) closure.App {
		return closure.App{Include: []string{"**/*.gen"}, Exclude: exclude, Fresh: release}
	}
	const list = "\n    new/a.txt\n    notes.txt"
	outside := files{"repo/package.json": `{"dependencies":{"a":"file:../a"}}`, "repo/node_modules/a": "-> ../../a", "a/package.json": "{}"}
	runScenarios(t, []scenario{
		{
			name:    "a development build lists them",
			files:   app,
			git:     true,
			tracked: tracked,
			app:     with(false),
			has:     []string{"notes.txt"},
			notes:   []string{"a release will not:" + list},
		},
		{name: "a release stops", files: app, git: true, tracked: tracked, app: with(true), fails: []string{"no such file:" + list + "\n  If"}},
		{
			name:    "ignored and excluded files are in order",
			files:   app,
			git:     true,
			tracked: tracked,
			app:     with(true, "**/*.txt"),
			has:     []string{"new/b.gen", "dist/a.js"},
			quiet:   true,
			notes:   []string{".env"},
		},
		{
			name:  "an unbuilt command is package.json's",
			files: files{"package.json": `{"bin":{"a":"dist/a.js"}}`},
			app:   closure.App{Entries: []string{"dist/a.js"}},
			fails: []string{`"bin" in package.json: dist/a.js is not in`},
		},
		{name: "outside git nothing is known", files: files{"package.json": "{}"}, app: closure.App{Fresh: true}, quiet: true},
	})
	dir := tree(t, outside)
	toolbox.Run(t, filepath.Join(dir, "repo"), "git", "init", "-q")
	_, err := closureOf(t, openCache(t), closure.App{Dir: filepath.Join(dir, "repo"), Fresh: true}, linuxX64)
	if err == nil || !strings.Contains(err.Error(), "outside the git repository") {
		t.Errorf("a release with a folder beside its repository: %v", err)
	}
}

func TestListSources(t *testing.T) {
	dir, err := filepath.EvalSymlinks(tree(t, files{
		"package.json": `{"workspaces":["p/*"]}`, ".gitignore": "node_modules\ndist/\nbuild/\ngen\n*.json.local\n*.log\n.env\nlocal.js\ncommon",
		"p/app/package.json": `{"name":"app","bin":"dist/a.js","devDependencies":{"dev":"*"},
			"dependencies":{"lib":"workspace:*","unbuilt":"^1","v":"file:../../vendor/v","registry":"1"}}`,
		"p/app/dist/a.js": `require("../local.js"), require("sibling"), require("dev")`, "p/app/dist/x.log": "", "p/app/dist/.env": "",
		"p/app/local.js": "", "p/app/gen/a": "", "p/app/stray.json.local": "", "p/app/node_modules/registry/dist/a": "",
		"p/app/dist/node_modules/traced/i.js": "", "node_modules/.prisma/i.js": "", "node_modules/.cache/a": "",
		"p/app/assets": "-> ../../common", "common/logo": "",
		"p/lib/package.json": `{"name":"lib","files":["dist/*.js","dist/*.wasm","*.md"]}`, "p/lib/dist/i.js": "", "p/lib/gen/unlisted": "",
		"p/unbuilt/package.json": `{"name":"unbuilt","main":"dist/i","files":["build/**/*.js","absent","!gen"]}`,
		"p/sibling/package.json": `{"name":"sibling","files":["dist"]}`, "p/sibling/dist/i.js": "",
		"p/dev/package.json": `{"name":"dev","files":["dist"]}`, "p/dev/dist/i.js": "",
		"vendor/v/package.json": `{"main":"dist/i.js"}`, "vendor/v/dist/i.js": "",
	}))
	must(t, err)
	toolbox.Run(t, dir, "git", "init", "-q")
	all, err := closure.ListSources(t.Context(), closure.App{Dir: filepath.Join(dir, "p/app"), Include: []string{"gen/**", "later/**"}})
	must(t, err)
	standings, err := git.Standings(t.Context(), all.Files)
	must(t, err)
	var got []string
	for _, f := range standings[git.IsIgnored] {
		got = append(got, f.Path[len(dir)+1:])
	}
	for label, paths := range map[string][]string{" included": all.Included, " unmade": all.Unmade, " unmatched": all.Unmatched, " generated": all.Generated} {
		for _, path := range paths {
			got = append(got, path[len(dir)+1:]+label)
		}
	}
	slices.Sort(got)
	want := []string{
		"common/logo", "node_modules/.prisma generated", "p/app/dist/a.js", "p/app/dist/node_modules/traced/i.js",
		"p/app/gen/a", "p/app/gen/a included", "p/app/local.js", "p/lib/dist/*.wasm unmatched", "p/lib/dist/i.js", "p/sibling/dist/i.js",
		"p/unbuilt/build unmade", "p/unbuilt/build/**/*.js unmatched", "p/unbuilt/dist/i unmade", "vendor/v/dist/i.js",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// Node takes a built-in module before any package, and an absolute path names no package, not even one without a name.
func TestListSourcesFollowsOnlyPackageNames(t *testing.T) {
	dir, err := filepath.EvalSymlinks(tree(t, files{
		"package.json": `{"workspaces":["p/*"]}`, "notes.txt": "",
		"p/app/package.json": `{"name":"app","bin":"a.js"}`, "p/app/a.js": `require("util"), require("/etc/app/settings.json")`,
		"p/util/package.json": `{"name":"util","main":"dist/i.js"}`,
	}))
	must(t, err)
	got, err := closure.ListSources(t.Context(), closure.App{Dir: filepath.Join(dir, "p/app")})
	must(t, err)
	want := []string{filepath.Join(dir, "p/app/a.js"), filepath.Join(dir, "p/app/package.json")}
	if !slices.Equal(got.Files, want) {
		t.Errorf("got  %q\nwant %q", got.Files, want)
	}
}
