package wheel_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/fakeexe"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel"
)

// probe is an executable whose launcher prints the command that it was called as, its arguments,
// and the text of the sidecars that it finds beside its own file.
func probe(t *testing.T, p target.Platform) wheel.Executable {
	dir := toolbox.Tree(t, map[string]string{"go.mod": "module probe\ngo 1.21\n", "main.go": `package main
import ("os"; "path/filepath"; "strconv"; "strings"; "time")
func main() {
	if len(os.Args) == 3 && os.Args[1] == "exit" { status, _ := strconv.Atoi(os.Args[2]); os.Exit(status) }
	if len(os.Args) == 3 && os.Args[1] == "hold" { f, _ := os.Create(os.Args[2]); time.Sleep(time.Minute); f.Close() }
	if len(os.Args) == 2 && os.Args[1] == "write3" { write3(); return }
	self, _ := os.Executable()
	self, _ = filepath.EvalSymlinks(self)
	helper, _ := os.ReadFile(strings.TrimSuffix(self, ".exe") + "-helper")
	data, _ := os.ReadFile(strings.TrimSuffix(self, ".exe") + "-data/deep/a.txt")
	command := "first"
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "second" || os.Getenv("NODEWHEEL_COMMAND") == "second" { command = "second" }
	os.Stdout.WriteString(command + ":" + strings.Join(os.Args[1:], "|") + ":" + strings.TrimPrefix(string(helper), "#!/bin/echo ") + string(data) + "\n")
}`, "other.go": "//go:build !windows\npackage main\nfunc write3() {}", "three_windows.go": `package main
import ("encoding/binary"; "os"; "syscall"; "unsafe")
// The C runtime's table of descriptors is a count, a flag for each, and then their handles.
func write3() {
	var info struct { _ [66]byte; size uint16; table *byte; _ [3]uintptr }
	syscall.GetStartupInfo((*syscall.StartupInfo)(unsafe.Pointer(&info)))
	table := unsafe.Slice(info.table, info.size)
	handles := table[4+binary.LittleEndian.Uint32(table):]
	os.NewFile(uintptr(binary.LittleEndian.Uint64(handles[3*8:])), "").WriteString("written")
}`})
	env := []string{"CGO_ENABLED=0", "GOOS=" + p.GOOS, "GOARCH=" + p.GOARCH}
	must(proc.Command{Args: []string{"go", "build", "-ldflags=-s -w", "-o", "probe"}, Dir: dir, Env: env}.Output(t.Context()))
	e := pack(t, fakeexe.Exe{Platform: p, Program: must(os.ReadFile(dir + "/probe"))})
	put(t, p.SidecarName(e.Path, "-data/deep/a.txt"), []byte("data"))
	helper := put(t, p.SidecarName(e.Path, "-helper"), []byte("#!/bin/echo helper"))
	if err := os.Chmod(helper, 0o644); err != nil { // as after a trip through CI's artifacts
		t.Fatal(err)
	}
	return e
}

// A shape is a kind of project, each of which has its own layout. Users install the package "acme".
type shape struct {
	name, sidecar string
	hasSDK        bool
}

var shapes = []shape{{"file sidecar", "helper", false}, {"folder sidecar", "data", false}, {"SDK", "helper", true}}

// load returns a project with the commands "renamed" and "second".
func (s shape) load(t *testing.T, p target.Platform) *wheel.Set {
	var sdks []wheel.SDK
	if s.hasSDK {
		sdks = append(sdks, wheel.SDK{Project: sdkProject(t, "acme", "dependencies = ['acme-runtime-bin==0.0.0.dev0']", nil)})
	}
	return must(wheel.Load(wheel.Runtime{
		ExeName: "acme", Commands: []string{"renamed", "second"}, License: "MIT",
		DefaultConfig: put(t, t.TempDir()+"/config.yml", []byte("default")),
		Sidecars:      map[target.Platform][]string{p: {"-" + s.sidecar}},
	}, sdks))
}

func (s shape) build(t *testing.T, e wheel.Executable) (dir string) {
	set, dir := s.load(t, e.Platform), filepath.Join(t.TempDir(), "dist é")
	must(set.BuildRuntime(t.Context(), release, e, dir))
	must(set.BuildSDKs(t.Context(), release, dir))
	return dir
}

const useLocator = `import os, subprocess, acme_runtime as r
subprocess.run([*r.resolve_bundled_launch_args(), r.bundled_default_config_path().read_text()], check=True)
subprocess.run(r.resolve_bundled_launch_args(command="second"), check=True)
assert r.resolve_bundled_launch_args(command="renamed") == (str(r.bundled_runtime_path()),)`

