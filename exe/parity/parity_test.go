// Package parity_test holds an executable, as a process, to plain Node. It runs on every host.
package parity_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/exe/launcher"
	"nodewheel/exe/target"
	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/internal/testkit/wine"
)

// A runner runs a program in a folder, with more NAME=value pairs in its environment, and returns its output.
type runner func(dir string, env []string, args ...string) string

func TestOnThisMachine(t *testing.T) {
	compare(t, apps.Host(), func(path string) string { return path }, func(dir string, env []string, args ...string) string {
		out, err := proc.Command{Args: args, Dir: dir, Env: env}.Output(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return out
	})
}

// compare drives the app on plain Node and as an executable. spell gives a path as the platform's programs see it.
func compare(t *testing.T, p target.Platform, spell func(string) string, run runner) {
	testdata := filepath.Join(toolbox.Root(), "exe", "parity", "testdata")
	out := filepath.Join(t.TempDir(), "a é (b)")
	if err := os.Mkdir(out, 0o755); err != nil {
		t.Fatal(err)
	}
	built, err := apps.Build(t, apps.App(filepath.Join(testdata, "app")), out, p)
	if err != nil {
		t.Fatal(err)
	}
	env := []string{launcher.UnpackDirEnv + "=" + spell(t.TempDir())}
	want := []string{`ipc: 42`, `"detached is alive"`, `["three",0,null]`, `standard input: true`, `"é=😀 true\n"`, `"no console\n"`, `Node: "42\n"`}
	if p.OS == target.Windows {
		env = append(env, "INTERRUPT="+spell(wine.Build(t, "./internal/testkit/interrupt")))
		want = append(want, `status: [0,7,305419896]`, `Ctrl-C: ["5","c000013a"]`)
	}
	node := apps.Node(t, p).Binary
	drive := func(command ...string) string {
		return run(t.TempDir(), env, append([]string{node, spell(filepath.Join(testdata, "drive.js"))}, command...)...)
	}
	plain := drive(spell(node), spell(filepath.Join(testdata, "app", "main.js")))
	for _, line := range want {
		if !strings.Contains(plain, line) {
			t.Errorf("plain Node did not show %s:\n%s", line, plain)
		}
	}
	if diff := cmp.Diff(plain, drive(spell(built[p].Path))); diff != "" {
		t.Errorf("- plain Node, + the executable:\n%s", diff)
	}
}
