package release

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe"
	"nodewheel/internal/cache"
	"nodewheel/tagging"
	"nodewheel/wheel"
	"nodewheel/wheel/develop"
)

// A Result is what a build has put in place.
type Result struct {
	Version     tagging.Version
	Executables []exe.Executable
	Wheels      []wheel.Built // the runtime's, then the SDKs'
	Warnings    []string
	Editable    string // the runtime package to `pip install -e`, or ""
}

// Run builds, checks, and only then replaces the earlier outputs.
func (p *Plan) Run(ctx context.Context) (*Result, error) {
	exeOut, err := openOutput(ctx, p.ExeDir, ignoreAll)
	if err != nil {
		return nil, err
	}
	defer exeOut.close()
	var wheelOut *output
	if p.WheelDir != "" {
		if exeOut.is(p.WheelDir) {
			return nil, notTheWheelsOwn(p.WheelDir)
		}
		if wheelOut, err = openOutput(ctx, p.WheelDir, ignoreWheels); err != nil {
			return nil, err
		}
		defer wheelOut.close()
	}

	result, err := p.stage(ctx, exeOut, wheelOut)
	if err != nil {
		return nil, err
	}
	for _, e := range result.Executables {
		result.Warnings = append(result.Warnings, e.Notes...)
	}
	result.Warnings = slices.Compact(slices.Sorted(slices.Values(result.Warnings)))
	if wheelOut != nil {
		if err := p.finishWheels(ctx, wheelOut, result); err != nil {
			return nil, err
		}
	}
	if err := p.commitExecutables(exeOut, result.Executables); err != nil {
		return nil, err
	}
	if p.Wheels != nil {
		var synced []wheel.Executable
		for _, e := range result.Executables {
			synced = append(synced, p.project.forWheel(e))
		}
		sync, err := develop.Prepare(ctx, p.Wheels, synced, filepath.Join(p.ExeDir, "python"))
		if err != nil {
			return nil, err
		}
		if result.Editable, err = sync.Apply(ctx); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// stage makes the executables and, with wheelOut, each one's wheel as soon as it is ready.
func (p *Plan) stage(ctx context.Context, exeOut, wheelOut *output) (*Result, error) {
	dir, err := cache.Dir()
	if err != nil {
		return nil, err
	}
	c, err := cache.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer c.Close()

	platforms := p.Exe.Platforms
	result := &Result{Version: p.Version, Executables: make([]exe.Executable, len(platforms))}
	p.Exe.App.Omit = append(p.Exe.App.Omit, dir)
	if wheelOut != nil {
		result.Wheels = make([]wheel.Built, len(platforms))
	}
	return result, p.Exe.Build(ctx, c, exeOut.stage, func(ctx context.Context, e exe.Executable) (err error) {
		i := slices.Index(platforms, e.Platform)
		result.Executables[i] = e
		if wheelOut != nil {
			result.Wheels[i], err = p.Wheels.BuildRuntime(ctx, p.release, p.project.forWheel(e), wheelOut.stage)
		}
		if err != nil && ctx.Err() == nil {
			// The stage is about to go, so its path would only mislead.
			return errors.New(strings.ReplaceAll(err.Error(), stageName+string(os.PathSeparator), ""))
		}
		return err
	})
}

func (p *Project) forWheel(e exe.Executable) wheel.Executable {
	return wheel.Executable{Platform: e.Platform, Path: e.Path, Sidecars: e.Sidecars, Tag: p.Config.Runtime.PlatformTag(e.Platform)}
}

// finishWheels adds the SDKs, checks the whole set, and puts it in place with its records.
func (p *Plan) finishWheels(ctx context.Context, out *output, result *Result) error {
	sdks, err := p.Wheels.BuildSDKs(ctx, p.release, out.stage)
	if err != nil {
		return err
	}
	result.Wheels = append(result.Wheels, sdks...)
	want := p.project.expectation(p.Wheels, p.Exe.Platforms)
	want.Version = p.Version.PEP440
	warnings, err := p.project.checkBuilt(ctx, p.Version, result.Wheels, want)
	if err != nil {
		return err
	}
	result.Warnings = append(result.Warnings, warnings...)
	ours := append(p.Wheels.SDKNames(), p.Wheels.RuntimeName())
	stale := func(name string) bool {
		return isOtherVersion(name, ours, p.Version.PEP440) || isReplaced(name, result.Wheels)
	}
	if err := p.writeRecords(out, result, ours, stale); err != nil {
		return err
	}
	return commitWheels(out, result.Wheels, stale)
}

func (p *Plan) commitExecutables(out *output, executables []exe.Executable) error {
	for i, e := range executables {
		executables[i].Path = out.final(e.Path)
		for suffix, path := range e.Sidecars {
			e.Sidecars[suffix] = out.final(path)
		}
	}
	// What else bears a new executable's name is a sidecar that the config no longer has.
	return out.commit(func(name string) bool {
		return slices.ContainsFunc(executables, func(e exe.Executable) bool { return strings.HasPrefix(name, filepath.Base(e.Path)+"-") })
	})
}
