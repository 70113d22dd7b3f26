package release

import (
	"context"
	"os"

	"nodewheel/ci"
	"nodewheel/exe"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/setting"
	"nodewheel/release/assets"
	"nodewheel/release/output"
	"nodewheel/wheel/platform"
)

// What a pipeline's own jobs ask of the project, beside building, smoke-testing and publishing.

// Collect checks the wheels in the default folder as a set, and plans their smoke tests. If parts
// is given, it first gathers the wheels below that folder, where several runners have put theirs.
func (p *Project) Collect(ctx context.Context, parts string) (ci.Matrix, error) {
	dir := p.WheelDir("")
	if parts != "" {
		if err := output.Gather(ctx, parts, "", dir); err != nil {
			return ci.Matrix{}, err
		}
	}
	// A run may build some targets only. Publishing is what asks for all.
	var platforms []target.Platform
	var runtimes []ci.Runtime
	for _, name := range output.ListWheels(dir) {
		if on, known := platform.Of(name.Platform); known {
			platforms, runtimes = append(platforms, on), append(runtimes, ci.Runtime{Platform: on, Tag: name.Platform})
		} else if p.wheelsErr == nil && output.IsWheelOf(name, p.wheels.RuntimeName()) {
			// A pure wheel is still tried on each target.
			for _, on := range p.Config.Exe.Platforms() {
				platforms, runtimes = append(platforms, on), append(runtimes, ci.Runtime{Platform: on, Tag: on.WheelTag})
			}
		}
	}
	report, err := p.soundRelease(ctx, dir, platforms)
	if err != nil {
		return ci.Matrix{}, err
	}
	var pythons []string
	for _, w := range report.Wheels {
		pythons = append(pythons, w.Metadata.RequiresPython)
	}
	return ci.SmokeMatrix(runtimes, pythons)
}

// Gather puts the parts of a release together in the default folder. Signed wheels replace the others.
func (p *Project) Gather(ctx context.Context, parts, signed string) error {
	return output.Gather(ctx, parts, signed, p.WheelDir(""))
}

// InstallNpm gives the job the npm that the project pins, if it pins one. It returns the version that builds will use.
func (p *Project) InstallNpm(ctx context.Context) (string, error) {
	app, err := npm.FindProject(p.appDir())
	if err != nil {
		return "", err
	}
	return app.InstallPinnedNpm(ctx)
}

// Frames has releases use Node's packed frames in dir, where they are the pinned ones, and names those platforms.
// With fill, it first makes those that dir lacks.
func (p *Project) Frames(ctx context.Context, dir string, fill bool) (ready []target.Platform, err error) {
	if p.appErr != nil {
		return nil, p.appErr
	}
	c, err := cache.OpenDefault(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	// The job that fills has no login for the project's registry, so npm runs outside the project.
	node := p.app.Node
	if node.Dir, err = c.TempDir(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(node.Dir)
	for _, platform := range p.Config.Exe.Platforms() {
		isReady, err := exe.LoadFrames(c, node, platform, dir)
		canMake := exe.FramesPin(node.Version, platform) != ""
		if !isReady && fill && canMake {
			isReady, err = true, exe.SaveFrames(ctx, c, node, platform, dir)
		}
		if err != nil {
			return nil, err
		}
		if isReady {
			ready = append(ready, platform)
		}
	}
	return ready, nil
}

var errNoArchives = setting.Errorf("ci.github-release", "it attaches the executables in the wheels, and thin wheels "+
	`hold none; remove this key, or set runtime.layout = "executable"`)

// Archives writes into dir an archive of each executable in the release's wheels, and their checksums. They are made
// from the wheels, so they hold the very bytes that the index has.
func (p *Project) Archives(ctx context.Context, dir string) (paths []string, version string, err error) {
	if p.Config.Runtime.IsThin() {
		return nil, "", errNoArchives
	}
	report, err := p.soundRelease(ctx, p.WheelDir(""), p.Config.Exe.Platforms())
	if err != nil {
		return nil, "", err
	}
	var wheels []assets.Wheel
	for _, w := range report.Wheels {
		if w.Runtime() != nil {
			wheels = append(wheels, assets.Wheel{Path: w.Path, Runtime: *w.Runtime()})
		}
	}
	version = report.Wheels[0].Metadata.Version
	paths, err = assets.Write(ctx, dir, p.Name, version, wheels)
	return paths, version, err
}
