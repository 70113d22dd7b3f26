package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"nodewheel/release/publish"
	"nodewheel/tagging"
	"nodewheel/wheel/audit"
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
	_, want, err := p.releaseIn(dir)
	if err != nil {
		return publish.Result{}, err
	}
	report, err := p.checkFolder(ctx, dir, want)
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

// releaseIn names the wheels in a folder of this project's, and says what the config asks of it.
func (p *Project) releaseIn(dir string) ([]metadata.Filename, *audit.Expectation, error) {
	names, err := listWheels(dir)
	if err != nil {
		return nil, nil, err
	}
	want, err := p.expectationFor(dir)
	if want == nil && err == nil {
		err = fmt.Errorf("no wheel in %s belongs to a project in %s; run this in the project's folder, or name that with -C", dir, p.Config.Dir)
	}
	return names, want, err
}

// listWheels reads the names of a folder's wheels, of which there must be some.
func listWheels(dir string) (wheels []metadata.Filename, err error) {
	items, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, item := range items {
		if name, err := metadata.ParseFilename(item.Name()); err == nil && !item.IsDir() {
			wheels = append(wheels, name)
		}
	}
	if len(wheels) == 0 {
		return nil, fmt.Errorf("there are no wheels in %s; make them with `nodewheel build`, or name their folder", dir)
	}
	return wheels, nil
}
