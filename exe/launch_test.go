package exe_test

import (
	"testing"

	"nodewheel/exe"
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
	for command, want := range map[string]string{"app": "main.js", "alias": "alias", "think": "think"} {
		toolbox.Run(t, work, "ln", "-s", built[apps.Host()].Path, command)
		if got := toolbox.Run(t, work, "env", unpack, "./"+command); got != want+" true\n" {
			t.Errorf("%s: got %q", command, got)
		}
	}
}
