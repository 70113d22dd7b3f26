package locator

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel/archive"
)

const hostile = "a\"b'\\n\n$1 é😀.yml"

// A site is a folder on Python's path whose package has the shell for its executable.
type site struct {
	*testing.T
	dir, runtime, executable string
}

func newSite(t *testing.T) site {
	t.Parallel()
	host, err := target.Host()
	if err != nil {
		t.Fatal(err)
	}
	settings := Settings{
		Project: "acme-bin", Module: "acme", ExeName: "acme", Commands: []string{"acme", "second"},
		ModeEnv: "ACME_MODE", DefaultConfig: hostile, Sidecars: map[target.Platform][]string{host: {"-rg"}},
	}
	project, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := site{T: t, dir: filepath.Join(project, "src"), runtime: filepath.Join(project, "src/acme/runtime")}
	s.executable = filepath.Join(s.runtime, settings.Executable(host))
	for _, f := range slices.Concat(settings.ModuleFiles(), settings.SupportFiles(settings.InPackage(host)), []archive.File{
		settings.Main(settings.ConsoleScripts()["acme"]), {Name: "acme/runtime/" + hostile},
	}) {
		s.write(filepath.Join(s.dir, f.Name), string(f.Data))
	}
	s.write(s.executable+"-rg", "")
	if err := files.Copy("/bin/sh", s.executable, 0o755); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s site) write(path, text string) {
	if err := toolbox.WriteFiles("/", map[string]string{path: text}); err != nil {
		s.Fatal(err)
	}
}

// expect runs Python and looks for want in what it printed, or in its failure.
func (s site) expect(want, code string, env ...string) {
	s.Helper()
	out, err := proc.Command{Args: []string{toolbox.Interpreter(s), "-c", code}, Dir: s.dir, Env: env}.Output(s.Context())
	if err != nil {
		out = strings.ReplaceAll(err.Error(), code, "")
	}
	if !strings.Contains(out, want) {
		s.Errorf("%s with %q:\ngot  %q\nwant %q", code, env, out, want)
	}
}

const resolve = "import acme; print(acme.resolve_bundled_launch_args())"

func TestExeMode(t *testing.T) {
	s := newSite(t)
	s.expect("('"+s.executable+"',)", resolve, "ACME_MODE=")
	s.expect(s.executable, "import acme; print(acme.resolve_bundled_launch_args('exe'))", "ACME_MODE=node")
	s.expect(filepath.Join(s.runtime, hostile), "import acme; print(acme.bundled_default_config_path())", "PYTHONUTF8=1")
	s.expect(`ValueError: ACME_MODE must be "exe" or "node", not 'nod'`, resolve, "ACME_MODE=nod")
	s.expect(s.executable, "import platform; platform.machine = lambda: 'emulated'\n"+resolve)
	s.expect("not for sunos5", "import acme, sys; sys.platform = 'sunos5'\n"+resolve)
	s.expect("ValueError: command must be one of ['acme', 'second'], not 'x'", "import acme; acme.resolve_bundled_launch_args(command='x')")
	s.expect("run `chmod +x` on it", "import os; os.access = lambda *_: False\n"+resolve)
	s.expect("imported from the zip archive", "import shutil, sys; sys.path[0] = shutil.make_archive('../job', 'zip', '.')\n"+resolve)
	os.Remove(s.executable + "-rg")
	s.expect("the tool that froze this program", "import sys; sys.frozen = True\n"+resolve)
	s.expect("FileNotFoundError: "+s.executable+"-rg is missing. Install this machine's wheel", resolve)
}

func TestACommandIsNamedWithoutArgv0(t *testing.T) {
	const become = "import sys, acme._nodewheel_console as c; sys.argv[1:] = ['-c', 'echo \"<$NODEWHEEL_COMMAND>\"']; c.run('second')"
	newSite(t).expect("<second>", become)
}

func TestNodeMode(t *testing.T) {
	s := newSite(t)
	carrier, bin := filepath.Join(s.runtime, "node"), t.TempDir()
	env := []string{"ACME_MODE=node", "PATH=" + bin}
	s.expect("FileNotFoundError: the node carrier", resolve, env...)
	launch := payload.Launch{NodeFlags: []string{"--import=" + payload.RootMark + "/app/a#.js"}, Commands: []payload.Command{
		{Name: "acme", Path: "app/lib/main.js"}, {Name: "second", Path: "app/tool", Direct: true},
	}}
	for _, f := range CarrierFiles(launch) {
		s.expect("missing or incomplete", resolve, env...)
		s.write(carrier+"/"+f.Name, string(f.Data))
	}
	s.expect("there is no node on PATH", resolve, env...)
	s.write(bin+"/node", "#!/bin/sh\necho v22.18.9")
	s.expect("needs Node 22.19 or later, and "+bin+"/node reports 'v22.18.9'", resolve, env...)
	s.write(bin+"/node", "#!/bin/sh\necho v22.19.0 \"$@\" $NODEWHEEL_EXECUTABLE")
	const start = "import acme, subprocess; subprocess.run([*acme.resolve_bundled_launch_args(command=%q), 'x'])"
	s.expect("--import=file://"+carrier+"/a%23.js -- "+carrier+"/lib/main.js x "+s.executable, fmt.Sprintf(start, "acme"), env...)
	s.write(carrier+"/tool", "#!/bin/sh\necho tool $1")
	s.expect("tool x", fmt.Sprintf(start, "second"), env...)

	os.Remove(s.executable)
	s.expect("is missing", resolve, env[1]) // the carrier is never a fallback
	s.expect("tool x", fmt.Sprintf(start, "second"), env...)
}

func console(function, script string) string {
	return "import sys; from acme._nodewheel_console import " + function + " as f; sys.argv = ['/any/alias', '-c', '" + script + "']; sys.exit(f())"
}

func TestConsoleCommands(t *testing.T) {
	s := newSite(t)
	s.expect(s.executable+"\n", console("main", "echo $0"))
	s.expect("/any/second\n", console("command_1", "echo $0"))
	s.expect("exit status 7", console("main", "exit 7"))
	s.expect("signal: broken pipe", console("main", "kill -PIPE $$"))
	s.expect("signal: file size limit exceeded", console("main", "ulimit -c 0; kill -XFSZ $$"))
	locale := console("main", "echo [${LC_CTYPE-unset}]")
	s.expect("[C.UTF-8]", locale, "LC_ALL=", "LANG=", "LC_CTYPE=C.UTF-8")
	s.expect("[unset]", "import os, sys; os.execve(sys.executable, [sys.executable, '-c', \""+locale+"\"], {})")
	s.expect("['__future__', 'acme', 'acme._nodewheel_console', 'acme._nodewheel_exec', 'acme._nodewheel_files', 'acme._nodewheel_layout']",
		"import os, sys; had = {*sys.modules} - {'__future__'}; import acme._nodewheel_console; print(sorted({*sys.modules} - had))")
	os.Remove(s.executable)
	s.expect("exit status 127\n  cannot run the bundled executable: "+s.executable, console("main", ""))
}

func TestGeneratedCodeIsTyped(t *testing.T) {
	s := newSite(t)
	s.write(s.dir+"/user.py", "from pathlib import Path\nimport acme\npath: Path = acme.bundled_runtime_path()\n")
	toolbox.Run(t, s.dir, toolbox.Python(t, "mypy"), "--strict", "--cache-dir=/dev/null", "acme/__main__.py", "user.py")
	toolbox.Run(t, s.dir, toolbox.Python(t, "mypy"), "--strict", "--cache-dir=/dev/null", "--platform=win32", "acme/__main__.py")
}
