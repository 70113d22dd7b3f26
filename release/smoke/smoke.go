// Package smoke tries a release's wheels as a user would: installed by pip, on a machine without Node.
package smoke

import (
	"context"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/launcher"
	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/internal/sys"
	"nodewheel/wheel/metadata"
)

// A Request is the wheels for this machine, and how to try them.
type Request struct {
	Wheels  []string // the runtime's and the SDKs'
	Python  string   // the interpreter that makes the venv
	Command string   // a shell command; "" imports each package instead
	Dir     string   // where Command runs
	Env     []string // the names of the developer's variables that are passed on

	// Check reads the wheels while the venv is made. Nothing is installed unless it succeeds.
	Check func(context.Context) (Runtime, error)
}

// Runtime is what a check has learned of the runtime wheel.
type Runtime struct {
	metadata.RuntimeRecord
	AvoidsDots bool // the app is never unpacked below a dot folder
}

// A Result says what passed.
type Result struct {
	Python string   `json:"python"` // its version
	Wheels []string `json:"wheels"`
	Steps  []string `json:"steps"`
	Output string   `json:"output"` // what the command printed
}

// Run installs the wheels into a new venv, tries them, and removes the venv.
func Run(ctx context.Context, req Request) (Result, error) {
	if err := proc.Require(req.Python, "install the wheels"); err != nil {
		return Result{}, err
	}
	scratch, err := os.MkdirTemp("", "nodewheel-smoke-")
	if err != nil {
		return Result{}, err
	}
	defer files.RemoveScratch(scratch)
	defer launcher.RemoveUnpackedBy(scratch) // The commands may unpack where a user's would, outside scratch.
	m, err := newMachine(scratch, req.Env)
	if err != nil {
		return Result{}, err
	}
	var (
		runtime Runtime
		facts   venvFacts
	)
	group, both := errgroup.WithContext(ctx)
	group.Go(func() (err error) { runtime, err = req.Check(both); return err })
	group.Go(func() (err error) { facts, err = m.prepare(both, req.Python); return err })
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	m.isThin = runtime.IsThin()
	if !m.isThin && !runtime.AvoidsDots {
		m.unpackBelowDot(scratch)
	}
	if err := m.install(ctx, req.Wheels); err != nil {
		return Result{}, err
	}
	return m.try(ctx, req, runtime, facts)
}

// try uses what was installed.
func (m *machine) try(ctx context.Context, req Request, runtime Runtime, facts venvFacts) (Result, error) {
	installs, err := readWheels(req.Wheels)
	if err != nil {
		return Result{}, err
	}
	result := Result{Python: facts.Version, Wheels: req.Wheels}
	if req.Command == "" {
		result.Steps, err = m.importAll(ctx, installs.modules)
	} else {
		result.Steps = []string{req.Command}
		result.Output, err = m.runCommand(ctx, req, facts.Packages, installs.modules)
		err = m.explain(err)
	}
	if err != nil {
		return Result{}, err
	}
	for _, command := range commandsToStart(req.Command, runtime.Commands, installs.commands) {
		if err := m.start(ctx, command, m.commandLine(runtime.Module, command, installs), startLimit); err != nil {
			return Result{}, m.explain(err)
		}
		result.Steps = append(result.Steps, "start "+command)
	}
	return result, nil
}

func (m *machine) importAll(ctx context.Context, modules []string) (steps []string, err error) {
	for _, module := range modules {
		if _, err := m.python(ctx, "-c", "import sys; __import__(sys.argv[1])", module); err != nil {
			return nil, fmt.Errorf("%s cannot be imported from its wheel: %w", module, err)
		}
		steps = append(steps, "import "+module)
	}
	return steps, nil
}

func (m *machine) runCommand(ctx context.Context, req Request, packages string, modules []string) (string, error) {
	if err := preferInstalled(packages, modules); err != nil {
		return "", err
	}
	if _, err := m.python(ctx, "-c", addPipCommands); err != nil {
		return "", err
	}
	defer progress.Start(ctx, "run "+req.Command, 0).End()
	line := sys.Shell(req.Command)
	if line[1] == "-c" {
		line[1] = "-ec" // A POSIX shell would go on after a line that fails.
	}
	env := append(slices.Clip(m.env), "PYTHONUNBUFFERED=1") // Python would hold its stdout back, and not its stderr.
	return proc.Command{Args: line, Dir: req.Dir, Env: env, OnlyEnv: true, Logged: true}.Output(ctx)
}
