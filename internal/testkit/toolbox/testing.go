package toolbox

import (
	"testing"

	"nodewheel/internal/proc"
)

// Tree writes files into a fresh temporary folder and returns it.
func Tree(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	if err := WriteFiles(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Run runs a program in dir and returns its stdout. The test fails if the program does.
func Run(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := proc.Command{Args: args, Dir: dir}.Output(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return out
}
