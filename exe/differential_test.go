package exe_test

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"debug/macho"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"nodewheel/exe"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

type scenario struct {
	entry string
	args  []string
	want  string // a part of the outcome, so that two failures cannot agree
	drive func(*testing.T, *exec.Cmd) string
}

var scenarios = []scenario{
	{"esm.mjs", []string{"a"}, "true false true [ 'a' ]", nil},
	{"script.sh", []string{"a b", ""}, "shell saw 2 arguments, and Node v24.18.1", nil},
	{"main.js", []string{"commonjs"}, `[true,false,true,"v24.18.1"]`, nil},
	{"main.js", []string{"--version"}, `[["--version"],[]]`, nil},
	{"main.js", []string{"--inspect", "--", "", "é $HOME", "-e"}, `[["--inspect","--","","é $HOME","-e"],[]]`, nil},
	{"main.js", []string{"init", "--env-file", "new.env"}, `[["init","--env-file","new.env"],[]]`, nil},
	{"main.js", []string{"stdin"}, `["typed\n"]`, nil},
	{"main.js", []string{"tty"}, "[true,true,123]", onTerminal},
	{"main.js", []string{"exit", "42"}, "exit status 42", nil},
	{"main.js", []string{"reject"}, "exit status 9", nil},
	{"main.js", []string{"die", "SIGHUP"}, "signal: hangup", nil},
	{"main.js", []string{"wait"}, "caught", terminated},
	{"main.js", []string{"fork"}, `[["ping",["one"],[]]]`, nil},
	{"main.js", []string{"cluster"}, `[["cluster"]]`, nil},
	{"main.js", []string{"worker"}, "[42]", nil},
	{"main.js", []string{"execPath"}, "42 1", nil},
	{"main.js", []string{"helper"}, "helper on v24.18.1", nil},
	{"main.js", []string{"files"}, `"{}\n","some notes\n"`, nil},
	{"main.js", []string{"inherited"}, `\n0027\n`, nil},
	{"main.js", []string{"addon"}, "[[255,0,0]]", nil},
	{"main.js", []string{"program"}, "some notes", nil},
}

func piped(_ *testing.T, cmd *exec.Cmd) string {
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("typed\n"), &stdout, &stderr
	err := cmd.Run()
	return fmt.Sprintf("stdout: %s\nstderr: %s\nend: %v", &stdout, &stderr, err)
}

func onTerminal(t *testing.T, cmd *exec.Cmd) string {
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 10, Cols: 123})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	out, _ := io.ReadAll(terminal)
	return fmt.Sprint(string(out), cmd.Wait())
}

func terminated(t *testing.T, cmd *exec.Cmd) string {
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(stdout)
	ready, _ := lines.ReadString('\n')
	_ = cmd.Process.Signal(syscall.SIGTERM)
	rest, _ := io.ReadAll(lines)
	return fmt.Sprint(ready, string(rest), cmd.Wait())
}

