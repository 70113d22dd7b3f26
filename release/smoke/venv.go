package smoke

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/wheel/backend"
)

// venvFacts is what a venv's Python says of itself.
type venvFacts struct {
	Version  string
	Prefix   string // the venv's folder, as Python spells it
	Packages string // its site-packages
	Identity string // differs between interpreters
}

const printFacts = `import json, platform, sys, sysconfig; print(json.dumps(dict(version=platform.python_version(), ` +
	`prefix=sys.prefix, packages=sysconfig.get_path("platlib"), identity=sys.base_prefix + sys.version)))`

// prepare makes the venv.
func (m *machine) prepare(ctx context.Context, python string) (facts venvFacts, err error) {
	defer progress.Start(ctx, "make a venv", 0).End()
	if err := m.makeVenv(ctx, python, "--without-pip", m.venv); err != nil {
		return facts, err
	}
	printed, err := m.python(ctx, "-c", printFacts)
	if err != nil {
		return facts, err
	}
	if err := json.Unmarshal([]byte(printed), &facts); err != nil {
		return facts, fmt.Errorf("%s printed more than it was asked for; choose another with --python: %w", python, err)
	}
	return facts, m.addPip(ctx, python, facts)
}

// runPip is `python -m pip` with few garbage collections and none at exit. They take a fifth of a small install.
const runPip = `import atexit, gc, runpy; gc.set_threshold(500_000); atexit.register(gc.freeze); ` +
	`runpy.run_module("pip", run_name="__main__", alter_sys=True)`

// install names the wheels' files, so pip asks its index only for their other dependencies. It
// keeps the developer's variables, which may hold the way to that index.
func (m *machine) install(ctx context.Context, wheels []string) error {
	defer progress.Start(ctx, "install the wheels", 0).End()
	// Python compiles what is imported, and pip passes over a file that does not compile. Its warnings go unread.
	flags := strings.Fields("install --quiet --no-input --no-compile --no-warn-conflicts --disable-pip-version-check --")
	args := slices.Concat([]string{m.program("python"), "-I", "-c", runPip}, flags, wheels)
	_, err := proc.Command{Args: args, Dir: m.empty, Env: backend.Isolation()}.Output(ctx)
	failure, failed := errors.AsType[*proc.Error](err)
	if failed { // The error quotes a line that the user can run.
		failure.Args = slices.Concat([]string{"pip"}, flags, wheels)
	}
	return err
}

// hashedBytecode has Python check bytecode by its source's hash in place of its time, so that it still holds in a copy.
// On Windows pip writes this date into a ZIP file, which has none before 1980.
const hashedBytecode = "SOURCE_DATE_EPOCH=1000000000"

func (m *machine) makeVenv(ctx context.Context, python string, args ...string) error {
	temporary := "TMPDIR=" + filepath.Dir(m.venv) // If it is stopped, its files go with ours.
	venv := proc.Command{Args: append([]string{python, "-I", "-m", "venv"}, args...), Env: []string{hashedBytecode, temporary}}
	if _, err := venv.Output(ctx); err != nil {
		return fmt.Errorf("making a venv (Debian and Ubuntu keep that in the python3-venv package): %w", err)
	}
	return nil
}

// addPip gives the venv the packages that `python -m venv` would have installed. To install them takes longer than all
// the rest of a test, so the cache keeps them for each Python. The venv gets a copy, since a dependency may replace one.
func (m *machine) addPip(ctx context.Context, python string, facts venvFacts) error {
	// A job that only tries wheels may have no cache that it can use, and then pays for the install.
	c, err := cache.OpenDefault(ctx)
	if err != nil {
		return m.makeVenv(ctx, python, m.venv)
	}
	defer c.Close()
	const kept = "packages"
	key := fmt.Sprintf("pip-%.8x", sha256.Sum256([]byte(facts.Identity)))
	dir, err := c.Folder(ctx, cache.Tools, key, nil, func(dir string) error {
		whole := filepath.Join(dir, "venv")
		if err := m.makeVenv(ctx, python, whole); err != nil {
			return err
		}
		inVenv := strings.TrimPrefix(facts.Packages, facts.Prefix)
		return errors.Join(os.Rename(filepath.Join(whole, inVenv), filepath.Join(dir, kept)), os.RemoveAll(whole))
	})
	if err != nil {
		return m.makeVenv(ctx, python, m.venv)
	}
	return os.CopyFS(facts.Packages, os.DirFS(filepath.Join(dir, kept)))
}

// addPipCommands has pip write its commands into the venv. Without them, a smoke command's `pip install` would change
// the developer's Python.
const addPipCommands = `import os, sys
from importlib.metadata import distribution
from pip._vendor.distlib.scripts import ScriptMaker

maker = ScriptMaker(None, os.path.dirname(sys.executable))
maker.variants = {"", "X", "X.Y"}
maker.variant_separator = ""
maker.make(next(f"pip = {point.value}" for point in distribution("pip").entry_points if point.name == "pip"))
`
