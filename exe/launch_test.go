package exe_test

import (
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe"
	"nodewheel/internal/files"
	"nodewheel/testdata/toolbox"
	"nodewheel/testdata/toolbox/apps"
)

func TestCommandsSeeTheirNames(t *testing.T) {
	t.Parallel()
	const script = "console.log(require('path').basename(process.argv[1]), require.main === module)"
	app := apps.App(toolbox.Tree(t, map[string]string{
		"package.json":                  `{"name": "app", "bin": {"app": "main.js", "alias": "main.js"}, "dependencies": {"cow": "1"}}`,
		"node_modules/cow/package.json": `{"bin": {"think": "cli.js"}}`,
		"main.js":                       script, "node_modules/cow/cli.js": script,
	}))
	app.Commands = append(app.Commands, exe.Command{Name: "alias", Entry: "main.js"}, exe.Command{Name: "think", Entry: "node_modules/cow/cli.js"})
	built, err := apps.Build(app, t.TempDir())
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
}

func TestWhatTheAppStarts(t *testing.T) {
	t.Parallel()
	const show = "console.log(process.version, ...process.execArgv, process.env.SET ?? '')"
	scripts := map[string]string{
		"plain.js":                        "#!/usr/bin/env node\n" + show,
		"crlf.js":                         "#!/usr/bin/node\r\n" + show,
		"flags.js":                        "#!/usr/bin/env -S SET=1 node --no-warnings --expose-gc\n" + show,
		"large.js":                        "#!/usr/bin/env node\n/*" + strings.Repeat("filler ", 5<<20) + "*/" + show,
		"templates/hook.js":               "#!/usr/bin/env node\n" + show,
		"node_modules/npm/bin/npm-cli.js": "#!/usr/bin/env node\n" + show,
		"node_modules/npm/bin/npx-cli.js": "#!/usr/bin/env node\n" + show,
	}
	dir := toolbox.Tree(t, map[string]string{
		"package.json":                  `{"name": "app", "dependencies": {"npm": "1"}}`,
		"node_modules/npm/package.json": `{"name": "npm", "bin": {"npm": "bin/npm-cli.js", "npx": "bin/npx-cli.js"}}`,
		"main.js":                       "require('child_process').execSync(process.argv[2], { stdio: 'inherit' })",
		"first.mjs":                     "process.env.IMPORTED = 'yes'",
	})
	for name, text := range scripts {
		if err := files.Write(filepath.Join(dir, name), strings.NewReader(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	app := apps.App(dir)
	app.Env = map[string]string{"APP": "{app}", "OURS": "default", "THEIRS": "default", "EMPTY": "default"}
	app.NodeFlags = []string{"--import", "./first.mjs"}
	built, err := apps.Build(app, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}

	users := t.TempDir()
	if err := files.Write(filepath.Join(users, "node"), strings.NewReader("#!/bin/sh\necho users"), 0o755); err != nil {
		t.Fatal(err)
	}
	toolbox.Run(t, users, "ln", "-s", toolbox.System(t, "env"))
	unpack, version := "NODEWHEEL_UNPACK_DIR="+filepath.Join(t.TempDir(), "100%#"), "v"+app.Node.Version
	for line, want := range map[string]string{
		`"$APP/plain.js"`:                       version,
		`PATH=/nowhere "$APP/plain.js"`:         version,
		`"$APP/crlf.js"`:                        version,
		`"$APP/flags.js"`:                       version + " --no-warnings --expose-gc 1",
		`"$APP/large.js"`:                       version,
		"npm":                                   version,
		"npx":                                   version,
		`"$APP/templates/hook.js"`:              "users",
		"node":                                  "users",
		`echo "$OURS,$THEIRS,$EMPTY,$IMPORTED"`: "default,set,,yes",
	} {
		got := toolbox.Run(t, users, "env", unpack, "PATH="+users, "THEIRS=set", "EMPTY=", built[apps.Host()].Path, line)
		if strings.TrimSpace(got) != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
