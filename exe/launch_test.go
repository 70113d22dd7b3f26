package exe_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe"
	"nodewheel/internal/files"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

func TestCommandsSeeTheirNames(t *testing.T) {
	t.Parallel()
	const script = "console.log(require('path').basename(process.argv[1]), require.main === module && !process.env.NODEWHEEL_COMMAND)"
	app := apps.App(toolbox.Tree(t, map[string]string{
		"package.json":                  `{"name": "app", "bin": {"app": "main.js", "alias": "main.js"}, "dependencies": {"cow": "1"}}`,
		"node_modules/cow/package.json": `{"bin": {"think": "cli.js"}}`,
		"main.js":                       script, "node_modules/cow/cli.js": script,
	}))
	app.Commands = append(app.Commands, exe.Command{Name: "alias", Entry: "main.js"}, exe.Command{Name: "think", Entry: "node_modules/cow/cli.js"})
	built, err := apps.Build(t, app, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	work, unpack := t.TempDir(), "NODEWHEEL_UNPACK_DIR="+t.TempDir()
	for command, want := range map[string]string{"app": "app", "alias": "alias", "think": "think"} {
		toolbox.Run(t, work, "ln", "-s", built[apps.Host()].Path, command)
		if got := toolbox.Run(t, work, "env", unpack, "./"+command); got != want+" true\n" {
			t.Errorf("%s: got %q", command, got)
		}
	}
	// An emulator may put the executable's path in the place of argv[0].
	if got := toolbox.Run(t, work, "env", unpack, "NODEWHEEL_COMMAND=think", "./app"); got != "think true\n" {
		t.Errorf("got %q", got)
	}
}

func TestASavedLinkStartsAVersionThatNeedsItsRealPath(t *testing.T) {
	t.Parallel()
	dir := toolbox.Tree(t, map[string]string{"package.json": `{"name": "app"}`, "main.js": "console.log(process.argv[1])"})
	app := apps.App(dir)
	command := []string{"env", "NODEWHEEL_UNPACK_DIR=" + t.TempDir(), build(t, app).Path}
	entry := toolbox.Run(t, dir, command...)
	tree, isReal := strings.CutSuffix(entry, "/app/main.js\n")
	link := filepath.Join(tree, "bin", app.Commands[0].Name)
	if got := toolbox.Run(t, dir, filepath.Join(tree, "node/bin/node"), link); !isReal || got != link+"\n" {
		t.Errorf("the app starts as %q, and through the link says %q", entry, got)
	}
}

func writePrograms(t *testing.T, dir string, programs map[string]string) {
	t.Helper()
	for name, text := range programs {
		if err := files.Write(filepath.Join(dir, name), strings.NewReader(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func build(t *testing.T, app exe.App) exe.Executable {
	t.Helper()
	built, err := apps.Build(t, app, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return built[apps.Host()]
}

// runsALine is an app that runs its argument in a shell.
const runsALine = "require('child_process').execSync(process.argv[2], { stdio: 'inherit' })"

// shim is a version manager's, set to the system's Node. It searches PATH without its own folder. With FRONT set it
// also puts the folder that it finds first on PATH, as nodenv does.
const shim = `#!/bin/sh
export ROUNDS=x$ROUNDS; [ ${#ROUNDS} -lt 9 ] || exit 1
all=:$PATH
found=$(PATH=${all%%:$SHIMS:*}:${all#*:$SHIMS:}; PATH=${PATH#:}; command -v node)
PATH=${FRONT:+${found%/*}:}$PATH exec "$found" "$@"`

func TestWhatTheAppStarts(t *testing.T) {
	t.Parallel()
	const show = "#!/usr/bin/env node\nconsole.log(process.version, ...process.execArgv, process.env.SET ?? '')"
	dir := toolbox.Tree(t, map[string]string{
		"package.json":                  `{"name": "app", "dependencies": {"npm": "1"}}`,
		"node_modules/npm/package.json": `{"name": "npm", "bin": {"npm": "bin/npm-cli.js", "npx": "bin/npx-cli.js"}}`,
		"main.js":                       runsALine,
		"first.mjs":                     "process.env.IMPORTED = 'yes'",
	})
	writePrograms(t, dir, map[string]string{
		"plain.js":                        show,
		"flags.js":                        strings.Replace(show, "node", "-S SET=1 node --no-warnings --expose-gc", 1),
		"fixed.js":                        "#!/usr/bin/node\n",
		"garbled.js":                      "#!/usr/bin/env node --no-warnings\n",
		"env.js":                          "#!/usr/bin/env node\nconsole.log(process.env[process.argv[2]])",
		"node_modules/npm/bin/npm-cli.js": show,
		"node_modules/npm/bin/npx-cli.js": show,
	})
	app := apps.App(dir)
	app.Env = map[string]string{"APP": "{app}", "OURS": "default", "THEIRS": "default", "EMPTY": "default"}
	app.NodeFlags = []string{"--import", "./first.mjs"}
	built := build(t, app)
	if len(built.Notes) != 2 || !strings.Contains(built.Notes[0], "the #! line of fixed.js") ||
		!strings.Contains(built.Notes[1], "cannot start garbled.js") {
		t.Errorf("notes: %q", built.Notes)
	}

	users := t.TempDir()
	writePrograms(t, users, map[string]string{
		"node": "#!/bin/sh\necho users", "script.js": show,
		"shims/node": shim,
		// As npm does for a script that runs another, this Node starts itself again with other arguments.
		"nests/node": "#!/bin/sh\ncase $2 in outer) exec node npm inner ;; inner) exec \"$APP/plain.js\" ;; esac",
	})
	for _, tool := range []string{"env", "cp", "ln", "head"} {
		toolbox.Run(t, users, "ln", "-s", toolbox.System(t, tool))
	}
	unpack, version := "NODEWHEEL_UNPACK_DIR="+filepath.Join(t.TempDir(), "100%#"), "v"+app.Node.Version
	for line, want := range map[string]string{
		`"$APP/plain.js"`:                       version,
		`cd "$APP/node_modules"; ../plain.js`:   version,
		`node "$APP/plain"`:                     version,
		`ln -s "$APP/plain.js" link; ./link`:    version,
		`"$APP/flags.js"`:                       version + " --no-warnings --expose-gc 1",
		"npm":                                   version,
		"npx":                                   version,
		`echo "$OURS,$THEIRS,$EMPTY,$IMPORTED"`: "default,set,,yes",

		"node":                        "users",
		`./script.js "$APP/plain.js"`: "users",
		`"$APP/../../../../../../../../..$PWD/script.js"`:                  "users",
		`node -r "$APP/plain.js" script.js`:                                "users",
		`node -e 1 "$APP/plain.js"`:                                        "users",
		`cp "$APP/plain.js" copy; ./copy; head -1 copy`:                    "users\n#!/usr/bin/env node",
		`export SHIMS=$PWD/shims; PATH=${PATH%%:*}:$SHIMS:${PATH#*:} node`: "users",
		`PATH=${PATH%%:*}:${PATH##*:} ./script.js`:                         version,

		`export SHIMS=$PWD/shims; FRONT=1 PATH=${PATH%%:*}:$SHIMS:${PATH#*:} node`: "users",
		`PATH=${PATH%%:*}:$PWD/nests:${PATH#*:} node npm outer`:                    version,

		// The switch is a shell script, and hands on every variable all the same.
		`env "a_@b:c=it's \$(so)" "$APP/env.js" a_@b:c`: "it's $(so)",
		`env node=mine "$APP/env.js" node`:              "mine",
	} {
		got := toolbox.Run(t, users, "env", unpack, "PATH="+users, "THEIRS=set", "EMPTY=", built.Path, line)
		if strings.TrimSpace(got) != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestOneAppStartsAnother(t *testing.T) {
	t.Parallel()
	version := func(number string, env map[string]string) string {
		dir := toolbox.Tree(t, map[string]string{"package.json": `{"name": "app"}`, "main.js": runsALine})
		writePrograms(t, dir, map[string]string{"own.js": "#!/usr/bin/env node\nconsole.log(require('path').relative(__dirname, process.execPath))"})
		app := apps.App(dir)
		app.Version, app.Env = number, env
		return build(t, app).Path
	}
	old := version("1", map[string]string{"VERSION": "{version}", "OLD": "{app}", "KEPT": "old"})
	next := version("2", map[string]string{"VERSION": "{version}", "KEPT": "new"})
	shims := t.TempDir()
	writePrograms(t, shims, map[string]string{"node": shim})
	env := []string{"env", "NODEWHEEL_UNPACK_DIR=" + t.TempDir(), "NEXT=" + next, "SHIMS=" + shims}
	for _, c := range []struct{ user, line, want string }{
		{"A=1", `"$NEXT" 'echo "$VERSION,$OLD,$KEPT"'`, "2,,new"},
		{"KEPT=old", `"$NEXT" 'echo "$VERSION,$KEPT"'`, "2,old"},
		{"A=1", `KEPT=changed "$NEXT" 'echo "$VERSION,$KEPT"'`, "2,changed"},
		{"A=1", `"$NEXT" '[ "$NODEWHEEL_EXECUTABLE" -ef "$NEXT" ] && echo next'`, "next"},
		{"A=1", `"$NEXT" "$OLD/own.js"`, "../node/bin/node"},
		{"A=1", `export WAS="$PATH"; "$NODEWHEEL_EXECUTABLE" '[ "$PATH" = "$WAS" ] && echo same'`, "same"},
		{"PATH=" + shims + ":/usr/bin:/bin", `"$NEXT" 'node -p 1'`, "1"},
	} {
		if got := toolbox.Run(t, ".", slices.Concat(env, []string{c.user, old, c.line})...); got != c.want+"\n" {
			t.Errorf("%s: got %q, want %q", c.line, got, c.want)
		}
	}
}
