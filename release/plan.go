package release

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"nodewheel/ci"
	"nodewheel/exe"
	"nodewheel/exe/contents"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/problems"
	"nodewheel/internal/setting"
	"nodewheel/release/checkout"
	"nodewheel/tagging"
	"nodewheel/wheel"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/platform"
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
	failures := []error{plan.checkCheckout(ctx), plan.addArtifacts(ctx)}
	if req.wantsWheels() {
		failures = append(failures, p.checkUpgrade(ctx))
	}
	if err := problems.Join(failures...); err != nil {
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

// hasPython reports a project with packages of its own, which every build keeps ready for local development.
func (p *Project) hasPython() bool { return len(p.Config.SDK) > 0 || p.Config.Runtime.Project != "" }

// addVersion also settles whether the sources are the working tree, or a fresh checkout.
func (plan *Plan) addVersion(ctx context.Context) (err error) {
	p := plan.Project
	request := tagging.Request{
		Dir: p.Config.Dir, Rules: p.TagRules(), Tag: plan.Tag, CITag: ci.Detect(os.Getenv).Tag, Fresh: plan.Fresh,
	}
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
	if plan.wantsWheels() {
		plan.Warnings = slices.Concat(p.unconfiguredPython(), plan.passedOverTag(ctx, request), p.commandsLostOnUpgrade(ctx))
	}
	// A clean tree can still hold stale ignored files, so a release never reads it.
	isRelease := plan.wantsWheels() && plan.Version.Tag != "" && plan.Version.Commit != ""
	plan.NeedsCheckout = plan.Fresh || isRelease
	return nil
}

// passedOverTag warns when only uncommitted changes keep this build from being a release.
func (plan *Plan) passedOverTag(ctx context.Context, request tagging.Request) []string {
	if plan.Version.Clean || plan.Version.Commit == "" || plan.Version.Tag != "" {
		return nil
	}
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

// wheelsNeedApp reports a release of wheels alone, whose files the app's build or its own install scripts may make.
func (plan *Plan) wheelsNeedApp() bool {
	app := plan.Project.app
	if !plan.isFresh() || plan.SkipBuild || app.Dir == "" {
		return false
	}
	if app.Build != "" {
		return true
	}
	project, err := npm.FindProject(app.Dir)
	if err != nil || !plan.Project.hasPython() {
		return false
	}
	hooks, _ := project.OwnHooks(false) // Wheels can be made beside an app that is broken.
	return len(hooks) > 0
}

func (plan *Plan) planApp(ctx context.Context) (*exe.Plan, error) {
	app, err := plan.app(ctx)
	if err != nil {
		return nil, err
	}
	if !plan.shipsApp() {
		planned, err := exe.NewPlan(ctx, app, nil)
		if err != nil {
			return nil, fmt.Errorf("%w\nA release's wheel is made after the app's install and build. If it needs neither, "+
				"pass --skip-build", err)
		}
		return planned, nil
	}
	planned, err := exe.NewPlan(ctx, app, plan.Platforms)
	if err == nil && plan.wantsWheels() {
		planned.CheckNode = plan.Project.checkStatedTag
	}
	return planned, err
}

// checkStatedTag refuses a tag in the config that Node itself cannot meet.
func (p *Project) checkStatedTag(ctx context.Context, on target.Platform, node nodedist.Node) error {
	stated := p.Config.Runtime.PlatformTag(on)
	if stated == "" || on.Libc == target.Musl { // musl has only one tag, which Load has checked.
		return nil
	}
	var scan platform.Scan
	err := archive.File{Source: node.Binary}.Read(func(content *io.SectionReader) error {
		_, err := scan.Add(ctx, "Node "+node.Version, content, content.Size())
		return err
	})
	if err != nil {
		return err
	}
	if err := scan.Require(stated); err != nil {
		return setting.Errorf("runtime.platform-tags."+on.String(), "%w", err)
	}
	return nil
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

// app is the project's app, with what this build adds.
func (plan *Plan) app(ctx context.Context) (exe.App, error) {
	p, version := plan.Project, plan.Version
	app := p.app
	app.Fresh, app.Version = plan.isFresh(), version.PEP440
	// `exe` alone is for development, even on a tagged commit, unless it takes the release's path.
	app.Strong = version.Tag != "" && (plan.wantsWheels() || plan.Fresh)
	if plan.isThin() {
		app.ThinFolder, app.StatesTags = p.wheels.Runtime().Settings.Folder(), len(p.Config.Runtime.PlatformTags) > 0
	}
	if plan.SkipBuild {
		app.Build = ""
	}
	products, err := p.developmentProducts(ctx)
	if err != nil {
		return app, err
	}
	app.Omit = slices.Concat(app.Omit, products)
	// The cache may lie inside the app. But a fresh checkout lies inside the cache.
	cacheDir, err := cache.Dir()
	if !plan.release.Fresh {
		app.Omit = append(app.Omit, cacheDir)
	}
	return app, err
}

// developmentProducts lists what builds have put in the team's own runtime package.
func (p *Project) developmentProducts(ctx context.Context) ([]string, error) {
	if !p.hasPython() {
		return nil, nil
	}
	return p.wheels.Runtime().ProductPaths(ctx)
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
