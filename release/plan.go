package release

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"nodewheel/ci"
	"nodewheel/exe"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/setting"
	"nodewheel/tagging"
	"nodewheel/wheel"
	"nodewheel/wheel/develop"
)

// A Request asks for some kinds of artifact.
type Request struct {
	Executables, RuntimeWheels, SDKWheels bool

	Platforms []target.Platform
	SkipBuild bool // do not run app.build
	Tag       string
	OutputDir string // for the wheels; "" is the default
	Wrap      string // without Executables: the file to wrap, or "" for the one in dist-exe
}

func (r Request) wantsWheels() bool { return r.RuntimeWheels || r.SDKWheels }

// A Plan is a build that has passed every check that writes nothing.
type Plan struct {
	Request
	Project   *Project
	Version   tagging.Version
	Exe       *exe.Plan // nil when no executable is built
	Artifacts Artifacts
	WheelDir  string // "" when no wheel is built

	release wheel.Release
}

// Plan checks a request.
func (p *Project) Plan(ctx context.Context, req Request) (plan *Plan, err error) {
	plan = &Plan{Request: req, Project: p, Artifacts: p.programs(req.Platforms)}
	switch {
	case req.Executables && p.appErr != nil:
		return nil, p.appErr
	case !req.Executables && req.SDKWheels && len(p.Config.SDK) == 0:
		return nil, setting.Errorf("sdk", "there is none; add [[sdk]] with the `project` folder that holds its pyproject.toml")
	case p.wheelsErr != nil && (req.wantsWheels() || p.hasPython()):
		return nil, p.wheelsErr
	}
	if req.wantsWheels() {
		err = plan.addWheels(ctx)
	} else {
		// An executable has no version, so a mistake among the tags need not stop it.
		plan.Version, err = tagging.State(ctx, p.Config.Dir, p.TagRules())
	}
	if err != nil || !req.Executables {
		return plan, err
	}
	if err := plan.addExecutables(ctx); err != nil {
		return nil, err
	}
	// An install or a build may yet make the files that the config names.
	if nothingWillRun := plan.Exe.App.Build == "" && plan.Exe.Install == nil; req.wantsWheels() && nothingWillRun {
		return plan, p.wheels.CheckFiles()
	}
	return plan, nil
}

// hasPython reports a project with packages of its own, which every build keeps ready for local development.
func (p *Project) hasPython() bool { return len(p.Config.SDK) > 0 || p.Config.Runtime.Project != "" }

func (plan *Plan) addWheels(ctx context.Context) (err error) {
	p := plan.Project
	wanted := map[Kind]bool{
		Executable: plan.Executables, Sidecar: plan.Executables, RuntimeWheel: plan.RuntimeWheels, SDKWheel: plan.SDKWheels,
	}
	plan.Artifacts = slices.DeleteFunc(p.artifacts(plan.Platforms), func(a *Artifact) bool { return !wanted[a.Kind] })
	plan.WheelDir = p.WheelDir(plan.OutputDir)
	if plan.Executables && (files.Within(plan.WheelDir, p.appDir()) || plan.WheelDir == p.exeDir()) {
		return sharedOutputDirError(plan.WheelDir)
	}
	request := tagging.Request{Dir: p.Config.Dir, Rules: p.TagRules(), Tag: plan.Tag, CITag: ci.Detect(os.Getenv).Tag}
	if plan.Version, err = tagging.Resolve(ctx, request); err != nil {
		return err
	}
	plan.release, err = NewRelease(plan.Version)
	return err
}

func (plan *Plan) addExecutables(ctx context.Context) error {
	p := plan.Project
	app := p.app
	app.Commit, app.Clean = plan.Version.Commit, plan.Version.Clean
	if plan.SkipBuild {
		app.Build = ""
	}
	// The cache and the development copies may lie inside the app.
	cacheDir, err := cache.Dir()
	if err != nil {
		return err
	}
	app.Omit = append(slices.Clone(app.Omit), cacheDir)
	if p.hasPython() {
		products, err := develop.Products(ctx, p.wheels)
		if err != nil {
			return err
		}
		app.Omit = append(app.Omit, products...)
	}
	plan.Exe, err = exe.NewPlan(app, plan.Platforms)
	return err
}

func sharedOutputDirError(dir string) error {
	return fmt.Errorf("the wheels need a folder of their own, not %s; give --output-dir another", dir)
}

// NewRelease is what the wheels of a version share.
func NewRelease(version tagging.Version) (wheel.Release, error) {
	release := wheel.Release{
		Version: version.PEP440, Commit: version.Commit, Clean: version.Clean, Generator: "nodewheel " + ToolVersion,
	}
	if epoch := os.Getenv("SOURCE_DATE_EPOCH"); epoch != "" {
		seconds, err := strconv.ParseUint(epoch, 10, 32)
		if err != nil {
			return release, fmt.Errorf("SOURCE_DATE_EPOCH is %q; set it to whole seconds since 1970, "+
				"as `git log -1 --format=%%ct` prints, or unset it", epoch)
		}
		release.Time = time.Unix(int64(seconds), 0).UTC()
	}
	return release, nil
}