func (s shape) want(t *testing.T, what, got string, lines ...string) {
	t.Helper()
	if want := strings.Join(lines, ":"+s.sidecar+"\n") + ":" + s.sidecar + "\n"; got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (s shape) tryCommands(t *testing.T, bin string) {
	t.Helper()
	s.want(t, "commands", toolbox.Run(t, "/", bin+"/renamed", "a b", "")+toolbox.Run(t, "/", bin+"/second", "--help"), "first:a b|", "second:--help")
	for _, command := range []string{"/renamed", "/second"} {
		if isScript := bytes.HasPrefix(must(os.ReadFile(bin+command)), []byte("#!")); isScript != s.hasSDK {
			t.Errorf("%s is a script: %v", command, isScript)
		}
	}
}

func (s shape) tryModule(t *testing.T, python ...string) {
	t.Helper()
	run := func(args ...string) string { return toolbox.Run(t, "/", slices.Concat(python, args)...) }
	s.want(t, "module", run("-c", useLocator)+run("-m", "acme_runtime", "-c"), "first:default", "second:", "first:-c")
}

func newVenv(t *testing.T) (bin string) {
	dir := t.TempDir()
	toolbox.Run(t, dir, toolbox.Python(t, "python"), "-m", "venv", "--without-pip", ".")
	return dir + "/bin"
}

func TestInstallers(t *testing.T) {
	t.Parallel()
	e, pip, uv := probe(t, host), toolbox.Python(t, "pip"), toolbox.Python(t, "uv")
	for _, s := range shapes {
		wheels := s.build(t, e)
		acme := []string{"--no-index", "--find-links", wheels, "acme"}
		install := func(t *testing.T, args ...string) { toolbox.Run(t, wheels, slices.Concat(args, acme)...) }
		for name, try := range map[string]func(t *testing.T, dir, bin string){
			"pip": func(t *testing.T, _, bin string) {
				install(t, pip, "--python", bin+"/python", "install")
				s.tryCommands(t, bin)
				s.tryModule(t, bin+"/python")
			},
			"pip --user": func(t *testing.T, dir, bin string) {
				// A venv has no user site, so its base Python borrows this pip.
				python, pipSite := must(filepath.EvalSymlinks(bin+"/python")), must(filepath.Glob(filepath.Dir(pip) + "/../lib/*/site-packages"))[0]
				install(t, "env", "PYTHONUSERBASE="+dir, "PYTHONPATH="+pipSite, python, "-m", "pip", "install", "--user", "--break-system-packages")
				s.tryModule(t, "env", "PYTHONUSERBASE="+dir, python)
			},
			"pip --target, with modes lost": func(t *testing.T, dir, bin string) {
				install(t, pip, "install", "--target", dir)
				toolbox.Run(t, dir, "find", ".", "-type", "f", "-exec", "chmod", "644", "{}", "+")
				s.tryModule(t, "env", "PYTHONPATH="+dir, bin+"/python")
			},
			"installer, which refuses a file that two wheels have": func(t *testing.T, _, bin string) {
				tools := toolbox.PythonTool(t, "installer", "installer==0.7.0")
				for _, file := range must(filepath.Glob(wheels + "/*.whl")) {
					toolbox.Run(t, "/", "env", "PYTHONPATH="+must(filepath.Glob(tools + "/../lib/*/site-packages"))[0], bin+"/python", "-m", "installer", file)
				}
				s.tryCommands(t, bin)
			},
			"pex": func(t *testing.T, dir, bin string) {
				root, job := "PEX_ROOT="+dir+"/root", put(t, dir+"/job.py", []byte(useLocator))
				install(t, "env", root, toolbox.PythonTool(t, "pex", "pex==2.105.2")+"/pex", "--exe", job, "-o", dir+"/job")
				s.want(t, "pex", toolbox.Run(t, "/", "env", root, bin+"/python", dir+"/job"), "first:default", "second:")
			},
			"uv": func(t *testing.T, _, bin string) {
				install(t, uv, "pip", "install", "--no-cache", "--python", bin+"/python")
				s.tryCommands(t, bin)
				s.tryModule(t, bin+"/python")
			},
			"uv tool": func(t *testing.T, dir, bin string) {
				install(t, "env", "UV_TOOL_DIR="+dir+"/tools", "UV_TOOL_BIN_DIR="+dir, uv, "tool", "install", "--no-cache", "--python", bin+"/python")
				s.tryCommands(t, dir)
			},
			"pipx": func(t *testing.T, dir, _ string) {
				pipx := toolbox.PythonTool(t, "pipx", "pipx==1.21.8")
				// With pip as its backend, it would first download a pip of its own.
				toolbox.Run(t, wheels, "env", "PIPX_HOME="+dir+"/home", "PIPX_BIN_DIR="+dir, "PIPX_MAN_DIR="+dir, "UV_NO_CACHE=1",
					proc.PathWith(filepath.Dir(uv)), pipx+"/pipx", "install", "--backend=uv", "--pip-args=--no-index --find-links=.", "acme")
				s.tryCommands(t, dir)
			},
		} {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				try(t, t.TempDir(), newVenv(t))
			})
		}
	}
}

