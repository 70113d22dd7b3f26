package release

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"nodewheel/ci"
	"nodewheel/exe"
	"nodewheel/exe/contents"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/problems"
	"nodewheel/internal/setting"
	"nodewheel/release/checkout"
	"nodewheel/tagging"
	"nodewheel/wheel"
)

// A Request asks for some kinds of artifact.
type Request struct {
	// Thin wheels need no executable, so with those a plan drops Executables.
	Executables, RuntimeWheels, SDKWheels bool

	Platforms []target.Platform
	SkipBuild bool // do not run app.build
	Fresh     bool // build from a fresh checkout, even if this is no release
	Tag       string
	OutputDir string // for the wheels; "" is the default
	Wrap      string // without Executables: the file to wrap, or "" for the one in dist-exe
	// Try, if set, gets the folder of the checked wheels before they take the place of earlier ones. An error discards them.
	Try func(ctx context.Context, dir string) error
}

func (r Request) wantsWheels() bool { return r.RuntimeWheels || r.SDKWheels }

// IsWhole reports a build of all of a release's wheels for its platforms.
func (r Request) IsWhole() bool { return r.RuntimeWheels && r.SDKWheels }

// A Plan is a build that has passed every check that writes nothing. It never changes.
type Plan struct {
	Request
	Project   *Project
	Version   tagging.Version
	Exe       *exe.Plan // nil when the app is neither installed nor built
	Artifacts Artifacts
	WheelDir  string // "" when no wheel is built
	Warnings  []string
	// NeedsCheckout says that the sources will be a fresh checkout, for which Run makes a plan of its own.
	NeedsCheckout bool

	release wheel.Release
}

// Plan checks a request.
func (p *Project) Plan(ctx context.Context, req Request) (*Plan, error) {
	plan := &Plan{Request: req, Project: p}
	plan.Executables = req.Executables && !plan.isThin()
	if err := plan.checkSettings(); err != nil {
		return nil, err
	}
	if err := plan.addVersion(ctx); err != nil {
		return nil, err
	}
	var upgradeErr error
	if req.wantsWheels() {
		var onUpgrade []string
		onUpgrade, upgradeErr = p.checkUpgrade(ctx)
		plan.Warnings = slices.Concat(p.unconfiguredPython(), plan.passedOverTag(ctx), onUpgrade)
	}
	if err := problems.Join(plan.checkCheckout(ctx), plan.addArtifacts(ctx), upgradeErr); err != nil {
		return nil, err
	}
	return plan, nil
}

// inCheckout returns the plan for the same build from a fresh checkout. The outputs stay where they were.
func (plan *Plan) inCheckout(ctx context.Context, fresh *checkout.Checkout) (*Plan, error) {
	working := plan.Project
	sources := fresh.Twin(working.Config.Dir)
	if !files.Exists(sources) {
		return nil, fmt.Errorf("commit %.8s does not hold %s; commit the project first",
			plan.Version.Commit, working.Config.Dir)
	}
	p, err := load(sources, working.Home, working.Name, fresh.Borrowed...)
	if err != nil {
		return nil, err
	}
	next := &Plan{Request: plan.Request, Project: p, Version: plan.Version, release: plan.release}
	next.release.Fresh = true
	if next.isThin() != plan.isThin() {
		return nil, setting.Errorf("runtime.layout", "commit %.8s has another layout than the working tree; "+
			"commit the change, or undo it", plan.Version.Commit)
	}
	if err := next.checkSettings(); err != nil {
		return nil, p.Config.Locate(err)
	}
	return next, p.Config.Locate(next.addArtifacts(ctx))
}

// isFresh reports a build from a fresh checkout. It is true both of the plan before the checkout and of the one in it.
func (plan *Plan) isFresh() bool { return plan.NeedsCheckout || plan.release.Fresh }

// isThin reports a build whose runtime wheels are made of the app's plain files.
func (plan *Plan) isThin() bool { return plan.RuntimeWheels && plan.Project.Config.Runtime.IsThin() }

// shipsApp reports a build that gathers the app's files. Any other takes executables that exist, or none.
func (plan *Plan) shipsApp() bool { return plan.Executables || plan.isThin() }

// IsRecorded reports a whole build from the app itself. Only that knows what release.json says of Node and Go.
func (plan *Plan) IsRecorded() bool { return plan.IsWhole() && plan.shipsApp() }

