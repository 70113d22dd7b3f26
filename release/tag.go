package release

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/git"
	"nodewheel/internal/problems"
	"nodewheel/internal/proc"
	"nodewheel/internal/sys"
	"nodewheel/release/smoke"
	"nodewheel/release/wrapper"
	"nodewheel/tagging"
)

// A TagRequest asks for the next release tag.
type TagRequest struct {
	Next         string // major, minor, patch or a version; "" for a wrapper that follows its tool
	Push, DryRun bool
	Build        bool         // first build every target as that version, and run the smoke test
	Warn         func(string) // gets each warning before the tag is cut
}

// Tagged is a tag that was cut, or that a dry run would cut.
type Tagged struct {
	tagging.NewTag
	Artifacts Artifacts     // with Build
	Smoke     *smoke.Result // with Build, if this machine is among the targets
}

// Tag gives HEAD the next release tag.
func (p *Project) Tag(ctx context.Context, req TagRequest) (*Tagged, error) {
	next, err := tagging.Next(ctx, tagging.CutRequest{Dir: p.Config.Dir, Rules: p.TagRules(), Next: req.Next, Push: req.Push})
	// Another tool's executable needs no install, whatever package.json says.
	if p.appErr == nil {
		err = problems.Join(p.requireLockFile(ctx), err)
	}
	_, upgradeErr := p.checkUpgrade(ctx) // The release's build gives the warnings.
	if err := problems.Join(err, upgradeErr); err != nil {
		return nil, err
	}
	tagged, warnings := &Tagged{NewTag: next}, p.unfollowedTool(next)
	if p.appErr == nil && !req.Build {
		warnings = slices.Concat(warnings, p.foreseeLacking(ctx, p.forecaster(ctx)), p.unreadSettings(ctx))
	}
	req.warn(warnings)
	if req.Build {
		if err := p.tryRelease(ctx, req, tagged); err != nil {
			return nil, problems.Join(err, fmt.Errorf("%s was not cut, so that version is still free", next.Tag))
		}
	}
	if req.DryRun {
		return tagged, nil
	}
	return tagged, next.Cut(ctx)
}

func (req TagRequest) warn(warnings []string) {
	for _, warning := range warnings {
		req.Warn(warning)
	}
}

// tryRelease builds and tests what the tag will give. A dry run only plans that.
func (p *Project) tryRelease(ctx context.Context, req TagRequest, tagged *Tagged) error {
	platforms := p.Config.Exe.Platforms()
	host, _ := target.Host() // The plan reports a machine that is none of ours.
	build := Request{Executables: true, RuntimeWheels: true, SDKWheels: true, Platforms: platforms, Tag: tagged.Tag}
	var toolErr error
	if slices.Contains(platforms, host) {
		toolErr = proc.Require(sys.Python, "run the smoke test")
		// Wheels that fail must not be left where publish would take them.
		build.Try = func(ctx context.Context, dir string) error {
			tried, err := p.Smoke(ctx, dir, sys.Python)
			for i, staged := range tried.Wheels {
				tried.Wheels[i] = filepath.Join(p.WheelDir(""), filepath.Base(staged))
			}
			tagged.Smoke = &tried
			return err
		}
	} else {
		req.Warn(fmt.Sprintf("this machine, %s, is none of the targets, so no smoke test runs before the tag is cut", host))
	}
	plan, err := p.Plan(ctx, build)
	err = problems.Join(err, toolErr)
	if err != nil {
		return err
	}
	if plan.Version.Commit != tagged.Commit {
		return fmt.Errorf("HEAD has moved from %.8s; run this again", tagged.Commit)
	}
	req.warn(plan.Warnings)
	if req.DryRun {
		return nil
	}
	built, err := plan.Run(ctx)
	if err != nil {
		return err
	}
	req.warn(built.Warnings)
	tagged.Artifacts = built.Artifacts
	return nil
}

// unfollowedTool warns a wrapper whose release would have another version than its tool.
func (p *Project) unfollowedTool(tag tagging.NewTag) []string {
	tool := p.wrappedTool()
	if tool == "" || p.Config.Tag.Follow != "" {
		return nil
	}
	locked, err := wrapper.Find(p.appDir(), tool)
	if err != nil || locked.Version == tag.SemVer {
		return nil
	}
	return []string{fmt.Sprintf("release %s holds %s %s. "+
		`To give each release the tool's own version, set follow = "npm:%[2]s" under [tag]`,
		tag.PEP440, tool, locked.Version)}
}

// requireLockFile reports an app that builds from this machine's node_modules, but not from a fresh checkout.
func (p *Project) requireLockFile(ctx context.Context) error {
	app, err := npm.FindProject(p.appDir())
	switch {
	case err != nil:
		return err
	case len(app.App.Dependencies)+len(app.App.OptionalDependencies) == 0:
		return nil
	case app.LockFile == "":
		return fmt.Errorf("the app has dependencies but no lock file, and a release installs only what one pins; "+
			"run `%s install` in %s, and commit the lock file", app.Manager.Tool(), app.Root)
	}
	if git.WouldIgnore(ctx, app.LockFile) {
		return fmt.Errorf("git ignores the lock file %s, so a release would be built without it; "+
			"add it with `git add --force`, and commit it", app.LockFile)
	}
	return app.RefuseSecondLock(ctx)
}
