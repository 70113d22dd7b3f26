package exe_test

import (
	"strings"
	"testing"

	"nodewheel/exe"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/fakeexe"
	"nodewheel/internal/testkit/toolbox"
)

func TestSidecarsFollowTheLibc(t *testing.T) {
	t.Parallel()
	app, out := apps.App(toolbox.Tree(t, map[string]string{
		"package.json": `{"name": "app", "files": ["main.js"]}`, "main.js": "", "tool": string(fakeexe.Node(target.LinuxX64)),
		"linux-glibc.txt": "1", "linux-musl.txt": "2", "darwin.txt": "3",
	})), t.TempDir()
	app.Sidecars = []exe.Sidecar{{Suffix: ".txt", From: "{os}-{libc}.txt"}}
	if _, err := apps.Build(t, app, out, target.LinuxX64, target.LinuxX64Musl, target.MacOSX64); err != nil {
		t.Fatal(err)
	}
	if got := toolbox.Run(t, out, "cat", "app-linux-x64.txt", "app-linux-x64-musl.txt", "app-macos-x64.txt"); got != "123" {
		t.Errorf("got %q", got)
	}
	for want, sidecar := range map[string]exe.Sidecar{
		"is a linux-x64 (glibc) program":             {Suffix: "-tool", From: "tool"},
		"both have a file named app-linux-x64-musl;": {Suffix: "-musl", From: "darwin.txt"},
	} {
		app.Sidecars = []exe.Sidecar{sidecar}
		_, err := apps.Build(t, app, t.TempDir(), target.LinuxX64, target.LinuxX64Musl)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSidecarsAreFilesOrFolders(t *testing.T) {
	t.Parallel()
	windows := target.WindowsX64
	app, out := apps.App(toolbox.Tree(t, map[string]string{
		"package.json": `{"name": "app", "files": ["main.js"], "dependencies": {"dep": "1.0.0"}}`, "main.js": "",
		"node_modules/dep/package.json": `{"name": "dep", "version": "1.0.0"}`, "node_modules/dep/words/en/a.txt": "",
		"data/win32/deep/b.txt": "", "data/win32/.DS_Store": "", "data/linux/c.txt": "", "notes.txt": "",
		"tools/rg.exe": string(fakebin.Program(windows)),
	})), t.TempDir()
	app.Sidecars = []exe.Sidecar{
		{Suffix: "-data", From: "data/{os}/"}, {Suffix: "-words", From: "node_modules/dep/words/"},
		{Suffix: "-rg", From: "tools/rg"}, {Suffix: "-notes", From: "notes.txt"},
	}
	if _, err := apps.Build(t, app, out, windows); err != nil {
		t.Fatal(err)
	}
	got := strings.Fields(toolbox.Run(t, out, "sh", "-c", "find * -type f | LC_ALL=C sort"))
	want := "app-win-x64-data/deep/b.txt app-win-x64-notes app-win-x64-rg.exe app-win-x64-words/en/a.txt app-win-x64.exe"
	if strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}

	app.Sidecars = []exe.Sidecar{{Suffix: "-data", From: "data/{os}"}}
	if _, err := apps.Build(t, app, t.TempDir(), windows); err == nil || !strings.Contains(err.Error(), "end a folder's path with /") {
		t.Errorf("got %v", err)
	}
}