// In an earlier nodewheel's releases, both wheels had the commands. pip deletes them with the old runtime.
func TestAnUpgradeKeepsCommandsThatBothWheelsHad(t *testing.T) {
	t.Parallel()
	s, e, old, bin := shapes[2], probe(t, host), t.TempDir(), newVenv(t)
	before, runtime := wheel.Release{Version: "1.0.0"}, wheel.Runtime{ExeName: "acme", Commands: []string{"renamed", "second"}}
	without := must(wheel.Load(runtime, []wheel.SDK{{Project: sdkProject(t, "acme", "", nil), NoCommands: true}}))
	must(without.BuildRuntime(t.Context(), before, e, old))
	must(s.load(t, host).BuildSDKs(t.Context(), before, old))
	for _, wheels := range []string{old, s.build(t, e)} {
		toolbox.Run(t, bin, toolbox.Python(t, "pip"), "--python", "./python", "install", "--no-index", "--find-links", wheels, "--upgrade", "acme")
	}
	s.tryCommands(t, bin)
}

func TestEditableRuntime(t *testing.T) {
	t.Parallel()
	s := shape{sidecar: "data", hasSDK: true}
	set := s.load(t, host)
	editable := must(sync(t, set, []wheel.Executable{probe(t, host)}, filepath.Join(t.TempDir(), "dist exe é")))
	// It requires the runtime as the SDK's sources do.
	unreleased := must(set.BuildSDKs(t.Context(), wheel.Release{Version: "0.0.0.dev0"}, t.TempDir()))[0].Path
	for _, installer := range [][]string{
		{toolbox.Python(t, "pip"), "--python=./python", "install"},
		{toolbox.Python(t, "uv"), "pip", "install", "--python=./python", "--no-cache"},
	} {
		bin := newVenv(t)
		toolbox.Run(t, bin, slices.Concat(installer, []string{"--no-index", "-e", editable, unreleased})...)
		s.tryCommands(t, bin)
		s.tryModule(t, bin+"/python")
	}
}

func TestTwineAcceptsTheWheels(t *testing.T) {
	t.Parallel()
	sdk := sdkProject(t, "sdk", "readme = 'README.md'", map[string]string{"README.md": "# SDK"})
	set, dir := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{{Project: sdk}})), t.TempDir()
	toolbox.Run(t, dir, toolbox.Python(t, "twine"), "check", "--strict",
		must(set.BuildRuntime(t.Context(), release, fake(t, linux), dir)).Path, must(set.BuildSDKs(t.Context(), release, dir))[0].Path)
}

func TestPyInstallerNeedsNoFlags(t *testing.T) {
	t.Parallel()
	e, tools := probe(t, host), toolbox.PythonTool(t, "pyinstaller", "pyinstaller==6.22.3")
	for mode, s := range map[string]shape{"--onefile": shapes[1], "--onedir": shapes[2]} {
		dir := toolbox.Tree(t, map[string]string{"program.py": useLocator})
		toolbox.Run(t, dir, toolbox.Python(t, "uv"), "pip", "install", "--no-cache", "--no-index", "--python", tools+"/python",
			"--target=site", "--find-links", s.build(t, e), "acme")
		toolbox.Run(t, dir, "env", "PYTHONPATH=site", "PYINSTALLER_CONFIG_DIR=config", tools+"/pyinstaller", mode, "program.py")
		toolbox.Run(t, dir, "rm", "-r", "site", "build")
		program := map[string]string{"--onefile": "/dist/program", "--onedir": "/dist/program/program"}[mode]
		s.want(t, mode, toolbox.Run(t, "/", dir+program), "first:default", "second:")
	}
}
