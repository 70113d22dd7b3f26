package toolbox

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/proc"
)

var interpreter = sync.OnceValues(func() (string, error) {
	return proc.Command{Args: []string{"python3", "-c", "import sys; print(sys.executable, end='')"}}.Output(context.Background())
})

// Interpreter is the machine's own Python, for a test that needs only the standard library. It is never a version
// manager's shim, which is slow and changes PATH.
func Interpreter(t testing.TB) string {
	t.Helper()
	path, err := interpreter()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// PythonTool installs one PyPI package, given as name==version, into an environment of its own.
// It returns the folder of that environment's commands.
func PythonTool(t testing.TB, name, requirement string) string {
	t.Helper()
	dir := Installed(t, func() (string, error) {
		return install(name, nil,
			[]string{"python3", "-m", "venv", "."},
			[]string{"bin/python", "-m", "pip", "install", "--quiet", requirement})
	})
	return filepath.Join(dir, "bin")
}

// NodeWheel is the wheel of Node that thin wheels are tried on.
const NodeWheel = target.NodeWheel + "==" + target.NewestNodeWheel

// NodeWheels is a folder that holds NodeWheel for this machine and for Windows.
var NodeWheels = sync.OnceValues(func() (string, error) {
	bin, err := PythonBin()
	if err != nil {
		return "", err
	}
	download := []string{filepath.Join(bin, "pip"), "download", "--quiet", "--only-binary=:all:", "--dest=wheels", NodeWheel}
	dir, err := install("node-wheels", nil, download, append(slices.Clone(download), "--platform=win_amd64"))
	return filepath.Join(dir, "wheels"), err
})
