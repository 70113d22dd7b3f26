package release

import (
	"context"
	"errors"
	"fmt"

	"nodewheel/release/publish"
	"nodewheel/tagging"
	"nodewheel/wheel/metadata"
)

// A PublishRequest says which wheels go where. The config's addresses are added to Settings.
type PublishRequest struct {
	Dir      string // "" for the default folder
	Settings publish.Settings
	DryRun   bool
}

// Publish checks that a folder holds this project's whole release, and uploads what the index lacks.
// It goes by the wheels alone, which may have come from several machines.
func (p *Project) Publish(ctx context.Context, req PublishRequest) (publish.Result, error) {
	dir := p.WheelDir(req.Dir)
	report, err := p.checkRelease(ctx, dir, p.Config.Exe.Platforms())
	if err != nil {
		return publish.Result{}, err
	}
	if err := errors.Join(report.Err(), requireRelease(report.Wheels[0].Filename.Version)); err != nil {
		return publish.Result{}, fmt.Errorf("%s is not fit to publish, so nothing was uploaded:\n%w", dir, err)
	}
	upload := publish.Request{Settings: req.Settings, DryRun: req.DryRun}
	upload.Settings.Config = publish.Addresses{RepositoryURL: p.Config.Publish.RepositoryURL, IndexURL: p.Config.Publish.IndexURL}
	if upload.Tag, upload.Commit, err = tagging.Find(ctx, p.Config.Dir, p.TagRules(), report.Wheels[0].Metadata.Version); err != nil {
		return publish.Result{}, err
	}
	for _, w := range report.Wheels {
		upload.Wheels = append(upload.Wheels, publish.Wheel{Path: w.Path, Size: w.Size, SHA256: w.SHA256, Metadata: w.Metadata, Provenance: w.Provenance})
	}
	return publish.Run(ctx, upload)
}

func requireRelease(version string) error {
	if v, err := metadata.ParseVersion(version); err == nil && (v.IsDevelopment() || v.IsLocal()) {
		return fmt.Errorf("%s is a development version; cut a release with `nodewheel tag`, and build again", version)
	}
	return nil
}
