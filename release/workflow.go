package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/ci/github"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/git"
	"nodewheel/release/config"
	"nodewheel/release/output"
	"nodewheel/wheel/platform"
)

// Workflows returns the project's GitHub workflows, and the root of the repository that they belong in.
func (p *Project) Workflows() (root string, workflows ci.Files, err error) {
	if p.appErr != nil {
		return "", nil, p.appErr
	}
	app, err := npm.FindProject(p.appDir())
	if err != nil {
		return "", nil, err
	}
	c := p.Config
	if err := p.fitForRunner(app); err != nil {
		return "", nil, err
	}
	pipeline := ci.Pipeline{
		Name: p.Name, TagPrefix: c.Tag.Prefix, Node: c.Exe.Node, NodeMajor: c.Exe.NodeMajor(), Targets: c.Exe.Platforms(),
		Corepack: app.Manager != npm.NPM, Nodewheel: c.CI.Nodewheel, Native: c.CI.Native,
	}
	dir, err := filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return "", nil, err
	}
	root = cmp.Or(git.Root(dir), dir)
	if pipeline.Dir, err = filepath.Rel(root, dir); err != nil {
		return "", nil, err
	}
	if lock, err := filepath.Rel(root, app.LockFile); err == nil && filepath.IsLocal(lock) {
		pipeline.LockFile = lock
	}
	workflows, err = github.Workflows(pipeline)
	return root, workflows, err
}

// fitForRunner reports what builds on a developer's machine, but would fail on a runner, once a tag is spent.
func (p *Project) fitForRunner(app *npm.Project) error {
	if p.Config.App.Build == "" && slices.ContainsFunc(p.Config.SDK, func(sdk config.SDK) bool { return sdk.Wheel != "" }) {
		return errors.New("the generated workflow cannot make the wheel that sdk.wheel names; build it in app.build, or give that [[sdk]] a project instead")
	}
	// Corepack would take the day's latest pnpm, or Yarn 1.
	tool := app.Manager.Tool()
	if (app.Manager == npm.PNPM || app.Manager == npm.Berry) && !strings.HasPrefix(app.RootManifest.PackageManager, tool+"@") {
		return fmt.Errorf(`the workflow must know which %s to install; add "packageManager": "%[1]s@VERSION" to %s, with what `+"`%[1]s --version` prints",
			tool, filepath.Join(app.Root, "package.json"))
	}
	return nil
}

// Collect checks the wheels in the default folder as a set, and plans their smoke tests. If parts
// is given, it first gathers the wheels below that folder, where several runners have put theirs.
func (p *Project) Collect(ctx context.Context, parts string) (ci.Matrix, error) {
	dir := p.WheelDir("")
	if parts != "" {
		if err := output.Gather(ctx, parts, dir); err != nil {
			return ci.Matrix{}, err
		}
	}
	// A run may build some targets only. Publishing is what asks for all.
	var platforms []target.Platform
	var runtimes []ci.Runtime
	for _, name := range output.ListWheels(dir) {
		if on, known := platform.Of(name.Platform); known {
			platforms, runtimes = append(platforms, on), append(runtimes, ci.Runtime{Platform: on, Tag: name.Platform})
		}
	}
	report, err := p.checkRelease(ctx, dir, platforms)
	if err == nil {
		err = report.Err()
	}
	if err != nil {
		return ci.Matrix{}, err
	}
	var pythons []string
	for _, w := range report.Wheels {
		pythons = append(pythons, w.Metadata.RequiresPython)
	}
	return ci.SmokeMatrix(runtimes, pythons)
}
