package release

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"nodewheel/release/output"
	"nodewheel/release/publish"
	"nodewheel/tagging"
)

// A PublishRequest says which wheels go where. The config's addresses are added to Settings.
type PublishRequest struct {
	Dir      string // "" for the default folder
	Settings publish.Settings
	Only     []string // the projects to upload; default: all
	DryRun   bool
	Warn     func(string) // gets each warning before the first upload
}

func (p *Project) withIndex(settings publish.Settings) publish.Settings {
	index := p.Config.Publish
	settings.Config = publish.Addresses{RepositoryURL: index.RepositoryURL, IndexURL: index.IndexURL}
	return settings
}

// CheckNames looks up the project's names on the index. It has nothing to say until both the names and an index
// are known.
func (p *Project) CheckNames(ctx context.Context, settings publish.Settings) (publish.Names, error) {
	if p.wheelsErr != nil {
		return publish.Names{}, nil //nolint:nilerr // Publish reports it.
	}
	released, err := tagging.Released(ctx, p.Config.Dir, p.TagRules())
	if err != nil {
		return publish.Names{}, err
	}
	names, err := publish.CheckNames(ctx, p.withIndex(settings), p.projectNames(), released)
	if errors.Is(err, publish.ErrNoAddress) {
		return publish.Names{}, nil
	}
	return names, err
}

// Publish checks that a folder holds this project's whole release, and uploads what the index lacks.
// It goes by the wheels alone, which may have come from several machines.
func (p *Project) Publish(ctx context.Context, req PublishRequest) (publish.Result, error) {
	dir := p.WheelDir(req.Dir)
	report, err := p.checkRelease(ctx, dir, p.Config.Exe.Platforms())
	if err != nil {
		return publish.Result{}, err
	}
	if err := errors.Join(report.Err(), requireRelease(report.Wheels[0].Filename.Version, dir)); err != nil {
		return publish.Result{}, fmt.Errorf("%s is not fit to publish, so nothing was uploaded:\n%w", dir, err)
	}
	if err := p.requireSigned(report); err != nil {
		return publish.Result{}, err
	}
	upload := publish.Request{
		Settings: p.withIndex(req.Settings), Only: req.Only, DryRun: req.DryRun, Warn: req.Warn,
		ProjectLimit: p.Config.Publish.ProjectLimitGB << 30,
	}
	version := report.Wheels[0].Metadata.Version
	if upload.Tag, upload.Commit, err = tagging.Find(ctx, p.Config.Dir, p.TagRules(), version); err != nil {
		return publish.Result{}, err
	}
	if req.Dir == "" {
		if err := p.refuseLeftOver(ctx, dir, upload.Tag); err != nil {
			return publish.Result{}, err
		}
	}
	for _, w := range report.Wheels {
		upload.Wheels = append(upload.Wheels, publish.Wheel{
			Path: w.Path, Size: w.Size, SHA256: w.SHA256, Metadata: w.Metadata, Provenance: w.Provenance,
		})
	}
	return publish.Run(ctx, upload)
}

// refuseLeftOver catches a new tag that was not built. The wheels of the release before would pass every other check.
func (p *Project) refuseLeftOver(ctx context.Context, dir, tag string) error {
	onHead, err := tagging.OnHead(ctx, p.Config.Dir, p.TagRules())
	if err != nil || len(onHead) == 0 || slices.Contains(onHead, tag) {
		return err
	}
	return fmt.Errorf("HEAD is %s, but the wheels in %s are those of %s; run `nodewheel build --targets=all` first, "+
		"or name that folder to publish them even so", onHead[0], dir, tag)
}

func requireRelease(version, dir string) error {
	if output.IsRelease(version) {
		return nil
	}
	remedy := "make a release with `nodewheel tag VERSION --build`"
	aside := glob(dir, "[0-9]*/"+output.SumsName)
	if len(aside) > 0 {
		remedy += ", or name the folder of one that a later build set aside, such as " + filepath.Dir(aside[len(aside)-1])
	}
	return fmt.Errorf("%s is a development version; %s", version, remedy)
}
