package release

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"nodewheel/exe"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/release/output"
	"nodewheel/wheel"
	"nodewheel/wheel/backend"
	"nodewheel/wheel/develop"
)

// A Result is what a build has to say beside its artifacts.
type Result struct {
	Warnings []string
	Editable string // the runtime package to `pip install -e`, or ""
}

// A build is a plan being carried out. Until the commit, its artifacts' paths are in the stages.
type build struct {
	*Plan
	exeOut, wheelOut *output.Folder // nil where nothing goes
	outputs          []*output.Folder
	cache            *cache.Cache
	working          *Project // as it is in the user's tree
	checkout         checkout // unset for a build from that tree
	cleanUps         []func()
	runtime          *wheel.Set // builds the runtime wheels
	development      develop.Sync

	mutex    sync.Mutex // guards the rest, since targets are staged side by side
	staged   []exe.Executable
	warnings []string
}

// Run is the whole build: stage, audit, commit. It fills in the plan's artifacts.
func (plan *Plan) Run(ctx context.Context) (*Result, error) {
	b := &build{Plan: plan, working: plan.Project}
	defer b.close()
	for _, step := range []func(context.Context) error{
		b.openOutputs,
		b.openCache,
		b.checkOut,
		b.addToolsPage,
		b.stageTargets,
		b.stageSDKs,
		b.audit,
		b.stageRecords,
		b.prepareCommit,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.New(b.inUsersTerms(b.Project.Config.Locate(err).Error()))
		}
	}
	// Nothing refuses from here on, and an interrupt waits: the outputs are all new, or all old.
	return b.commit(context.WithoutCancel(ctx))
}

func (b *build) openOutputs(ctx context.Context) (err error) {
	if b.Executables {
		if b.exeOut, err = output.Open(ctx, b.Project.exeDir(), output.Executables); err != nil {
			return err
		}
		b.outputs = append(b.outputs, b.exeOut)
		// Under another name, it would wait for its own lock for ever.
		if files.Same(b.exeOut.Dir, b.WheelDir) {
			return sharedOutputDirError(b.WheelDir)
		}
	}
	if b.wantsWheels() {
		if b.wheelOut, err = output.Open(ctx, b.WheelDir, output.Wheels); err != nil {
			return err
		}
		b.outputs = append(b.outputs, b.wheelOut)
	}
	return nil
}

func (b *build) openCache(ctx context.Context) (err error) {
	if !b.Executables && !b.Fresh && b.Project.Config.Tag.Follow == "" {
		return nil
	}
	if b.cache, err = cache.OpenDefault(ctx); err != nil {
		return err
	}
	b.cleanUps = append(b.cleanUps, func() { _ = b.cache.Close() }) // It can only fail to trim.
	return nil
}

func (b *build) warn(messages ...string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, message := range messages {
		b.warnings = append(b.warnings, b.inUsersTerms(message))
	}
}

func (b *build) close() {
	for _, cleanUp := range slices.Backward(b.cleanUps) {
		cleanUp()
	}
	for _, out := range b.outputs {
		out.Close()
	}
}

// stageTargets makes the executables, and each one's wheel as soon as it is ready.
func (b *build) stageTargets(ctx context.Context) error {
	if !b.Executables {
		return b.wrapExisting(ctx)
	}
	return b.Exe.Build(ctx, b.cache, b.exeOut.Stage, func(ctx context.Context, e exe.Executable) error {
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

// stageRecords writes what describes the new files, and marks the earlier files that they outdate.
func (b *build) stageRecords(context.Context) error {
	for _, executable := range b.Artifacts.Of(Executable) {
		var names []string
		for _, sidecar := range b.Artifacts.For(executable.Platform).Of(Sidecar) {
			names = append(names, filepath.Base(sidecar.Path))
		}
		if err := b.exeOut.RecordSidecars(filepath.Base(executable.Path), names); err != nil {
			return err
		}
	}
	if !b.wantsWheels() {
		return nil
	}
	var wheels []output.Listed
	backends := map[string]*backend.Used{}
	for _, a := range b.Artifacts.Wheels() {
		if a.Backend != nil {
			backends[a.Name] = a.Backend
		}
		wheels = append(wheels, output.Listed{File: filepath.Base(a.Path), Size: a.Size, SHA256: a.SHA256})
	}
	kept := b.wheelOut.RetireWheels(b.Executables)
	if !b.Executables { // Single wheels are no release to describe.
		b.wheelOut.RetireUntrueRecords(wheels)
		return nil
	}
	manifest := output.Manifest{
		Version: b.Version.PEP440, Tag: b.Version.Tag, Commit: b.Version.Commit, Clean: b.Version.Clean,
		Nodewheel: ToolVersion, Go: b.staged[0].Go, Node: b.Exe.App.Node.Version, Wheels: wheels,
		Fresh: b.Fresh, Ignored: b.release.Ignored, Backends: backends,
	}
	if !b.release.Time.IsZero() {
		manifest.SourceDateEpoch = new(b.release.Time.Unix())
	}
	return b.wheelOut.WriteRecords(manifest, kept)
}

// prepareCommit makes the last checks, which are about the places that the commit writes to.
func (b *build) prepareCommit(ctx context.Context) error {
	for _, out := range b.outputs {
		if err := out.CheckRoom(); err != nil {
			return err
		}
	}
	if set := b.developedWheels(); set != nil {
		var executables []wheel.Executable
		for _, e := range b.staged {
			executables = append(executables, b.forWheel(e))
		}
		sync, err := develop.Prepare(ctx, set, executables, filepath.Join(b.exeOut.Dir, "python"))
		if err != nil {
			return err
		}
		b.development = *sync
	}
	return context.Cause(ctx)
}

// developedWheels is the Python side whose package for local development this build updates, or nil.
func (b *build) developedWheels() *wheel.Set {
	c := b.working.Config
	switch {
	case !b.Executables || !b.Project.hasPython():
		return nil
	case !b.Fresh || c.Runtime.Project == "":
		return b.Project.wheels
	case c.Runtime.DefaultConfig != "" && !files.Exists(c.Path(c.Runtime.DefaultConfig)):
		return nil // Only the checkout's build has made it, so nobody has developed in this tree.
	}
	return b.working.wheels // The team's own package is used from their tree, not from the checkout.
}

func (b *build) commit(ctx context.Context) (*Result, error) {
	// This reads the staged executables, so it goes first.
	editable, err := b.development.Apply(ctx)
	if err != nil {
		return nil, err
	}
	for _, out := range b.outputs {
		if err := out.Commit(); err != nil {
			return nil, err
		}
	}
	for _, a := range b.Artifacts {
		if a.IsWheel() {
			a.Path = b.wheelOut.Final(a.Path)
		} else {
			a.Size = cache.DiskUse(a.Path)
		}
	}
	return &Result{Warnings: slices.Compact(slices.Sorted(slices.Values(b.warnings))), Editable: editable}, nil
}

// inUsersTerms names files as the user knows them. The stages and the checkout are about to go.
func (b *build) inUsersTerms(message string) string {
	for _, out := range b.outputs {
		message = strings.ReplaceAll(message, out.Stage, out.Dir)
	}
	if b.checkout.dir != "" {
		message = strings.ReplaceAll(message, b.checkout.dir, b.checkout.root)
	}
	return message
}
