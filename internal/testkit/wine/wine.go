// Package wine runs Windows programs for tests on Linux. On first use it unpacks Wine and a Windows
// Python into the user's cache folder; it installs nothing. docs/platforms.md says what Wine cannot show.
package wine

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/toolbox"
)

// Path is a file's name for Windows programs, which see this machine's root as drive Z.
func Path(elem ...string) string { return "Z:" + strings.ReplaceAll(filepath.Join(elem...), "/", `\`) }

// SystemPath is the PATH of a Windows on which nothing is installed.
const SystemPath = `C:\windows\system32;C:\windows`

// Prefix starts a command line that goes on as for env: NAME=value words, a Windows program, and its
// arguments. The program is a path on this machine, or a name on Windows' PATH. Wine sets PATH, TEMP
// and LOCALAPPDATA itself, so only such words can change them. A status above 255 becomes 255.
func Prefix(t testing.TB) []string {
	t.Helper()
	toolbox.SkipIfShort(t, "starts Wine")
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		toolbox.Unavailable(t, "the tests run Wine on linux-x64 only")
	}
	env, err := start()
	if err != nil {
		t.Fatal(err)
	}
	return append(launch(), env)
}

// Command is a command for the words that follow Prefix.
func Command(t testing.TB, dir string, words ...string) *exec.Cmd {
	t.Helper()
	line := slices.Concat(Prefix(t), words)
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	cmd.Dir, cmd.Env = dir, os.Environ()
	cmd.WaitDelay = time.Second // Wine gives our stderr to every process, daemons too.
	return cmd
}

// Try runs a Command. It returns stdout and stderr together, with Unix line ends, and the status.
func Try(t testing.TB, dir string, words ...string) (output string, status int) {
	t.Helper()
	cmd := Command(t, dir, words...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(exitNoise.ReplaceAll(out, nil)), "\r\n", "\n"), cmd.ProcessState.ExitCode()
}

// Wine itself may say this of a thread that is still starting when its process exits: the socket to
// Wine's server is closed by then, and another file may have taken its number.
var exitNoise = regexp.MustCompile(`wine client error:\w+: \w+: (Bad file descriptor|Socket operation on non-socket)\n`)

// Run is Try for a command that must succeed.
func Run(t testing.TB, dir string, words ...string) string {
	t.Helper()
	out, status := Try(t, dir, words...)
	if status != 0 {
		t.Fatalf("%s: status %d\n%s", strings.Join(words, " "), status, out)
	}
	return out
}

// Python returns the path of a Windows python.exe that has pip. Tests must install nothing into it.
func Python(t testing.TB) string {
	t.Helper()
	Prefix(t)
	if err := once("python", unpackPython); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(home, "python", "env", "python.exe")
}

// Venv makes an environment with no pip of its own, and returns its Scripts folder. To install into
// it, run Python with -m pip --python Scripts/python.exe.
func Venv(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	Run(t, dir, Python(t), "-m", "venv", "--without-pip", Path(dir))
	return filepath.Join(dir, "Scripts")
}

// UV returns the path of a Windows uv.exe.
func UV(t testing.TB) string {
	t.Helper()
	toolbox.SkipIfShort(t, "installs uv for Windows")
	if err := once("uv", unpackUV); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(home, "uv", "bin", "uv.exe")
}

// Build compiles a package of this repository for Windows, and returns the program's path.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	return compile(t, "build", pkg)
}

// GoTest compiles a package's tests for Windows, and runs those that match pattern in the current folder.
func GoTest(t *testing.T, pkg, pattern string) {
	t.Helper()
	out := Run(t, "", compile(t, "test", "-c", pkg), "-test.v", "-test.run", pattern)
	if !strings.Contains(out, "--- PASS") || strings.Contains(out, "--- SKIP") {
		t.Errorf("the tests did not all run:\n%s", out)
	}
}

func compile(t testing.TB, verb string, args ...string) string {
	t.Helper()
	toolbox.SkipIfShort(t, "compiles for Windows")
	program := filepath.Join(t.TempDir(), "program.exe")
	if err := goForWindows(verb, append([]string{"-o", program}, args...)...); err != nil {
		t.Fatal(err)
	}
	return program
}

func goForWindows(verb string, args ...string) error {
	env := []string{"GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false"}
	line := slices.Concat([]string{"go", verb}, toolbox.CrossFlags, args)
	_, err := proc.Command{Args: line, Dir: toolbox.Root(), Env: env}.Output(context.Background())
	return err
}
