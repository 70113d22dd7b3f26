package release

import (
	"context"

	"nodewheel/exe"
	"nodewheel/wheel"
)

// stageTargets makes the executables, and each one's wheel as soon as it is ready.
func (b *build) stageTargets(ctx context.Context) error {
	if !b.Executables {
		return b.wrapExisting(ctx)
	}
	prepared, err := b.Exe.Prepare(ctx, b.cache)
	if err != nil {
		return err
	}
	if err := b.settleIgnored(b.ignored); err != nil {
		return err
	}
	return prepared.Build(ctx, b.release.Origin, b.exeOut.Stage, func(ctx context.Context, e exe.Executable) error {
		b.Artifacts.For(e.Platform).Of(Executable)[0].Note = e.Summary()
		b.warn(e.Notes...)
		b.mutex.Lock()
		b.staged = append(b.staged, e)
		b.mutex.Unlock()
		return b.stageRuntimeWheel(ctx, e)
	})
}

func (b *build) stageRuntimeWheel(ctx context.Context, e exe.Executable) error {
	for _, a := range b.Artifacts.For(e.Platform).Of(RuntimeWheel) {
		built, err := b.runtime.BuildRuntime(ctx, b.release, b.forWheel(e), b.wheelOut.Stage)
		if err != nil {
			return err
		}
		a.setWheel(built)
	}
	return nil
}

func (b *build) forWheel(e exe.Executable) wheel.Executable {
	tag := b.Project.Config.Runtime.PlatformTag(e.Platform)
	return wheel.Executable{Platform: e.Platform, Path: e.Path, Sidecars: e.Sidecars, Tag: tag}
}

func (b *build) stageSDKs(ctx context.Context) error {
	if !b.SDKWheels {
		return nil
	}
	wheels, err := b.Project.wheels.BuildSDKs(ctx, b.release, b.wheelOut.Stage)
	for i, built := range wheels {
		b.Artifacts.Of(SDKWheel)[i].setWheel(built)
	}
	return err
}

func (a *Artifact) setWheel(built wheel.Built) {
	a.Path, a.Size, a.SHA256, a.Tag, a.Note = built.Path, built.Size, built.SHA256, built.Tag, built.Raised()
	a.Backend = built.Backend
}
