package smoke

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"nodewheel/exe/launcher"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
)

// A machine is this one as a new user has it: a clean venv, no Node, and nothing unpacked.
type machine struct {
	venv, empty string
	prefix      []string // an env(1) command that drops the developer's settings
	env         []string
}

var (
	nodeTools = []string{"node", "nodejs", "npm", "npx", "corepack", "pnpm", "yarn"}
	// Any of these could make a broken wheel pass, or a good one fail.
	developerSettings = []string{
		"NODE_OPTIONS", "NODE_PATH", "PYTHONPATH", "PYTHONHOME", launcher.UnpackOnlyEnv,
		"PIP_TARGET", "PIP_PREFIX", "PIP_USER", "PIP_PYTHON", "PIP_NO_DEPS",
	}
)

func newMachine(scratch string, unset []string) (*machine, error) {
	scratch, err := filepath.Abs(scratch)
	if err != nil {
		return nil, err
	}
	m := &machine{venv: filepath.Join(scratch, "venv"), empty: filepath.Join(scratch, "empty"), prefix: []string{"/usr/bin/env"}}
	for _, name := range slices.Concat(developerSettings, unset) {
		if _, set := os.LookupEnv(name); set {
			m.prefix = append(m.prefix, "-u", name)
		}
	}
	path, err := withoutNode(os.Getenv("PATH"), filepath.Join(scratch, "path"))
	m.env = []string{
		"PATH=" + strings.Join(append([]string{filepath.Join(m.venv, "bin")}, path...), string(filepath.ListSeparator)),
		"VIRTUAL_ENV=" + m.venv,
		launcher.UnpackDirEnv + "=" + filepath.Join(scratch, "unpacked"),
	}
	return m, errors.Join(err, os.Mkdir(m.empty, 0o700))
}

// withoutNode replaces each folder of PATH that has Node with links to its other programs:
// Node is often in /usr/bin, which a smoke command cannot do without.
func withoutNode(path, scratch string) ([]string, error) {
	var dirs []string
	for i, dir := range filepath.SplitList(path) {
		entries, err := os.ReadDir(dir)
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(entries), func(entry os.DirEntry) bool { return slices.Contains(nodeTools, entry.Name()) })
		if len(others) == len(entries) {
			dirs = append(dirs, dir)
			continue
		}
		mirror := filepath.Join(scratch, strconv.Itoa(i))
		if err := os.MkdirAll(mirror, 0o700); err != nil {
			return nil, err
		}
		for _, entry := range others {
			if err := os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(mirror, entry.Name())); err != nil {
				return nil, err
			}
		}
		dirs = append(dirs, mirror)
	}
	return dirs, nil
}

func (m *machine) run(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := proc.Command{Args: slices.Concat(m.prefix, args), Dir: dir, Env: m.env}.Output(ctx)
	if failure, ok := errors.AsType[*proc.Error](err); ok {
		failure.Args = args
	}
	return out, err
}

func (m *machine) python(ctx context.Context, args ...string) (string, error) {
	return m.run(ctx, m.empty, append([]string{filepath.Join(m.venv, "bin", "python"), "-I"}, args...)...)
}

// install names the wheels' files, so pip asks its index only for their other dependencies.
func (m *machine) install(ctx context.Context, python string, wheels []string) error {
	defer progress.Start(ctx, "install into a new venv", 0).End()
	if _, err := (proc.Command{Args: []string{python, "-I", "-m", "venv", m.venv}}).Output(ctx); err != nil {
		return fmt.Errorf("making a venv (Debian and Ubuntu keep that in the python3-venv package): %w", err)
	}
	_, err := m.python(ctx, append([]string{"-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check", "--"}, wheels...)...)
	return err
}
