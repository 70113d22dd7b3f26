// Package backend builds a Python project with its own build backend, through the standard
// interface (PEP 517), in a new environment and from a copy of the project.
package backend

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/internal/sys"
	"nodewheel/internal/textfile"
	"nodewheel/wheel/archive"
)

//go:embed frontend.py
var frontend []byte

// A System is a project's [build-system] table.
type System struct {
	Requires []string `toml:"requires" json:"requires"`
	Backend  string   `toml:"build-backend" json:"build-backend"`
	Path     []string `toml:"backend-path" json:"backend-path"`
}

// RequirePython reports that there is no Python to run the backend.
func (s System) RequirePython() error {
	return proc.Require(sys.Python, "run the project's build backend, "+s.Backend)
}

// A Request asks for a project's wheel.
type Request struct {
	System
	Dir       string
	Root      string   // outside git, the folder above Dir that the backend may read
	Omit      []string // paths below Dir that the backend must not see
	Version   string
	Time      time.Time // SOURCE_DATE_EPOCH; zero gives a fixed date
	SkipHooks bool
}

// Used says what built a wheel, which it may take to build the same one again.
type Used struct {
	Backend   string   `json:"backend"`           // such as hatchling.build
	Name      string   `json:"name,omitempty"`    // its package; "" if the backend is in the project
	Version   string   `json:"version,omitempty"` // of that package
	Python    string   `json:"python"`
	Installed []string `json:"installed"` // its environment, as NAME==VERSION
}

// Build returns the contents of the project's wheel, which must be pure. It writes nothing in the project.
func Build(ctx context.Context, req Request) (archive.Contents, *Used, error) {
	if err := req.RequirePython(); err != nil {
		return archive.Contents{}, nil, err
	}
	defer progress.Start(ctx, "build "+filepath.Base(req.Dir)+" with "+req.Backend, 0).End()
	scratch, err := os.MkdirTemp("", "nodewheel-backend-")
	if err != nil {
		return archive.Contents{}, nil, err
	}
	defer os.RemoveAll(scratch)
	if err := runFrontend(ctx, req, scratch); err != nil {
		return archive.Contents{}, nil, err
	}
	answer := struct {
		Used
		Wheel string `json:"wheel"`
	}{Used: Used{Backend: req.Backend}}
	if err := textfile.JSON(filepath.Join(scratch, "answer.json"), &answer); err != nil {
		return archive.Contents{}, nil, err
	}
	c, err := archive.ReadPure(filepath.Join(scratch, answer.Wheel))
	if err != nil {
		return c, nil, fmt.Errorf("%s built %s", req.Backend,
			strings.TrimPrefix(err.Error(), scratch+string(filepath.Separator)))
	}
	return c, &answer.Used, nil
}

func runFrontend(ctx context.Context, req Request, scratch string) error {
	copied, err := copyProject(ctx, req, filepath.Join(scratch, "tree"))
	if err != nil {
		return err
	}
	request, err := json.Marshal(struct {
		System
		Env map[string]string `json:"env"`
	}{System: req.System, Env: hookEnv(req, copied)})
	if err != nil {
		return err
	}
	script := filepath.Join(scratch, "frontend.py")
	if err := errors.Join(
		files.Write(script, bytes.NewReader(frontend), 0o600),
		files.Write(filepath.Join(scratch, "request.json"), bytes.NewReader(request), 0o600),
	); err != nil {
		return err
	}
	args := []string{sys.Python, "-I", script, scratch}
	_, err = proc.Command{Args: args, Dir: copied.dir, Env: Isolation(), Logged: true}.Output(ctx)
	if failure, ok := errors.AsType[*proc.Error](err); ok {
		failure.Args = []string{req.Backend}
		return errors.New(strings.ReplaceAll(failure.Error(), copied.dir, req.Dir))
	}
	return err
}

// Isolation empties the variables that would lead Python or pip out of a new environment, or outrank
// the release's version. pip's other settings stay, since they say where packages come from.
func Isolation() []string {
	env := []string{
		"PYTHONPATH=", "PYTHONHOME=", "PIP_TARGET=", "PIP_PREFIX=", "PIP_NO_DEPS=", "PIP_PYTHON=", "PIP_USER=",
	}
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.Contains(name, "_PRETEND_VERSION_FOR_") {
			env = append(env, name+"=")
		}
	}
	return env
}

// versionVariables tell a version to the backends and plugins that would otherwise ask git, whose
// tags they may read in another way.
var versionVariables = []string{
	"SETUPTOOLS_SCM_PRETEND_VERSION", // also hatch-vcs and flit-scm
	"VCS_VERSIONING_PRETEND_VERSION",
	"PDM_BUILD_SCM_VERSION",
	"POETRY_DYNAMIC_VERSIONING_BYPASS",
	"UV_DYNAMIC_VERSIONING_BYPASS",
	"PBR_VERSION",
}

func hookEnv(req Request, copied projectCopy) map[string]string {
	zipEpoch := time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	env := map[string]string{
		// These keep the clock, the order of sets and the locale out of the wheel.
		"SOURCE_DATE_EPOCH": strconv.FormatInt(max(cmp.Or(req.Time, zipEpoch).Unix(), zipEpoch.Unix()), 10),
		"PYTHONHASHSEED":    "0", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1",
		// The copy shares the user's repository, and must leave its index alone.
		"GIT_OPTIONAL_LOCKS": "0",
	}
	if copied.workTree != "" {
		env["GIT_WORK_TREE"] = copied.workTree
	}
	if req.SkipHooks {
		env["HATCH_BUILD_NO_HOOKS"] = "true"
	}
	for _, name := range versionVariables {
		env[name] = req.Version
	}
	return env
}
