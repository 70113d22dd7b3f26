// Package toolbox installs the pinned tools that tests and linters run, once, into .tools/.
package toolbox

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/cleanenv"
)

//go:embed requirements.txt package.json package-lock.json
var pins embed.FS

// Root is the repository's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Dir makes .tools and returns its real path. Several worktrees may share it through a link.
func Dir() (string, error) {
	dir := filepath.Join(Root(), ".tools")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// PythonBin holds python, pip, uv, twine, pytest, pypi-server, hatchling, auditwheel, ruff and mypy.
var PythonBin = sync.OnceValues(func() (string, error) {
	dir, err := install("python", []string{"requirements.txt"},
		[]string{"python3", "-m", "venv", "."},
		[]string{"bin/python", "-m", "pip", "install", "--quiet", "--no-compile", "--requirement", "requirements.txt"})
	return filepath.Join(dir, "bin"), err
})

// NodeModules holds pnpm, Yarn 1 (yarn), Yarn 4 (@yarnpkg/cli-dist), TypeScript and Node's types.
var NodeModules = sync.OnceValues(func() (string, error) {
	dir, err := install("node", []string{"package.json", "package-lock.json"}, []string{"npm", "ci", "--ignore-scripts"})
	return filepath.Join(dir, "node_modules"), err
})

// NodePackages installs npm packages, given as name@version, and returns their node_modules.
func NodePackages(name string, packages ...string) (string, error) {
	dir, err := install(name, nil, append([]string{"npm", "install", "--prefix", ".", "--ignore-scripts"}, packages...))
	return filepath.Join(dir, "node_modules"), err
}

// GoTool builds a Go program, given as path@version, and returns its file.
func GoTool(name, module string) (string, error) {
	dir, err := install(name, nil, []string{"go", "install", module})
	return filepath.Join(dir, name), err
}

// Installed returns the path that an installer, such as PythonBin, gives.
func Installed(t testing.TB, installer func() (string, error)) string {
	t.Helper()
	SkipIfShort(t, "installs a tool")
	path, err := installer()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Python returns the path of a tool in PythonBin.
func Python(t testing.TB, tool string) string {
	t.Helper()
	return filepath.Join(Installed(t, PythonBin), tool)
}

// Node returns the path of a file in NodeModules, such as .bin/pnpm.
func Node(t testing.TB, file string) string {
	t.Helper()
	return filepath.Join(Installed(t, NodeModules), file)
}

// NodeTool is NodePackages for a test.
func NodeTool(t testing.TB, name string, packages ...string) string {
	t.Helper()
	return Installed(t, func() (string, error) { return NodePackages(name, packages...) })
}

// SkipIfShort keeps a test out of the short run, which is quick and needs only Go, Node, npm, Python and git. Helpers
// that install, download, build a real executable or start Wine call it, so that few tests have to.
func SkipIfShort(t testing.TB, reason string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short: " + reason)
	}
}

// Unavailable skips a test that this machine cannot run. In CI's full run it fails: nothing is skipped there.
func Unavailable(t testing.TB, reason string) {
	t.Helper()
	if cleanenv.InCI && !testing.Short() {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// System returns the path of a program that only the system's package manager can install.
func System(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Unavailable(t, program+" is not installed; .ci/run names its package")
	}
	return path
}

// install runs commands in a folder that holds the pin files, unless it has done so already.
func install(name string, files []string, commands ...[]string) (string, error) {
	// Otherwise a test that does not ask through Installed would pass wherever a full run has left the tool.
	if testing.Testing() && testing.Short() {
		return "", fmt.Errorf("-short installs nothing; get the %s tools through toolbox.Installed", name)
	}
	tools, err := Dir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(tools, name)
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	contents := map[string][]byte{}
	recipe := fmt.Appendln(nil, dir, commands)
	for _, file := range files {
		data, err := pins.ReadFile(file)
		if err != nil {
			return "", err
		}
		contents[file], recipe = data, append(recipe, data...)
	}
	receipt := filepath.Join(dir, "installed")
	installed, _ := os.ReadFile(receipt) // There is none before the first install.
	if bytes.Equal(installed, recipe) {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	if err := WriteFiles(dir, contents); err != nil {
		return "", err
	}
	for _, args := range commands {
		if _, err := (proc.Command{Args: args, Dir: dir, Env: []string{"GOBIN=" + dir}}).Output(context.Background()); err != nil {
			return "", fmt.Errorf("install the %s tools: %w", name, err)
		}
	}
	return dir, os.WriteFile(receipt, recipe, 0o644)
}

// WriteFiles writes files below dir. One that starts with #! is made executable.
func WriteFiles[Text string | []byte](dir string, files map[string]Text) error {
	for name, text := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(string(text), "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			return err
		}
	}
	return nil
}
