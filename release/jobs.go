package release

import (
	"context"

	"nodewheel/ci"
	"nodewheel/exe/target"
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

// Archives writes into dir an archive of each executable in the release's wheels, and their checksums. They are made
// from the wheels, so they hold the very bytes that the index has.
func (p *Project) Archives(ctx context.Context, dir string) (paths []string, version string, err error) {
	report, err := p.checkRelease(ctx, p.WheelDir(""), p.Config.Exe.Platforms())
	if err == nil {
		err = report.Err()
	}
	if err != nil {
		return nil, "", err
	}
	var wheels []assets.Wheel
	for _, w := range report.Wheels {
		if w.Provenance != nil && w.Provenance.Runtime != nil {
			wheels = append(wheels, assets.Wheel{Path: w.Path, Runtime: *w.Provenance.Runtime})
		}
	}
	version = report.Wheels[0].Metadata.Version
	paths, err = assets.Write(ctx, dir, p.Name, version, wheels)
	return paths, version, err
}
