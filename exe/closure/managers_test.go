package closure_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nodewheel/exe/closure"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
)

func publishAll(r *registry.Registry) {
	var family []string
	for _, p := range target.Default() {
		suffix, fields := p.NpmOS+"-"+p.Arch, fmt.Sprintf(`"version":"1.0.0","os":[%q],"cpu":[%q]`, p.NpmOS, p.Arch)
		r.Publish(`{"name":"@n/lib-`+suffix+`",`+fields+`}`, files{"index.js": "module.exports='" + suffix + "'"})
		r.Publish(`{"name":"@n/`+suffix+`",`+fields+`,"optionalDependencies":{"@n/lib-`+suffix+`":"1.0.0"}}`,
			files{"index.js": "module.exports=require('@n/lib-" + suffix + "')", "tool": program(p)})
		family = append(family, `"@n/`+suffix+`":"^1.0.0"`)
	}
	r.Publish(`{"name":"native","version":"1.0.0","optionalDependencies":{`+strings.Join(family, ",")+`}}`,
		files{"index.js": "module.exports=p=>require('@n/'+p)"})
	for _, version := range []string{"1.0.0", "2.0.0"} {
		r.Publish(`{"name":"twice","version":"`+version+`"}`, files{"index.js": "module.exports='" + version + "'"})
	}
	r.Publish(`{"name":"added","version":"1.0.0"}`, nil)
	r.Publish(`{"name":"dev","version":"1.0.0"}`, files{"index.js": ""})
	r.Publish(`{"name":"undeclared","version":"1.0.0"}`, files{"index.js": "module.exports='hoisted'"})
	r.Publish(`{"name":"loader","version":"1.0.0","bin":{"load":"cli.js"},"peerDependencies":{"absent":"1"},
		"peerDependenciesMeta":{"absent":{"optional":true}}}`,
		files{"index.js": "module.exports=name=>require(name)", "cli.js": "#!/usr/bin/env node\n"})
	r.Publish(`{"name":"bundler","version":"1.0.0","dependencies":{"twice":"1.0.0"},"bundleDependencies":["twice"]}`, files{
		"index.js":                        "module.exports=require('twice')",
		"node_modules/twice/package.json": `{"name":"twice","version":"1.0.0"}`,
		"node_modules/twice/index.js":     "module.exports='bundled'",
	})
}

func workspace(sibling string) files {
	return files{
		"package.json": `{"name":"root","private":true,"workspaces":["packages/*"],"devDependencies":{"dev":"1.0.0"}}`,
		".gitignore":   "node_modules\ndist\n",
		"packages/app/package.json": `{"name":"app","version":"1.0.0","bin":"main.js","devDependencies":{"dev":"1.0.0"},"dependencies":{"lib":"` + sibling +
			`","native":"1.0.0","twice":"2.0.0","old":"npm:twice@1.0.0","loader":"1.0.0","bundler":"1.0.0","local":"file:../../vendor/local"}}`,
		"packages/app/main.js": `console.log(require('native')(process.argv[2]), require('twice'), require('old'), require('lib'),
			require('loader')('local'), require('loader')('undeclared'), require('bundler'))`,
		"packages/lib/package.json": `{"name":"lib","version":"1.0.0","main":"dist/i.js","files":["dist"],
			"dependencies":{"app":"` + sibling + `","twice":"1.0.0","undeclared":"1.0.0"}}`,
		"packages/lib/dist/i.js":       "module.exports='lib'+require('twice')",
		"packages/lib/source.ts":       "",
		"packages/unused/package.json": `{"name":"unused","version":"1.0.0"}`,
		"vendor/local/package.json":    `{"name":"local","version":"1.0.0"}`,
		"vendor/local/index.js":        "module.exports='local'",
		"vendor/local/.env":            "TOKEN=1",
	}
}

