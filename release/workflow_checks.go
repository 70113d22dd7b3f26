package release

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/exe/npm"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/release/checkout"
	"nodewheel/release/config"
	"nodewheel/release/publish"
)

// What works on a developer's machine, but would fail on a runner, once a tag is spent.

// fitForRunner refuses what is sure to fail, in any project.
func (p *Project) fitForRunner(ctx context.Context, root string, foresee func() forecast) error {
	c := p.Config
	failures := []error{config.CheckSecrets("smoke.env", c.Smoke.Env), p.refuseSkippedSources(ctx, root, foresee)}
	if c.Publish.RepositoryURL != "" {
		failures = append(failures, p.withIndex(publish.Settings{}).Config.Check())
	}
	handedIn := slices.IndexFunc(c.SDK, func(sdk config.SDK) bool { return sdk.Wheel != "" })
	if handedIn >= 0 && c.App.Build == "" {
		failures = append(failures, setting.Errorf(fmt.Sprintf("sdk[%d].wheel", handedIn+1),
			"the pipeline cannot make this wheel; build it in app.build, or give that [[sdk]] a project instead"))
	}
	if c.CI.GitHubRelease && c.Runtime.IsThin() {
		failures = append(failures, errNoArchives)
	}
	shipsNode := p.manifest != nil && !c.Runtime.IsThin()
	if c.CI.Update != "" && p.wrappedTool() == "" && !shipsNode {
		failures = append(failures, setting.Errorf("ci.update",
			"this project wraps no npm tool and ships no Node, so there is nothing to update; remove this key"))
	}
	return errors.Join(failures...)
}

// installsOnRunner refuses an app whose package manager the jobs could not get.
func (p *Project) installsOnRunner(app *npm.Project) error {
	tool := app.Manager.Tool()
	// Corepack would take the day's latest pnpm, or Yarn 1.
	needsPin := app.Manager == npm.PNPM || app.Manager == npm.Berry
	switch {
	case needsPin && !strings.HasPrefix(app.RootManifest.PackageManager, tool+"@"):
		return fmt.Errorf(`the pipeline must know which %s to install; add "packageManager": "%[1]s@VERSION" to %s, `+
			"with what `%[1]s --version` prints", tool, filepath.Join(app.Root, "package.json"))
	case p.Config.CI.Update != "" && p.wrappedTool() != "" && app.Manager != npm.NPM:
		return setting.Errorf("ci.update", "`nodewheel update` works with npm's lock file only; remove this key")
	}
	_, err := app.PinnedNpm()
	return err
}

// doubtsOfRunner warns of what only the user can judge.
func (p *Project) doubtsOfRunner(
	ctx context.Context, pipeline ci.Pipeline, root string, foresee func() forecast,
) (warnings []string) {
	if pipeline.Nodewheel.Tag != "" {
		warnings = append(warnings, fmt.Sprintf("ci.nodewheel names a tag, and whoever can move it chooses what the "+
			"publishing job runs. Write its commit after the # instead; `git ls-remote GIT_URL '%s*'` shows that", pipeline.Nodewheel.Tag))
	}
	skipped, _ := checkout.Skippable(ctx, root) // fitForRunner reports a failure.
	if len(skipped) > 0 {
		warnings = append(warnings, "the pipeline builds without these submodules, which have `update = none`:"+
			progress.List(skipped))
	}
	if pipeline.Wraps && len(pipeline.Setup.Steps) == 0 {
		warnings = append(warnings, "there is no package.json, so the pipeline wraps another tool's executables. "+
			"Unless they are committed, name a file in ci.build-setup whose steps make or fetch them")
	}
	if p.Config.Sign.IsSet() && !pipeline.Signing.IsWanted() {
		warnings = append(warnings, "[sign] has no command for any of the targets, so the pipeline signs nothing")
	}
	if p.appErr == nil {
		warnings = append(warnings, p.foreseeLacking(ctx, foresee)...)
	}
	return warnings
}
