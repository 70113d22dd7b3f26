package stub_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe"
	"nodewheel/exe/payload"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func find(t *testing.T, path string) error {
	data, err := os.ReadFile(path)
	must(t, err)
	r, err := payload.Find(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	return r.Verify()
}

func TestExecutables(t *testing.T) {
	app := apps.App(toolbox.Tree(t, map[string]string{
		"package.json": `{"name": "app"}`,
		"main.js":      `console.log("first")`,
		"second.js":    `console.log("second", process.argv.slice(2))`,
	}))
	app.Commands = append(app.Commands, exe.Command{Name: "second", Entry: "second.js"})
	dir := t.TempDir()
	built, err := apps.Build(t, app, dir, apps.Host(), target.WindowsX64)
	must(t, err)
	program := built[apps.Host()].Path
	t.Setenv("NODEWHEEL_UNPACK_DIR", t.TempDir())
	want := func(t *testing.T, want string, args ...string) {
		t.Helper()
		if got := toolbox.Run(t, dir, args...); got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}

	t.Run("strip loses nothing", func(t *testing.T) {
		toolbox.Run(t, dir, toolbox.System(t, "strip"), "-o", "stripped", program)
		must(t, find(t, filepath.Join(dir, "stripped")))
		want(t, "first\n", "./stripped")
	})

	t.Run("Authenticode loses nothing", func(t *testing.T) {
		must(t, find(t, toolbox.Authenticode(t, built[target.WindowsX64].Path)))
	})

	t.Run("one that is cut short says so, though its files are unpacked", func(t *testing.T) {
		want(t, "first\n", program)
		whole, err := os.ReadFile(program)
		must(t, err)
		payloadAt := bytes.Index(whole, []byte("\x89NW\x00nodewheel"))
		cut := filepath.Join(dir, "cut")
		for _, size := range []int{len(whole) - 8, len(whole) - 1<<16, len(whole) / 2, payloadAt + 20, payloadAt} {
			must(t, os.WriteFile(cut, whole[:size], 0o755))
			out, err := exec.Command(cut).CombinedOutput()
			if err == nil || !strings.HasPrefix(string(out), "cut: the executable is damaged") {
				t.Errorf("cut to %d of %d bytes: got %v and %.300q", size, len(whole), err, out)
			}
		}
	})

	alias, err := stub.Alias(t.Context(), apps.Host(), "second", "../"+filepath.Base(program))
	must(t, err)
	must(t, os.Mkdir(filepath.Join(dir, "bin"), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "bin", "second"), alias, 0o755))
	must(t, os.Symlink("bin/second", filepath.Join(dir, "renamed")))

	t.Run("an alias starts its command under any name, and without /proc", func(t *testing.T) {
		want(t, "second [ 'a b', '' ]\n", "./renamed", "a b", "")
		if err := find(t, filepath.Join(dir, "renamed")); !errors.Is(err, payload.ErrNotFound) {
			t.Errorf("an alias has a payload: %v", err)
		}
		hide := []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", `mount -t tmpfs none /proc; "$@"`, "sh"}
		if exec.Command(hide[0], append(hide[1:], "true")...).Run() != nil {
			toolbox.Unavailable(t, "no mount namespace can be made")
		}
		want(t, "second []\n", append(hide, "./renamed")...)
	})

	t.Run("an alias starts its command where argv[0] is lost", func(t *testing.T) {
		// A script loses it, as an emulator does.
		must(t, os.WriteFile(filepath.Join(dir, "emulator"), []byte("#!/bin/sh\nexec '"+program+"'"), 0o755))
		emulated, err := stub.Alias(t.Context(), apps.Host(), "second", "emulator")
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, "emulated"), emulated, 0o755))
		want(t, "second []\n", "./emulated")
	})

	t.Run("an alias names the executable that it misses", func(t *testing.T) {
		must(t, os.Remove(program))
		out, err := exec.Command(filepath.Join(dir, "renamed")).CombinedOutput()
		if err == nil || !strings.HasPrefix(string(out), "second: cannot start "+program) {
			t.Errorf("got %v and %q", err, out)
		}
	})
}
