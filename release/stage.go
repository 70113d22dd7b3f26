package release

import (
	"cmp"
	"context"
	"errors"

	"nodewheel/exe"
	"nodewheel/exe/closure"
	"nodewheel/exe/target"
	"nodewheel/internal/problems"
	"nodewheel/release/wrapper"
	"nodewheel/wheel"
)

// stage writes every artifact into its stage. It goes on after an error, so that one build shows all that is wrong.
func (b *build) stage(ctx context.Context) error {
	b.artifacts = b.Artifacts.clone()
	lackErr := b.settleAccount(ctx)
	runtime, pageErr := b.runtimeWheels(ctx)
	earlier := problems.Join(lackErr, pageErr, b.stageSDKs(ctx))
	if !b.shipsApp() {
		return problems.Join(earlier, b.wrapExisting(ctx, runtime))
	}
	app := b.prepared
	if earlier != nil {
		app = app.ForErrors()
	}
	dir, err := b.programDir()
	if err != nil {
		return err
	}
	// Each executable's wheel is made as soon as it is ready.
	err = app.Build(ctx, b.release.Origin, dir, func(ctx context.Context, e exe.Executable) error {
		b.warn(e.Notes...)
		b.record(e)
		return b.stageRuntimeWheel(ctx, runtime, e)
	})
	// A missing entry is one of the files that the account has found lacking.
	isSaidAlready := lackErr != nil && errors.Is(err, closure.ErrNoEntry)
	if isSaidAlready {
		return earlier
	}
	return problems.Join(earlier, err)
}

// programDir is where the executables and the sidecars are written.
func (b *build) programDir() (_ string, err error) {
	if b.Executables {
		return b.exeOut.Stage, nil
	}
	b.sidecarDir, err = b.cache.TempDir()
	return b.sidecarDir, err
}

// record notes a finished executable or image among the artifacts.
func (b *build) record(e exe.Executable) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	e.PackedFrom = nil // It is large, and only the wheel needs it.
	b.staged = append(b.staged, e)
	if b.Executables {
		b.artifacts.For(e.Platform).Of(Executable)[0].Note = e.Summary()
		return
	}
	// The plan lists a wheel for each platform, since only the app's files show whether one pure wheel serves them all.
	isPure := e.Platform == target.Platform{}
	if isPure {
		pure := &Artifact{Kind: RuntimeWheel, Name: b.Project.wheels.RuntimeName()}
		b.artifacts = append(Artifacts{pure}, b.artifacts.Of(SDKWheel)...)
	}
	b.artifacts.For(e.Platform).Of(RuntimeWheel)[0].Note = e.Summary()
}

// runtimeWheels returns the set that builds the runtime's wheels. A wrapper's wheels get the page of the tool that it
// follows. That is fetched here and not in Load, so that publishing and checking do without the npm registry.
func (b *build) runtimeWheels(ctx context.Context) (*wheel.Set, error) {
	p := b.Project
	if !b.RuntimeWheels || p.Config.Tag.Follow == "" {
		return p.wheels, nil
	}
	locked, err := wrapper.Find(p.appDir(), p.Config.Tag.Followed())
	if err != nil {
		return p.wheels, err
	}
	tool, err := locked.Fetch(ctx, b.cache)
	if err != nil {
		return p.wheels, err
	}
	page, err := tool.Page(p.appDir())
	return p.wheels.WithPage(page), err
}

// wrapExisting stages the runtime's wheels of executables that are built already.
func (b *build) wrapExisting(ctx context.Context, runtime *wheel.Set) error {
	var failures []error
	for _, a := range b.Project.programs(b.Platforms).Of(Executable) {
		built := exe.Executable{Platform: a.Platform, Path: cmp.Or(b.Wrap, a.Path)}
		failures = append(failures, b.stageRuntimeWheel(ctx, runtime, built))
	}
	return problems.Join(failures...)
}

func (b *build) stageRuntimeWheel(ctx context.Context, runtime *wheel.Set, e exe.Executable) error {
	for _, a := range b.artifacts.For(e.Platform).Of(RuntimeWheel) {
		built, err := runtime.BuildRuntime(ctx, b.release, b.forWheel(e), b.wheelOut.Stage)
		if err != nil {
			return err
		}
		a.setWheel(built)
	}
	return nil
}

func (b *build) forWheel(e exe.Executable) wheel.Executable {
	tag := b.Project.Config.Runtime.PlatformTag(e.Platform)
	return wheel.Executable{
		Platform: e.Platform, Path: e.Path, Image: e.Image, PackedFrom: e.PackedFrom, Sidecars: e.Sidecars, Tag: tag,
	}
}

func (b *build) stageSDKs(ctx context.Context) error {
	if !b.SDKWheels {
		return nil
	}
	wheels, err := b.Project.wheels.BuildSDKs(ctx, b.release, b.wheelOut.Stage)
	for i, built := range wheels {
		b.artifacts.Of(SDKWheel)[i].setWheel(built)
		b.warn(built.Warnings...)
	}
	return err
}

func (a *Artifact) setWheel(built wheel.Built) {
	a.Path, a.Size, a.SHA256, a.Tag, a.Backend = built.Path, built.Size, built.SHA256, built.Tag, built.Backend
	a.Note = cmp.Or(built.Raised(), a.Note)
}