// checkSettings reports what is wrong with the sides of the project that a request needs.
func (plan *Plan) checkSettings() error {
	p, req := plan.Project, plan.Request
	switch {
	case plan.isThin() && req.Wrap != "":
		return setting.Errorf("runtime.layout", "a thin wheel holds no executable; leave out --runtime-exe, "+
			`or use layout = "executable"`)
	case plan.shipsApp() && p.appErr != nil:
		return p.appErr
	case !plan.shipsApp() && req.SDKWheels && len(p.Config.SDK) == 0:
		return setting.Errorf("sdk", "there is none; add [[sdk]] with the `project` folder that holds its pyproject.toml")
	case req.wantsWheels() || p.hasPython():
		return p.wheelsErr
	}
	return nil
}

// addVersion also settles whether the sources are the working tree, or a fresh checkout.
func (plan *Plan) addVersion(ctx context.Context) (err error) {
	p, request := plan.Project, plan.versionRequest()
	plan.Version, err = tagging.Resolve(ctx, request)
	if err != nil && !plan.wantsWheels() && !p.app.HoldsVersion() {
		// Such an executable has no version, so a mistake among the tags need not stop it.
		plan.Version, err = tagging.State(ctx, request)
	}
	if err != nil {
		return err
	}
	plan.release, err = NewRelease(plan.Version)
	if err != nil && plan.wantsWheels() {
		return err
	}
	// A clean tree can still hold stale ignored files, so a release never reads it.
	isRelease := plan.wantsWheels() && plan.Version.Tag != "" && plan.Version.Commit != ""
	plan.NeedsCheckout = plan.Fresh || isRelease
	return nil
}

func (plan *Plan) versionRequest() tagging.Request {
	p := plan.Project
	return tagging.Request{
		Dir: p.Config.Dir, Rules: p.TagRules(), Tag: plan.Tag, CITag: ci.Detect(os.Getenv).Tag, Fresh: plan.Fresh,
	}
}

// passedOverTag warns when only uncommitted changes keep this build from being a release.
func (plan *Plan) passedOverTag(ctx context.Context) []string {
	if plan.Version.Clean || plan.Version.Commit == "" || plan.Version.Tag != "" {
		return nil
	}
	request := plan.versionRequest()
	request.Fresh = true
	committed, err := tagging.Resolve(ctx, request)
	if err != nil || committed.Tag == "" {
		return nil
	}
	return []string{fmt.Sprintf("HEAD is tagged %s, but the working tree has uncommitted changes, so this is a "+
		"development build; pass --fresh to build the tag", committed.Tag)}
}

func (plan *Plan) addArtifacts(ctx context.Context) error {
	p := plan.Project
	plan.Artifacts = p.programs(plan.Platforms)
	if plan.wantsWheels() {
		wanted := map[Kind]bool{
			Executable: plan.Executables, Sidecar: plan.Executables, RuntimeWheel: plan.RuntimeWheels, SDKWheel: plan.SDKWheels,
		}
		plan.Artifacts = slices.DeleteFunc(p.artifacts(plan.Platforms), func(a *Artifact) bool { return !wanted[a.Kind] })
		plan.WheelDir = p.WheelDir(plan.OutputDir)
	}
	var appErr error
	if plan.shipsApp() || plan.wheelsNeedApp() {
		plan.Exe, appErr = plan.planApp(ctx)
	}
	if appErr != nil || !plan.wantsWheels() {
		return appErr
	}
	return problems.Join(p.wheels.CheckTools(), plan.checkWheelFiles())
}

func (plan *Plan) checkWheelFiles() error {
	p := plan.Project
	if !plan.shipsApp() {
		return nil
	}
	holdsApp := files.Within(plan.WheelDir, filepath.Join(p.Home, p.Config.App.Dir))
	if holdsApp || plan.WheelDir == p.exeDir() {
		return sharedOutputDirError(plan.WheelDir)
	}
	mayMakeFiles := plan.Exe.App.Build != "" || plan.Exe.Install != nil || plan.release.Fresh
	if mayMakeFiles {
		return nil
	}
	return p.wheels.CheckFiles()
}

func sharedOutputDirError(dir string) error {
	return fmt.Errorf("the wheels need a folder of their own, not %s; give --output-dir another", dir)
}

// NewRelease is what the wheels of a version share.
func NewRelease(version tagging.Version) (wheel.Release, error) {
	release := wheel.Release{
		Version: version.PEP440, Generator: "nodewheel " + ToolVersion,
		Origin: contents.Origin{Commit: version.Commit, Clean: version.Clean},
	}
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch != "" {
		seconds, err := strconv.ParseUint(epoch, 10, 32)
		if err != nil {
			return release, fmt.Errorf("SOURCE_DATE_EPOCH is %q; set it to whole seconds since 1970, "+
				"as `git log -1 --format=%%ct` prints, or unset it", epoch)
		}
		release.Time = time.Unix(int64(seconds), 0).UTC()
	}
	return release, nil
}