// Each manager locks a workspace, we do its frozen install, and Node runs each platform's closure.
func TestManagers(t *testing.T) {
	pnpm, yarn, berry := toolbox.Node(t, "pnpm/bin/pnpm.cjs"), toolbox.Node(t, "yarn/bin/yarn.js"), toolbox.Node(t, "@yarnpkg/cli-dist/bin/yarn.js")
	r := registry.New(t)
	publishAll(r)
	r.Use()
	c := openCache(t)
	host, err := target.Host()
	must(t, err)
	const extension = "\npackageExtensions: {'loader@*': {dependencies: {added: 1.0.0}}}"
	for _, m := range []struct {
		name, script, sibling string
		lock                  []string
		settings              files
	}{
		{"npm", "", "1.0.0", []string{"npm", "install", "--package-lock-only", "--no-audit"}, nil},
		{"pnpm", pnpm, "workspace:*", []string{"pnpm", "install", "--lockfile-only"}, files{"pnpm-workspace.yaml": "packages: [packages/*]" + extension}},
		{
			"pnpm hoisted",
			pnpm,
			"workspace:*",
			[]string{"pnpm", "install", "--lockfile-only"},
			files{"pnpm-workspace.yaml": "packages: [packages/*]\nnodeLinker: hoisted"},
		},
		{"yarn 1", yarn, "1.0.0", []string{"yarn", "install"}, files{".yarnrc": fmt.Sprintf("registry %q\ndisable-self-update-check true\n", r.URL)}},
		{
			"yarn 4",
			berry,
			"workspace:*",
			[]string{"yarn", "install", "--mode=update-lockfile"},
			files{".yarnrc.yml": "nodeLinker: node-modules" + extension, "yarn.lock": ""},
		},
	} {
		t.Run(m.name, func(t *testing.T) {
			if m.script != "" {
				useTool(t, m.lock[0], "node", m.script)
			}
			root := filepath.Join(t.TempDir(), "my äpp")
			must(t, toolbox.WriteFiles(root, workspace(m.sibling)))
			must(t, toolbox.WriteFiles(root, m.settings))
			toolbox.Run(t, root, m.lock...)
			must(t, os.RemoveAll(filepath.Join(root, "node_modules")))
			app := closure.App{Dir: filepath.Join(root, "packages/app"), Entries: []string{"main.js"}}
			project, err := npm.FindProject(app.Dir)
			must(t, err)
			must(t, project.Install(t.Context(), t.TempDir()))

			bundled := toolbox.Run(t, app.Dir, "node", "-p", "require('bundler')") // Yarn 4 replaces the bundle.
			for _, p := range []target.Platform{linuxX64, macARM64} {
				got, err := closureOf(t, c, app, p)
				must(t, err)
				suffix := p.NpmOS + "-" + p.Arch
				unpacked := unpack(t, got)
				want := suffix + " 2.0.0 1.0.0 lib1.0.0 local hoisted " + bundled
				if out := toolbox.Run(t, unpacked, "node", filepath.Join(got.AppDir, "main.js"), suffix); out != want {
					t.Errorf("%s: got %q, want %q", p, out, want)
				}
				names := listing(got)
				for _, name := range names {
					foreign := strings.Contains(name, "@n/") && !strings.Contains(name, suffix)
					isInName := func(word string) bool { return strings.Contains(name, word) }
					if foreign || slices.ContainsFunc([]string{"/dev", "unused", ".env", "source.ts"}, isInName) {
						t.Errorf("%s ships %s", p, name)
					}
				}
				if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "/.bin/load->") }) {
					t.Errorf("%s lacks the command: %s", p, names)
				}
			}

			// A machine of another kind would not have installed this one's packages.
			here, err := closureOf(t, c, app, host)
			must(t, err)
			for _, p := range here.Packages {
				if strings.HasPrefix(p.Name, "@n/") {
					must(t, os.RemoveAll(filepath.Join(root, p.Path)))
				}
			}
			elsewhere, err := closureOf(t, c, app, host)
			must(t, err)
			if diff := cmp.Diff(here, elsewhere, cmpopts.IgnoreFields(closure.File{}, "Source")); diff != "" {
				t.Errorf("the closure depends on the machine: %s", diff)
			}
			extended := slices.ContainsFunc(here.Packages, func(p closure.Package) bool { return p.Name == "added" })
			if extended != strings.Contains(fmt.Sprint(m.settings), extension) {
				t.Errorf("the package extension ships: %v", extended)
			}

			installed, err := filepath.EvalSymlinks(strings.TrimSpace(toolbox.Run(t, app.Dir, "node", "-p", "require.resolve('loader/package.json')")))
			must(t, err)
			must(t, os.Remove(installed)) // pnpm's is a hard link into its store.
			must(t, os.WriteFile(installed, []byte(`{"name":"loader","version":"1.0.1"}`), 0o644))
			const stale = "loader@1.0.1 is installed, but the lock file says 1.0.0"
			if _, err := closureOf(t, c, app, linuxX64); err == nil || !strings.Contains(err.Error(), stale) {
				t.Errorf("a changed tree gave %v", err)
			}
		})
	}
}
