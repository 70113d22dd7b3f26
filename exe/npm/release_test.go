package npm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe/npm"
	"nodewheel/internal/testkit/toolbox"
)

func TestAReleaseDoesNotDependOnTheBuilder(t *testing.T) {
	const needs = `{"dependencies": {"a": "1"}`
	const berry = "__metadata:\n  version: 8\n"
	for name, c := range map[string]struct {
		committed, later files // later ones are the builder's; home/ is theirs
		env, app         string
		want             string // the end of the install's command, or a part of the refusal after "!"
	}{
		"omit is overridden":            {env: "npm_config_omit=optional", want: "--no-fund --include=optional --include=peer"},
		"the commit may omit":           {committed: files{".npmrc": "omit[]=optional\r\nomit[]=dev"}, want: "--no-fund --include=peer"},
		"registries stay the builder's": {later: files{".npmrc": "registry=http://127.0.0.1:1/", "home/.npmrc": "bin-links=true"}, want: "=peer"},
		"a variable is emptied":         {env: "NPM_CONFIG_BIN_LINKS=false", want: "=peer"},
		"the user's file":               {later: files{"home/.npmrc": "\ufeffinstall-links=true\r\n"}, want: "!install-links is set by $DIR/home/.npmrc"},
		"the global file": {
			later: files{"home/.npmrc": "prefix=~/npm", "home/npm/etc/npmrc": "os=aix"},
			want:  "!os is set by $DIR/home/npm/etc/npmrc",
		},
		"an untracked file":            {later: files{".npmrc": "install-strategy=nested"}, want: "!install-strategy is set by $DIR/.npmrc"},
		"npm run repeats the commit's": {committed: files{".npmrc": "install-strategy=shallow"}, env: "npm_config_install_strategy=shallow", want: "=peer"},
		"another manager's setting":    {later: files{"home/.npmrc": "shamefully-hoist=true"}, want: "=peer"},
		"no script of ours is skipped": {
			committed: files{"package.json": needs + `, "scripts": {"prepare": "husky"}}`}, env: "npm_config_ignore_scripts=true", want: "=peer",
		},
		"our own script is skipped": {
			committed: files{"package.json": needs + `, "scripts": {"postinstall": "x", "prebuild": "x", "build": "x", "pretest": "x", "test": "x"}}`},
			env:       "npm_config_ignore_scripts=true", want: "!settings:\n  \"postinstall\" in $DIR/package.json\n  \"prebuild\" in $DIR/package.json\n",
		},
		"scripts are turned on": {
			committed: files{".npmrc": "ignore-scripts"},
			env:       "npm_config_ignore_scripts=false",
			want:      "!that the project has turned off",
		},
		"pnpm's store": {committed: files{"package-lock.json": "", "pnpm-lock.yaml": "x"}, want: "--config.side-effects-cache=false"},
		"pnpm's own file": {
			committed: files{"package-lock.json": "", "pnpm-lock.yaml": "x"}, later: files{"home/.config/pnpm/config.yaml": "nodeLinker: hoisted"},
			want: "!node-linker is set by $DIR/home/.config/pnpm/config.yaml",
		},
		"Yarn 1": {
			committed: files{"package-lock.json": "", "yarn.lock": "#"}, later: files{"home/.yarnrc": "--install.ignore-optional true\n"},
			want: "!ignore-optional is set by $DIR/home/.yarnrc",
		},
		"Yarn 2": {
			committed: files{"package-lock.json": "", "yarn.lock": berry, ".yarnrc.yml": "nodeLinker: node-modules"},
			env:       "YARN_NM_HOISTING_LIMITS=workspaces", want: "!nmHoistingLimits is set by the variable",
		},
		"two lock files":         {committed: files{"yarn.lock": "#"}, want: "!\n  $DIR/yarn.lock\n  $DIR/package-lock.json\n"},
		"one of them is Bun's":   {committed: files{"bun.lock": "{}"}, want: "!\n  $DIR/package-lock.json\n  $DIR/bun.lock\n"},
		"both are npm's":         {committed: files{"npm-shrinkwrap.json": "{}"}, want: "=peer"},
		"packageManager chooses": {committed: files{"yarn.lock": "#", "package.json": needs + `, "packageManager": "npm@11.0.0"}`}, want: "=peer"},
		"a member has its own too": {
			committed: files{"package.json": `{"workspaces": ["app"]}`, "app/package.json": needs + "}", "app/package-lock.json": "{}"},
			app:       "app", want: "!\n  $DIR/package-lock.json\n  $DIR/app/package-lock.json\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := toolbox.Tree(t, files{"package.json": needs + "}", "package-lock.json": "{}"})
			must(t, toolbox.WriteFiles(dir, c.committed))
			toolbox.Run(t, dir, "sh", "-ec", "find . -type f -empty -delete; git init -q; git add .; git commit -qm first")
			must(t, toolbox.WriteFiles(dir, c.later))
			t.Setenv("PATH", filepath.Dir(toolbox.Node(t, ".bin/pnpm"))+":"+os.Getenv("PATH"))
			t.Setenv("HOME", filepath.Join(dir, "home"))
			t.Setenv("XDG_CONFIG_HOME", "")
			if name, value, isSet := strings.Cut(c.env, "="); isSet {
				t.Setenv(name, value)
			}
			project, err := npm.FindProject(filepath.Join(dir, c.app))
			must(t, err)
			project, err = project.ForRelease(t.Context(), true)
			if refusal, refuses := strings.CutPrefix(c.want, "!"); refuses {
				if want := strings.ReplaceAll(refusal, "$DIR", dir); err == nil || !strings.Contains(err.Error()+"\n", want) {
					t.Fatalf("got %v, want %q", err, want)
				}
				return
			}
			must(t, err)
			command, err := project.FreshInstall()
			must(t, err)
			if got := strings.Join(command, " "); !strings.HasSuffix(got, c.want) {
				t.Errorf("got %q", got)
			}
		})
	}
}
