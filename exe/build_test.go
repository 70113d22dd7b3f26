package exe_test

import (
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/toolbox"
)

func TestBuildCommandAndNodeFlags(t *testing.T) {
	t.Parallel()
	app := apps.App(toolbox.Tree(t, map[string]string{
		"package.json": `{"name": "app"}`,
		"main.js":      "#!/usr/bin/env -S node --expose-gc\r\nconsole.log(typeof gc, globalThis.preloaded, require('./made.json'), process.execArgv[0])",
		"old.js":       "#!/usr/bin/env -S node --flag-that-node-dropped\nconsole.log('runs')",
		"preload.js":   "globalThis.preloaded = 'ours'",
	}))
	app.Build = `node -p 'JSON.stringify(process.version)' > made.json`
	app.NodeFlags = []string{"--stack-size=900", "--require", "./preload.js"}
	app.Commands = append(app.Commands, exe.Command{Name: "old", Entry: "old.js"})
	built, err := apps.Build(t, app, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	work := toolbox.Tree(t, map[string]string{"preload.js": "globalThis.preloaded = 'from the working folder'"})
	toolbox.Run(t, work, "ln", "-s", built[apps.Host()].Path, "old")
	unpack := "NODEWHEEL_UNPACK_DIR=" + t.TempDir()
	for program, want := range map[string]string{built[apps.Host()].Path: "function ours v24.18.1 --stack-size=900\n", "./old": "runs\n"} {
		if got := toolbox.Run(t, work, "env", unpack, program); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	other := target.MacOSX64
	if apps.Host() == other {
		other.Arch = target.ARM64
	}
	outside := toolbox.Tree(t, map[string]string{"foreign": string(fakebin.Program(other))})
	for want, change := range map[string]func(*exe.App){
		"bad option: --no-such-flag":         func(a *exe.App) { a.NodeFlags = []string{"--no-such-flag"} },
		`app.node-flags: "tsx" is not among`: func(a *exe.App) { a.NodeFlags = []string{"--import=tsx"} },
		"the compiler's own words":           func(a *exe.App) { a.Build = "echo \"the compiler's own\" words >&2; exit 3" },
		"absent.js":                          func(a *exe.App) { a.Commands[0].Entry = "absent.js" },
		"list the platforms that have it":    func(a *exe.App) { a.Sidecars = []exe.Sidecar{{Suffix: "-x", From: "absent"}} },
		"foreign is a " + other.String(): func(a *exe.App) {
			from, _ := filepath.Rel(a.Dir, filepath.Join(outside, "foreign"))
			a.Sidecars = []exe.Sidecar{{Suffix: "-x", From: from}}
		},
	} {
		app := apps.App(toolbox.Tree(t, map[string]string{"package.json": `{"name": "app"}`, "main.js": ""}))
		change(&app)
		if _, err := apps.Build(t, app, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
