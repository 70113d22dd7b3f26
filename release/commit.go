package release

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/release/config"
	"nodewheel/release/output"
	"nodewheel/wheel"
	"nodewheel/wheel/backend"
	"nodewheel/wheel/develop"
)

// stageRecords writes what describes the new files, and marks the earlier files that they outdate.
func (b *build) stageRecords(context.Context) error {
	for _, executable := range b.artifacts.Of(Executable) {
		var names []string
		for _, sidecar := range b.artifacts.For(executable.Platform).Of(Sidecar) {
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
	for _, a := range b.artifacts.Wheels() {
		if a.Backend != nil {
			backends[a.Name] = a.Backend
		}
		wheels = append(wheels, output.Listed{File: filepath.Base(a.Path), Size: a.Size, SHA256: a.SHA256})
	}
	b.setReleasesAside()
	kept := b.wheelOut.RetireWheels(b.IsRecorded())
	if !b.IsRecorded() {
		b.wheelOut.RetireUntrueRecords(wheels)
		return nil
	}
	manifest := output.Manifest{
		Version: b.Version.PEP440, Tag: b.Version.Tag, Commit: b.Version.Commit, Clean: b.Version.Clean,
		Nodewheel: ToolVersion, Go: b.staged[0].Go, Node: b.Exe.App.Node.Version, Wheels: wheels,
		Fresh: b.release.Fresh, Ignored: b.release.Ignored, Backends: backends,
	}
	if b.isThin() {
		manifest.Layout = config.ThinLayout
	} else {
		manifest.OtherNodes = b.Exe.App.Node.StandIns(append(output.PlatformsOf(kept), b.Platforms...))
	}
	if !b.release.Time.IsZero() {
		manifest.SourceDateEpoch = new(b.release.Time.Unix())
	}
	return b.wheelOut.WriteRecords(manifest, kept)
}

// setReleasesAside saves the released wheels that this build would remove, and for which it gives no equal.
func (b *build) setReleasesAside() {
	var reason string
	switch {
	case b.Version.Tag == "":
		reason = "this is a development build"
	case b.wheelOut.HoldsSigned(b.Version.PEP440):
		reason = "signed wheels cannot be built again"
	default:
		return
	}
	for _, dir := range b.wheelOut.SetReleasesAside(b.Project.projectNames()) {
		b.warn(fmt.Sprintf("%s, so the wheels of release %s have moved to %s; "+
			"name that folder to publish them, and delete it once they are on the index", reason, filepath.Base(dir), dir))
	}
}

// prepareCommit makes the last checks, which are about the places that the commit writes to.
func (b *build) prepareCommit(ctx context.Context) error {
	for _, out := range b.outputs {
		if err := out.CheckRoom(); err != nil {
			return err
		}
	}
	set := b.developedWheels()
	if set != nil {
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
	case b.fresh == nil || c.Runtime.Project == "":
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
	for _, a := range b.artifacts {
		if a.IsWheel() {
			a.Path = b.wheelOut.Final(a.Path)
		} else {
			a.Size = cache.DiskUse(a.Path)
		}
	}
	warnings := slices.Compact(slices.Sorted(slices.Values(b.warnings)))
	return &Result{Artifacts: b.artifacts, Warnings: warnings, Editable: editable}, nil
}
