package wheel_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/proc"
	"nodewheel/testdata/fakeexe"
	"nodewheel/testdata/toolbox"
	"nodewheel/wheel"
)

// probe builds a program that prints the last part of argv[0], and its arguments.
func probe(t *testing.T) []byte {
	dir := toolbox.Tree(t, map[string]string{"go.mod": "module probe\n", "main.go": `package main
import ("os"; "path"; "strings")
func main() { os.Stdout.WriteString(path.Base(os.Args[0]) + ":" + strings.Join(os.Args[1:], "|")) }`})
	must(proc.Command{Args: []string{"go", "build", "-ldflags=-s -w"}, Dir: dir, Env: []string{"CGO_ENABLED=0"}}.Output(t.Context()))
	return must(os.ReadFile(dir + "/probe"))
}

func TestInstallers(t *testing.T) {
	e := pack(t, fakeexe.Exe{Platform: host, Program: probe(t)})
	sidecar := put(t, e.Path+"-helper", []byte("#!/bin/sh\necho helped"))
	if err := os.Chmod(sidecar, 0o644); err != nil { // as after a trip through CI's artifacts
		t.Fatal(err)
	}
	sdk := sdkProject(t, "sdk", "readme = 'README.md'\ndependencies = ['acme-runtime-bin==0.0.0.dev0']", map[string]string{
		"README.md": "# SDK", "config.yml": "default",
		"src/sdk/__init__.py": `import subprocess, acme_runtime as r
for args in [*r.resolve_bundled_launch_args(), r.bundled_default_config_path().read_text()], f"{r.bundled_runtime_path()}-helper":
    subprocess.run(args, check=True)`,
	})
	set := must(wheel.Load(wheel.Runtime{
		ExeName: "acme", Commands: []string{"renamed", "second"}, DefaultConfig: sdk + "/config.yml", License: "MIT",
		Sidecars: map[target.Platform][]string{host: {"-helper"}},
	}, []wheel.SDK{{Project: sdk}}))
	wheels := filepath.Join(t.TempDir(), "dist é")
	runtime, built := must(set.BuildRuntime(t.Context(), release, e, wheels)), must(set.BuildSDKs(t.Context(), release, wheels))
	editable := must(sync(t, set, []wheel.Executable{e}, filepath.Join(t.TempDir(), "dist exe é")))
	// It requires the runtime as the SDK's sources do.
	unreleased := must(set.BuildSDKs(t.Context(), wheel.Release{Version: "0.0.0.dev0"}, t.TempDir()))[0].Path

	t.Run("twine", func(t *testing.T) {
		t.Parallel()
		toolbox.Run(t, wheels, toolbox.Python(t, "twine"), "check", "--strict", runtime.Path, built[0].Path)
	})
	installers := map[string][]string{
		"pip": {toolbox.Python(t, "pip"), "--python=venv/bin/python", "install", "--no-index"},
		"uv":  {toolbox.Python(t, "uv"), "pip", "install", "--python=venv/bin/python", "--no-index", "--no-cache", "--offline"},
	}
	for name, installer := range installers {
		for kind, args := range map[string][]string{"wheels": {"--find-links", wheels, "sdk"}, "editable": {"-e", editable, unreleased}} {
			t.Run(name+" "+kind, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				toolbox.Run(t, dir, toolbox.Python(t, "python"), "-m", "venv", "--without-pip", "venv")
				toolbox.Run(t, dir, slices.Concat(installer, args)...)
				got := toolbox.Run(t, dir, dir+"/venv/bin/python", "-c", "import sdk") +
					toolbox.Run(t, dir, dir+"/venv/bin/renamed", "a b", "") + toolbox.Run(t, dir, dir+"/venv/bin/second", "--help")
				if exe := filepath.Base(e.Path); got != exe+":defaulthelped\n"+exe+":a b|second:--help" {
					t.Errorf("got %q", got)
				}
			})
		}
	}
}
