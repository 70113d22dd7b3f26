package release

import (
	"context"
	"fmt"
	"path/filepath"

	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/release/output"
	"nodewheel/release/smoke"
	"nodewheel/wheel/audit"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
)

// Smoke installs this machine's wheels from dir ("" for the default) with the given Python, and tries them.
func (p *Project) Smoke(ctx context.Context, dir, python string) (smoke.Result, error) {
	dir = p.WheelDir(dir)
	host, err := smoke.Platform(ctx, python)
	if err != nil {
		return smoke.Result{}, err
	}
	names := output.ListWheels(dir)
	if len(names) == 0 {
		return smoke.Result{}, noWheelsError(dir)
	}
	want, err := p.expectationFor(dir, []target.Platform{host})
	if err != nil {
		return smoke.Result{}, err
	} else if want != nil {
		names = p.ownWheels(dir)
	}
	req := smoke.Request{Python: python, Command: p.Config.Smoke.Run, Dir: p.Config.Dir, Env: p.Config.Smoke.Env}
	for _, name := range names {
		on, _ := platform.Of(name.Platform) // An unknown tag gives no platform.
		if on == host || name.Platform == metadata.AnyPlatform {
			req.Wheels = append(req.Wheels, filepath.Join(dir, name.String()))
		}
	}
	req.Check = func(ctx context.Context) (smoke.Runtime, error) {
		runtime, err := checkInstallable(ctx, dir, req.Wheels, want)
		if err == nil && runtime.Executable == "" {
			err = fmt.Errorf("%s has no runtime wheel for this machine (%s); make one with `nodewheel build`", dir, host)
		}
		return runtime, err
	}
	return smoke.Run(ctx, req)
}

// checkInstallable audits the wheels that one machine takes from dir, and describes their runtime if they have one.
func checkInstallable(ctx context.Context, dir string, wheels []string, want *audit.Expectation) (runtime smoke.Runtime, err error) {
	notePlace := func(_ string, packed *payload.Reader) error {
		runtime.AvoidsDots = packed.Launch.AvoidsDots
		return nil
	}
	report, err := audit.Set(ctx, wheels, want, audit.Options{NoUpload: true, OnPayload: notePlace})
	if err != nil {
		return runtime, err
	}
	for _, w := range report.Wheels {
		if w.Runtime() != nil {
			runtime.RuntimeRecord = *w.Runtime()
		}
	}
	// pip would fetch a missing member of the set from an index, and a stranger's code would be tried.
	err = report.Err()
	if err != nil && len(wheels) > 0 {
		return runtime, fmt.Errorf("the wheels in %s are no whole set for this machine:\n%w", dir, err)
	}
	return runtime, nil
}
