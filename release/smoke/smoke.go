// Package smoke tries a release's wheels as a user would: installed by pip, on a machine without Node.
package smoke

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
)

// A Request is the wheels for this machine, and how to try them.
type Request struct {
	Wheels     []string // the runtime's and the SDKs'
	Executable string   // its path in the runtime wheel
	Python     string   // the interpreter that makes the venv
	Command    string   // a shell command; "" imports each package and starts the executable
	Dir        string   // where Command runs
	Unset      []string // more variables that a user's machine would not have
}

// A Result says what passed.
type Result struct {
	Python string   `json:"python"` // its version
	Wheels []string `json:"wheels"`
	Steps  []string `json:"steps"`
	Output string   `json:"output"` // what the command printed
}

// Run installs the wheels into a new venv and tries them. It leaves nothing behind.
func Run(ctx context.Context, req Request) (Result, error) {
	if err := proc.Require(req.Python, "install the wheels"); err != nil {
		return Result{}, err
	}
	scratch, err := os.MkdirTemp("", "nodewheel-smoke-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	m, err := newMachine(scratch, req.Unset)
	if err != nil {
		return Result{}, err
	}
	result := Result{Wheels: req.Wheels}
	if err := m.install(ctx, req.Python, req.Wheels); err != nil {
		return Result{}, err
	}
	facts, err := m.python(ctx, "-c", "import platform, sysconfig; print(platform.python_version(), sysconfig.get_path('platlib'), end='')")
	if err != nil {
		return Result{}, err
	}
	version, packages, _ := strings.Cut(facts, " ")
	result.Python = version
	var modules []string
	for _, wheel := range req.Wheels {
		more, err := modulesOf(wheel)
		if err != nil {
			return Result{}, err
		}
		modules = append(modules, more...)
	}
	if req.Command != "" {
		if err := preferInstalled(packages, modules); err != nil {
			return Result{}, err
		}
		defer progress.Start(ctx, "run "+req.Command, 0).End()
		result.Steps = []string{req.Command}
		result.Output, err = m.run(ctx, req.Dir, "/bin/sh", "-ec", req.Command)
		return result, err
	}
	for _, module := range modules {
		if _, err := m.python(ctx, "-c", "import importlib, sys; importlib.import_module(sys.argv[1])", module); err != nil {
			return Result{}, fmt.Errorf("%s cannot be imported from its wheel: %w", module, err)
		}
		result.Steps = append(result.Steps, "import "+module)
	}
	result.Steps = append(result.Steps, "start "+path.Base(req.Executable))
	return result, m.start(ctx, filepath.Join(packages, req.Executable), startLimit)
}

// startLimit is how long a program must run to count as a server that has started.
const startLimit = 30 * time.Second

// Node ends its report of an uncaught error with its version.
var uncaught = regexp.MustCompile(`\nNode\.js v\d+\.\d+\.\d+\s*$`)

// start runs an executable whose arguments are unknown. It may well refuse them, but it must not crash.
func (m *machine) start(ctx context.Context, executable string, limit time.Duration) (err error) {
	defer progress.Start(ctx, "start "+filepath.Base(executable), 0).End()
	// A strict argument parser throws at an option that it does not know.
	for _, args := range [][]string{{executable, "--version"}, {executable}} {
		limited, cancel := context.WithTimeout(ctx, limit)
		_, err = m.run(limited, m.empty, args...)
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !crashed(err) {
			return nil
		}
	}
	return fmt.Errorf("the executable does not start (if it needs arguments, set smoke.run): %w", err)
}

func crashed(err error) bool {
	failure, failed := errors.AsType[*proc.Error](err)
	if !failed {
		return false
	}
	// 126 and 127 mean that nothing could be run, and -1 a signal.
	exit, exited := errors.AsType[*exec.ExitError](err)
	return !exited || slices.Contains([]int{-1, 126, 127}, exit.ExitCode()) || uncaught.MatchString(failure.Stderr)
}
