package wheel_test

import (
	"path/filepath"
	"slices"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/internal/testkit/wine"
	"nodewheel/wheel"
)

func (s shape) tryOnWindows(t *testing.T, scripts string) {
	t.Helper()
	got := wine.Run(t, "", scripts+"/renamed.exe", `a "b\`, "") + wine.Run(t, "", scripts+"/second.exe", "--help")
	s.want(t, "commands", got, `first:a "b\|`, "second:--help")
}

func (s shape) tryModuleOnWindows(t *testing.T, python ...string) {
	t.Helper()
	script := toolbox.Tree(t, map[string]string{"use.py": useLocator + `
import sys; subprocess.run([sys.executable, "-m", "acme_runtime", "-c"], check=True)`})
	s.want(t, "module", wine.Run(t, "", append(python, wine.Path(script, "use.py"))...), "first:default", "second:", "first:-c")
}

func TestInstallersOnWindows(t *testing.T) {
	t.Parallel()
	e, python, uv := probe(t, target.WindowsX64), wine.Python(t), wine.UV(t)
	pip := []string{python, "-m", "pip", "--disable-pip-version-check"}
	install := func(t *testing.T, s shape, args ...string) {
		wine.Run(t, "", slices.Concat(args, []string{"--no-index", "--find-links", wine.Path(s.build(t, e)), "acme"})...)
	}
	withUV := func(t *testing.T, s shape) {
		dir := t.TempDir()
		install(t, s, "UV_TOOL_DIR="+wine.Path(dir, "tools"), "UV_TOOL_BIN_DIR="+wine.Path(dir),
			uv, "tool", "install", "--no-cache", "--python", wine.Path(python))
		s.tryOnWindows(t, dir)
		s.tryModuleOnWindows(t, dir+"/tools/acme/Scripts/python.exe")
	}
	native, withFolder, withSDK := shapes[0], shapes[1], shapes[2]
	for name, try := range map[string]func(*testing.T){
		"uv tool":               func(t *testing.T) { withUV(t, native) },
		"uv tool with a folder": func(t *testing.T) { withUV(t, withFolder) },
		"uv tool with an SDK":   func(t *testing.T) { withUV(t, withSDK) },
		"pip": func(t *testing.T) {
			scripts := wine.Venv(t)
			install(t, native, append(pip, "--python", wine.Path(scripts, "python.exe"), "install")...)
			native.tryOnWindows(t, scripts)
			native.tryModuleOnWindows(t, scripts+"/python.exe")
		},
		"pip --user": func(t *testing.T) {
			base := "PYTHONUSERBASE=" + wine.Path(t.TempDir())
			install(t, native, slices.Concat([]string{base}, pip, []string{"install", "--user"})...)
			native.tryModuleOnWindows(t, base, python)
		},
		"pip --target": func(t *testing.T) {
			dir := wine.Path(t.TempDir())
			install(t, native, append(pip, "install", "--target", dir)...)
			native.tryModuleOnWindows(t, "PYTHONPATH="+dir, python)
		},
		"editable": func(t *testing.T) {
			scripts := wine.Venv(t)
			editable := must(sync(t, withSDK.load(t, e.Platform), []wheel.Executable{e}, filepath.Join(t.TempDir(), "dist exe")))
			wine.Run(t, "", uv, "pip", "install", "--no-cache", "--no-index", "--python", wine.Path(scripts, "python.exe"), "-e", wine.Path(editable))
			withSDK.tryOnWindows(t, scripts)
			withSDK.tryModuleOnWindows(t, scripts+"/python.exe")
		},
	} {
		t.Run(name, try)
	}
}

// The probe stands in for the launcher, so this shows what Python's part passes on.
const likeAProgram = `import os, subprocess, sys, time
command = [sys.argv[1]]
assert subprocess.call([*command, "exit", "7"]) == 7
assert subprocess.call([*command, "exit", "-1073741819"]) == 0xC0000005

# Only the C runtime's spawn passes descriptors as Node does.
assert os.open("three", os.O_CREAT | os.O_WRONLY) == 3
os.dup2(os.dup(3), 3)  # only this makes the C runtime's record of it inheritable
assert os.spawnv(os.P_WAIT, command[0], [*command, "write3"]) == 0
assert open("three").read() == "written"

def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError(condition)

def is_released():
    try:
        return os.remove("held") is None
    except PermissionError:
        return False

holder = subprocess.Popen([*command, "hold", "held"])
wait_until(lambda: os.path.exists("held"))
assert not is_released()
holder.kill()
wait_until(is_released)
`

func TestPythonCommandsOnWindowsBehaveAsTheProgram(t *testing.T) {
	t.Parallel()
	scripts, wheels := wine.Venv(t), shapes[2].build(t, probe(t, target.WindowsX64))
	wine.Run(t, "", wine.Python(t), "-m", "pip", "--python", wine.Path(scripts, "python.exe"),
		"install", "--no-index", "--find-links", wine.Path(wheels), "acme")
	dir := toolbox.Tree(t, map[string]string{"try.py": likeAProgram})
	wine.Run(t, dir, wine.Python(t), "try.py", wine.Path(scripts, "renamed.exe"))
}
