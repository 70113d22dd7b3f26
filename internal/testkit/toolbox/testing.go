package toolbox

import (
	"os"
	"slices"
	"strings"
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

// GitEnv gives git an identity, and shuts out the machine's own settings.
var GitEnv = []string{
	"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
	"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
}

// Run runs a program in dir and returns its stdout. The test fails if the program does.
func Run(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := proc.Command{Args: args, Dir: dir, Env: GitEnv}.Output(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// Environ is this process's environment, less what would make nodewheel act on the real CI job or index.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return slices.ContainsFunc([]string{"GITHUB_", "ACTIONS_", "GITLAB_", "CI_", "TWINE_", "SOURCE_DATE_EPOCH="}, func(prefix string) bool {
			return strings.HasPrefix(pair, prefix)
		})
	})
}
