package toolbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/cleanenv"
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

// GitEnv is for the benchmark. Tests have these variables already.
var GitEnv = cleanenv.Git

// Environ is the benchmark's environment, less what would make nodewheel act on the real CI job or index.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return slices.ContainsFunc([]string{"GITHUB_", "ACTIONS_", "GITLAB_", "CI_", "TWINE_", "SOURCE_DATE_EPOCH="}, func(prefix string) bool {
			return strings.HasPrefix(pair, prefix)
		})
	})
}
