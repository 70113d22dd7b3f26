package toolbox

import (
	"path/filepath"
	"testing"
)

// PythonTool installs one PyPI package, given as name==version, into an environment of its own.
// It returns the folder of that environment's commands.
func PythonTool(t testing.TB, name, requirement string) string {
	t.Helper()
	dir, err := install(name, nil,
		[]string{"python3", "-m", "venv", "."},
		[]string{"bin/python", "-m", "pip", "install", "--quiet", requirement})
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "bin")
}
