package release

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"nodewheel/exe"
	"nodewheel/exe/target"
	"nodewheel/tagging"
	"nodewheel/wheel"
)

// A Request asks for executables, and perhaps their wheels.
type Request struct {
	Platforms []target.Platform
	SkipBuild bool // do not run app.build
	Wheels    bool
	Tag       string
	OutputDir string // for the wheels; "" is the default
}

// A Plan is a build that has passed every check that writes nothing.
type Plan struct {
	Exe              *exe.Plan
	Wheels           *wheel.Set // nil when no Python package is involved
	Version          tagging.Version
	ExeDir, WheelDir string // WheelDir is "" when only executables are asked for

	project *Project
	release wheel.Release
}

// Plan checks a request.
func (p *Project) Plan(ctx context.Context, req Request) (*Plan, error) {
	app, err := p.app()
	if err != nil {
		return nil, err
	}
	if req.SkipBuild {
		app.Build = ""
	}
	plan := &Plan{project: p, ExeDir: p.Config.Path(ExeDir)}
	if req.Wheels {
		plan.WheelDir = p.WheelDir(req.OutputDir)
		if contains(plan.WheelDir, app.Dir) || plan.ExeDir == plan.WheelDir {
			return nil, notTheWheelsOwn(plan.WheelDir)
		}
		if plan.Version, err = p.version(ctx, req.Tag); err == nil {
			plan.release, err = newRelease(plan.Version)
		}
	} else {
		// An executable has no version, so a mistake among the tags need not stop it.
		plan.Version, err = tagging.State(ctx, p.Config.Dir, p.TagRules())
	}
	if err != nil {
		return nil, err
	}
	if req.Wheels || len(p.Config.SDK) > 0 || p.Config.Runtime.Project != "" {
		if plan.Wheels, err = p.Wheels(); err != nil {
			return nil, err
		}
	}
	app.Commit, app.Clean = plan.Version.Commit, plan.Version.Clean
	if plan.Exe, err = exe.NewPlan(app, req.Platforms); err != nil {
		return nil, err
	}
	if nothingWillRun := app.Build == "" && plan.Exe.Install == nil; req.Wheels && nothingWillRun {
		return plan, plan.Wheels.CheckFiles()
	}
	return plan, nil
}

func notTheWheelsOwn(dir string) error {
	return fmt.Errorf("the wheels need a folder of their own, not %s; give --output-dir another", dir)
}

// ExePath is where a platform's executable goes.
func (p *Plan) ExePath(platform target.Platform) string {
	return filepath.Join(p.ExeDir, platform.FileName(p.project.Name))
}

func newRelease(version tagging.Version) (wheel.Release, error) {
	release := wheel.Release{Version: version.PEP440, Commit: version.Commit, Clean: version.Clean, Generator: "nodewheel " + ToolVersion}
	if epoch := os.Getenv("SOURCE_DATE_EPOCH"); epoch != "" {
		seconds, err := strconv.ParseUint(epoch, 10, 32)
		if err != nil {
			return release, fmt.Errorf("SOURCE_DATE_EPOCH is %q; set it to whole seconds since 1970, as `git log -1 --format=%%ct` prints, or unset it", epoch)
		}
		release.Time = time.Unix(int64(seconds), 0).UTC()
	}
	return release, nil
}