// TestFeatures builds one app for every platform, and then deletes its sources.
func TestFeatures(t *testing.T) {
	t.Parallel()
	source, out, moved := filepath.Join(t.TempDir(), "sources é"), t.TempDir(), filepath.Join(t.TempDir(), "moved é")
	toolbox.Run(t, ".", "cp", "-R", "testdata/features", source)
	app := apps.App(source)
	app.Commands = []exe.Command{{Name: "main.js", Entry: "main.js"}, {Name: "esm.mjs", Entry: "esm.mjs"}, {Name: "script.sh", Entry: "script.sh"}}
	app.Sidecars = []exe.Sidecar{{Suffix: "-rg", From: "node_modules/@vscode/ripgrep-{os}-{arch}/bin/rg", Only: []string{"macos", "linux-arm64"}}}
	built, err := apps.Build(t, app, out, append(target.Default(), target.LinuxX64Musl, target.LinuxARM64Musl)...)
	if err != nil {
		t.Fatal(err)
	}

	// A PATH with the shell's tools, and no Node.
	tools, unpacked, work := t.TempDir(), t.TempDir(), t.TempDir()
	for _, tool := range []string{"env", "grep", "sort", "ls"} {
		toolbox.Run(t, tools, "ln", "-s", toolbox.System(t, tool))
	}
	run := func(t *testing.T, s scenario, path string, command ...string) string {
		cmd := exec.Command("/bin/sh", slices.Concat([]string{"-c", `umask 027; exec "$@"`, "sh"}, command, s.args)...)
		cmd.Dir, cmd.Env = work, []string{"PATH=" + path, "NODEWHEEL_UNPACK_DIR=" + unpacked}
		if s.drive == nil {
			return piped(t, cmd)
		}
		return s.drive(t, cmd)
	}
	node := apps.Node(t, apps.Host()).Binary
	var underNode []string
	for _, s := range scenarios {
		command := []string{node, "--", filepath.Join(source, s.entry)}
		if s.entry == "script.sh" {
			command = command[2:]
		}
		underNode = append(underNode, run(t, s, tools+":"+filepath.Dir(node), command...))
	}
	if err := os.RemoveAll(source); err != nil {
		t.Fatal(err)
	}
	toolbox.Run(t, ".", "mkdir", moved)
	toolbox.Run(t, moved, "cp", built[apps.Host()].Path, "main.js")
	toolbox.Run(t, moved, "ln", "-s", "main.js", "esm.mjs")
	toolbox.Run(t, moved, "ln", "-s", "main.js", "script.sh")

	for i, s := range scenarios {
		t.Run(s.entry+" "+s.args[0], func(t *testing.T) {
			if got := run(t, s, tools, filepath.Join(moved, s.entry)); got != underNode[i] || !strings.Contains(got, s.want) {
				t.Errorf("want %s\nunder Node:\n%s\nfrom the executable:\n%s", s.want, underNode[i], got)
			}
		})
	}

	t.Run("argv0, PATH and pid", func(t *testing.T) {
		executable, _ := filepath.EvalSymlinks(filepath.Join(moved, "main.js"))
		cmd := exec.Command("./main.js", "self") // The app has sidecars, so argv0 is the executable.
		cmd.Dir, cmd.Env = filepath.Dir(executable), []string{"PATH=/first", "NODEWHEEL_UNPACK_DIR=" + unpacked}
		got, err := cmd.Output()
		if want := fmt.Sprintf("[%q,%q,\"/switch:/first:/bin\",%d]\n", executable, executable, cmd.Process.Pid); err != nil || string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	})

	t.Run("linux-arm64 loads its own native packages", func(t *testing.T) {
		arm := built[target.LinuxARM64]
		prefix := append(apps.OnARM64(t), "env", "NODEWHEEL_UNPACK_DIR="+unpacked)
		for feature, want := range map[string]string{"arch": `["arm64"]`, "addon": "[[255,0,0]]", "program": `["some notes\n"]`} {
			if got := toolbox.Run(t, work, append(prefix, arm.Path, feature)...); got != want+"\n" {
				t.Errorf("%s: got %q", feature, got)
			}
		}
		if got := toolbox.Run(t, work, append(prefix, arm.Sidecars["-rg"], "--version")...); !strings.HasPrefix(got, "ripgrep ") {
			t.Errorf("the sidecar printed %q", got)
		}
	})

	t.Run("linux-x64-musl needs nothing of a bare root", func(t *testing.T) {
		prefix := append(toolbox.OnMusl(t, t.TempDir(), out), "env", "NODEWHEEL_UNPACK_DIR=unpacked", built[target.LinuxX64Musl].Path)
		for feature, want := range map[string]string{
			"addon": "[[255,0,0]]", "program": `["some notes\n"]`, "execPath": `["42 1\n"]`,
			"helper": `["helper on v` + target.LinuxX64Musl.NodeVersion + `\n"]`,
		} {
			if got := toolbox.Run(t, work, append(prefix, feature)...); got != want+"\n" {
				t.Errorf("%s: got %q", feature, got)
			}
		}
	})

	t.Run("linux-arm64-musl loads its own native packages", func(t *testing.T) {
		prefix := append(apps.OnARM64(t), "env", "NODEWHEEL_UNPACK_DIR="+unpacked, "QEMU_LD_PREFIX="+toolbox.MuslRoot(t))
		if got := toolbox.Run(t, work, append(prefix, built[target.LinuxARM64Musl].Path, "addon")...); got != "[[255,0,0]]\n" {
			t.Errorf("got %q", got)
		}
	})

	for _, mac := range []target.Platform{target.MacOSX64, target.MacOSARM64} {
		t.Run(mac.String()+" passes the checks that need no Mac", func(t *testing.T) {
			checkMacExecutable(t, built[mac])
		})
	}
	if sidecars := built[target.LinuxX64].Sidecars; len(sidecars) > 0 {
		t.Errorf("linux-x64 has the sidecars %v", sidecars)
	}
}

func checkMacExecutable(t *testing.T, built exe.Executable) {
	p := built.Platform
	data, err := os.ReadFile(built.Path)
	if err != nil {
		t.Fatal(err)
	}
	file := bytes.NewReader(data)
	// The standard library's reader is independent of ours.
	image, err := macho.NewFile(file)
	if err != nil {
		t.Fatal(err)
	}
	const loadUUID = 0x1b
	hasUUID := slices.ContainsFunc(image.Loads, func(l macho.Load) bool { return image.ByteOrder.Uint32(l.Raw()) == loadUUID })
	if cpu := map[string]macho.Cpu{
		target.X64:   macho.CpuAmd64,
		target.ARM64: macho.CpuArm64,
	}[p.Arch]; image.Cpu != cpu || image.Type != macho.TypeExec || image.Flags&macho.FlagPIE == 0 || !hasUUID {
		t.Errorf("header %+v, LC_UUID %v", image.FileHeader, hasUUID)
	}
	launcher, err := native.Read(file, file.Size())
	if err != nil || launcher.Image(p).MinOS > native.MacOSVersion(13, 5) {
		t.Errorf("the launcher needs more than Node: %+v, %v", launcher, err)
	}
	if err := native.VerifySignature(file, file.Size(), p.Arch); p.Arch == target.ARM64 && err != nil {
		t.Error(err)
	}

	r, err := payload.Find(file, file.Size())
	if err != nil {
		t.Fatal(err)
	}
	entries, _ := r.Entries()
	var binaries []string
	for _, e := range entries {
		binary, err := native.Read(r.Open(e), e.Size)
		if err != nil || binary != nil && !binary.RunsOn(p) {
			t.Errorf("%s: %+v, %v", e.Path, binary, err)
		} else if binary != nil {
			binaries = append(binaries, filepath.Ext(e.Path))
			if err := native.VerifySignature(r.Open(e), e.Size, p.Arch); err != nil && (p.Arch == target.ARM64 || e.Path == payload.NodePath) {
				t.Errorf("%s: %v", e.Path, err)
			}
		}
	}
	slices.Sort(binaries)
	if !slices.Equal(binaries, []string{"", "", ".dylib", ".node"}) {
		t.Errorf("want Node, ripgrep, libvips and sharp, got files ending in %q", binaries)
	}
	node, _ := r.ReadFile(payload.NodePath, 1<<30)
	if got := fmt.Sprintf("%x", sha256.Sum256(node)); got != apps.Node(t, p).SHA256 {
		t.Errorf("Node's hash is %s", got)
	}
}
