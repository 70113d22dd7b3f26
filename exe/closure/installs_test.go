package closure_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
)

// useTool puts a command on PATH that runs a script under a Node.
func useTool(t *testing.T, name, node, script string) {
	bin := toolbox.Tree(t, files{name: fmt.Sprintf("#!/bin/sh\nexec '%s' '%s' \"$@\"", node, script)})
	t.Setenv("PATH", strings.TrimPrefix(proc.PathWith(bin), "PATH="))
}

// npm12 returns what puts npm 12 on PATH. It needs a newer Node than the machine may have.
func npm12(t *testing.T) func(*testing.T) {
	modules := toolbox.NodeTool(t, "npm12", "npm@12.2.3")
	host, err := target.Host()
	must(t, err)
	c, err := cache.OpenDefault(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	node, err := nodedist.Source{Version: target.DefaultNode}.Get(t.Context(), c, host)
	must(t, err)
	return func(t *testing.T) { useTool(t, "npm", node.Binary, filepath.Join(modules, "npm/bin/npm-cli.js")) }
}

func reinstall(t *testing.T, dir string) error {
	must(t, os.RemoveAll(filepath.Join(dir, "node_modules")))
	project, err := npm.FindProject(dir)
	must(t, err)
	return project.Install(t.Context(), t.TempDir())
}

// runsAsInstalled holds what the shipped main.js prints to what the installed one does, and returns that.
func runsAsInstalled(t *testing.T, dir string) string {
	got, err := closureOf(t, openCache(t), closure.App{Dir: dir}, linuxX64)
	must(t, err)
	shipped, installed := toolbox.Run(t, unpack(t, got), "node", "main.js"), toolbox.Run(t, dir, "node", "main.js")
	if shipped != installed {
		t.Errorf("the shipped app prints %q, the installed one %q", shipped, installed)
	}
	return strings.TrimSpace(shipped)
}

func TestNPM12(t *testing.T) {
	useNPM12, r := npm12(t), registry.New(t)
	r.OwnURLs = true
	r.Use()
	for _, name := range []string{"declared", "hooked", "plain"} {
		r.Publish(`{"name":"`+name+`","version":"1.0.0"}`, files{"index.js": "module.exports='" + name + "'\n"})
	}
	r.Publish(`{"name":"forgetful","version":"1.0.0","dependencies":{"unpublished":"1"}}`, files{"index.js": "module.exports=require('hooked')"})
	r.Publish(`{"name":"careless","version":"1.0.0"}`, files{"index.js": "module.exports=require('declared')"})
	r.Publish(`{"name":"data-darwin-arm64","version":"1.0.0","os":["darwin"],"cpu":["arm64"]}`, nil)
	dir := tree(t, files{
		"package.json": `{"private":true,"files":["main.js"],"dependencies":{"forgetful":"1","careless":"1","plain":"1"},
			"optionalDependencies":{"data-darwin-arm64":"1"},"packageExtensions":{"careless":{"dependencies":{"declared":"1"}}}}`,
		".npm-extension.mjs": `export const transformManifest = p => p.name == "forgetful" ? {...p, dependencies: {hooked: "1"}} : p`,
		".npmrc":             "omit-lockfile-registry-resolved=false",
		"main.js":            `console.log(require("careless"), require("forgetful"), require("plain"))`,
	})
	t.Run("extensions, a patch and a cross-build", func(t *testing.T) {
		useNPM12(t)
		edit := filepath.Join(t.TempDir(), "edit")
		toolbox.Run(t, dir, "npm", "install", "--no-audit")
		toolbox.Run(t, dir, "npm", "patch", "add", "plain", "--edit-dir", edit)
		must(t, toolbox.WriteFiles(edit, files{"index.js": "module.exports='patched'\n"}))
		toolbox.Run(t, dir, "npm", "patch", "commit", edit, "--no-audit")
		must(t, reinstall(t, dir))
		if out := runsAsInstalled(t, dir); out != "declared hooked patched" {
			t.Errorf("got %q", out)
		}
		got, err := closureOf(t, openCache(t), closure.App{Dir: dir}, macARM64)
		must(t, err)
		if !slices.Contains(listing(got), "node_modules/data-darwin-arm64/package.json") {
			t.Errorf("got %s", listing(got))
		}
	})
	t.Run("an install without the patch", func(t *testing.T) {
		record := filepath.Join(dir, "node_modules/.package-lock.json")
		text, err := os.ReadFile(record)
		must(t, err)
		for _, text := range []string{strings.ReplaceAll(string(text), `"patched"`, `"x"`), "no record"} {
			must(t, os.WriteFile(record, []byte(text), 0o644))
			if _, err := closureOf(t, openCache(t), closure.App{Dir: dir}, linuxX64); err == nil || !strings.Contains(err.Error(), "npm 12") {
				t.Errorf("got %v", err)
			}
		}
		t.Setenv("PATH", toolbox.Tree(t, files{"npm": "#!/bin/sh\necho 11.6.0"}))
		if err := reinstall(t, dir); err == nil || !strings.Contains(err.Error(), "npm 11 would not apply") {
			t.Errorf("got %v", err)
		}
	})
}

func TestYarn4FreshInstalls(t *testing.T) {
	useTool(t, "yarn", "node", toolbox.Node(t, "@yarnpkg/cli-dist/bin/yarn.js"))
	r := registry.New(t)
	r.Use()
	publish := func(name, fields, code string) {
		r.Publish(`{"name":"`+name+`","version":"1.0.0",`+fields+`}`, files{"index.js": "module.exports=" + code})
	}
	for _, version := range []string{"1.0.0", "1.1.0", "1.2.0"} {
		r.Publish(`{"name":"v","version":"`+version+`"}`, files{"index.js": "module.exports='" + version + "'"})
	}
	r.Publish(`{"name":"early","version":"1.0.0-rc.1"}`, nil)
	publish("elsewhere", `"os":["aix"]`, "0")
	publish("plain", `"dependencies":{"v":"^1.0.0"}`, "require('v')")
	publish("both", `"dependencies":{"v":"^1.0.0"},"peerDependencies":{"v":"^1.0.0"}`, "require('v')")
	publish("peer", `"peerDependencies":{"v":"^1.0.0"}`, "require('v')")
	publish("resolved", `"dependencies":{"v":"^1.0.0"}`, "require('v')")
	publish("extended", `"dependencies":{"elsewhere":"1"},"dependenciesMeta":{"elsewhere":{"optional":true}}`, "require('v')")
	dir := tree(t, files{
		"package.json": `{"name":"app","files":["main.js"],"resolutions":{"resolved/v":"1.1.0","plain@npm:0.1.0/v":"1.1.0","v@npm:^1.0.1":"1.1.0"},
			"dependencies":{"v":"1.0.0","plain":"1","both":"1","peer":"1","resolved":"1","extended":"1","early":"*"}}`,
		".yarnrc.yml": "nodeLinker: node-modules\npackageExtensions: {'extended@*': {peerDependencies: {v: '*'}}}", "yarn.lock": "",
		"main.js": `console.log(..."plain both peer resolved extended".split(" ").map(name => require(name)))`,
	})
	toolbox.Run(t, dir, "yarn", "install")
	if out := runsAsInstalled(t, dir); out != "1.2.0 1.0.0 1.0.0 1.1.0 1.0.0" {
		t.Errorf("got %q", out)
	}
}

// The warning comes exactly when the manager has not run the script, and the project has not refused it by name.
func TestSkippedScripts(t *testing.T) {
	tool := func(name, script string) func(*testing.T) {
		script = toolbox.Node(t, script)
		return func(t *testing.T) { useTool(t, name, "node", script) }
	}
	pnpm, yarn, berry := tool("pnpm", "pnpm/bin/pnpm.cjs"), tool("yarn", "yarn/bin/yarn.js"), tool("yarn", "@yarnpkg/cli-dist/bin/yarn.js")
	useNPM12, r := npm12(t), registry.New(t)
	r.Use()
	r.Publish(`{"name":"setup","version":"1.0.0","scripts":{"postinstall":"echo > ran"}}`, nil)
	const linker = "nodeLinker: node-modules\n"
	registry := fmt.Sprintf("registry %q\ndisable-self-update-check true\n", r.URL)
	for _, s := range []struct {
		name, tool string
		use        func(*testing.T)
		field      string
		settings   files
		refused    bool
	}{
		{"ignore-scripts", "npm", func(*testing.T) {}, "", files{".npmrc": "//example.com/:_authToken=${A-}\nignore-scripts = true"}, false},
		{"npm 12", "npm", useNPM12, "", nil, false},
		{"npm 12, allowed", "npm", useNPM12, `,"allowScripts":{"setup@1.0.0":true}`, nil, false},
		{"npm 12, refused", "npm", useNPM12, `,"allowScripts":{"setup":false}`, nil, true},
		{"pnpm", "pnpm", pnpm, "", nil, false},
		{"pnpm, allowed", "pnpm", pnpm, `,"pnpm":{"onlyBuiltDependencies":["setup"]}`, nil, false},
		{"pnpm, refused", "pnpm", pnpm, `,"pnpm":{"ignoredBuiltDependencies":["setup"]}`, nil, true},
		{"yarn 1", "yarn", yarn, "", files{".yarnrc": registry + "ignore-scripts true\n"}, false},
		{"yarn 4", "yarn", berry, "", files{".yarnrc.yml": linker, "yarn.lock": ""}, false},
		{"yarn 4, allowed", "yarn", berry, `,"dependenciesMeta":{"setup":{"built":true}}`, files{".yarnrc.yml": linker, "yarn.lock": ""}, false},
	} {
		t.Run(s.name, func(t *testing.T) {
			s.use(t)
			dir := tree(t, files{"package.json": `{"name":"app","files":[],"dependencies":{"setup":"1.0.0"}` + s.field + `}`})
			must(t, toolbox.WriteFiles(dir, s.settings))
			toolbox.Run(t, dir, s.tool, "install")
			got, err := closureOf(t, openCache(t), closure.App{Dir: dir}, linuxX64)
			must(t, err)
			ran := slices.ContainsFunc(listing(got), func(name string) bool { return strings.HasSuffix(name, "/ran") })
			warned := strings.Contains(strings.Join(got.Notes, ""), "skips the install script of setup@1.0.0")
			if warned != (!ran && !s.refused) || ran != strings.HasSuffix(s.name, "allowed") {
				t.Errorf("ran: %v, warnings: %q", ran, got.Notes)
			}
		})
	}
}
