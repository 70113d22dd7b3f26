package release

import (
	"context"
	"fmt"
	"io"
	"slices"

	"nodewheel/exe"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/platform"
)

// The part of a plan that is about the app: whether to install and build it, and with which settings.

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
