package wine

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/toolbox"
)

// home holds one folder for each part. It is found before any test changes HOME, and shared by all
// checkouts, because it is large and slow to make. Delete it to start afresh.
var home = func() string {
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "nodewheel-wine")
}()

//go:embed unpack-wine.sh
var unpackWineScript string

//go:embed unpack_python.py
var unpackPythonScript string

// launch is the command that starts a Windows program.
func launch() []string { return wineTool("wine64") }

func wineTool(name string) []string {
	return []string{
		// Wine finds its server through TMPDIR, which tests change, and would open windows on a display.
		"env", "-u", "TMPDIR", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY",
		"WINEPREFIX=" + filepath.Join(home, "wine", "prefix"), "WINEDEBUG=-all", "LC_ALL=C.UTF-8",
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", // It would fetch .NET and a browser engine.
		filepath.Join(home, "wine", "root", "usr", "lib", "wine", name),
	}
}

// start has Wine running, and returns the path of env.exe.
var start = sync.OnceValues(func() (string, error) {
	if err := once("wine", unpackWine); err != nil {
		return "", err
	}
	// The server and Wine's services outlive the first program, so they must not hold its pipes.
	// They end after five idle minutes. The server fails, harmlessly, if one is running.
	server, services := append(wineTool("wineserver"), "--persistent=300"), append(launch(), "cmd", "/c", "exit")
	for _, line := range [][]string{server, services} {
		cmd := exec.Command(line[0], line[1:]...)
		cmd.Dir = home
		_ = cmd.Run()
	}
	env := filepath.Join(home, "env.exe")
	return env, locked(func() error { return goForWindows("build", "-o", env, "./internal/testkit/wine/env") })
})

func locked(work func() error) error {
	if err := os.MkdirAll(home, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(home, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// once has unpack fill a part's folder, unless an earlier run finished doing so.
func once(part string, unpack func(dir string) error) error {
	dir := filepath.Join(home, part)
	return locked(func() error {
		if files.Exists(dir, "ready") {
			return nil
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		if err := unpack(dir); err != nil {
			return fmt.Errorf("set up %s in %s: %w", part, dir, err)
		}
		return files.Write(filepath.Join(dir, "ready"), strings.NewReader(""), 0o644)
	})
}

func run(dir string, commands ...[]string) error {
	for _, args := range commands {
		if _, err := (proc.Command{Args: args, Dir: dir}).Output(context.Background()); err != nil {
			return err
		}
	}
	return nil
}

func unpackWine(dir string) error {
	return run(dir, []string{"bash", "-c", toolbox.LaterPackages + unpackWineScript},
		append(launch(), "wineboot", "--init"), append(wineTool("wineserver"), "--wait"))
}

// pipInto installs a package into a folder, with the tests' own pip.
func pipInto(dir string, args ...string) error {
	bin, err := toolbox.PythonBin()
	if err != nil {
		return err
	}
	install := []string{filepath.Join(bin, "pip"), "install", "--only-binary=:all:", "--target", dir}
	return run("", append(install, args...))
}

func unpackPython(dir string) error {
	scratch := filepath.Join(dir, "scratch")
	defer os.RemoveAll(scratch)
	if err := pipInto(scratch, "py-rattler==0.28.0"); err != nil {
		return err
	}
	return run(scratch, []string{"python3", "-c", unpackPythonScript, filepath.Join(dir, "env")},
		append(launch(), filepath.Join(dir, "env", "python.exe"), "-m", "ensurepip", "--default-pip"))
}

func unpackUV(dir string) error { return pipInto(dir, "--platform=win_amd64", "uv==0.14.0") }
