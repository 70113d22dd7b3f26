package exe

import (
	"context"
	"slices"

	"nodewheel/exe/closure"
	"nodewheel/exe/contents"
	"nodewheel/exe/target"
)

// A form is what an image is laid out for.
type form struct {
	target.Platform      // zero for every platform, which only a thin wheel can serve
	thin            bool // it lies in a wheel as it is, and Node is elsewhere
}

func (f form) isPure() bool        { return f.Platform == target.Platform{} }
func (f form) servesWindows() bool { return f.isPure() || f.OS == target.Windows }
func (f form) servesUnix() bool    { return f.OS != target.Windows }

// hasLinks is false for Windows, where an ordinary account can make none, and for wheels, which cannot hold them.
func (f form) hasLinks() bool { return !f.thin && f.OS != target.Windows }

func (f form) String() string {
	if f.isPure() {
		return "every platform"
	}
	return f.Platform.String()
}

// layOut makes the app's image, which lacks only Node, and writes the sidecars beside out.
func (b *builder) layOut(ctx context.Context, app *closure.Closure, f form, out string) (Executable, error) {
	launch, err := b.launch(ctx, app, f)
	if err != nil {
		return Executable{}, err
	}
	sidecars, err := b.writeSidecars(app, f, out)
	if err != nil {
		return Executable{}, err
	}
	launch.NeedsNoNode = needsNoNode(app, launch.Commands, sidecars)
	notes := slices.Clone(app.Notes)
	if f.servesUnix() {
		notes = append(notes, noteFixedNodes(app, launch)...)
	}
	if !f.hasLinks() {
		if app, err = withoutLinks(app, &launch, f); err != nil {
			return Executable{}, err
		}
	}
	if f.thin {
		nameSharedEntries(app, &launch)
	}
	if f.servesUnix() {
		notes = append(notes, noteSharedEntries(launch.Commands)...)
	}
	image := &contents.Image{Launch: launch, Contents: b.account(app, f)}
	image.Files = slices.Grow(launchInputs(launch, f, b.App.ThinFolder), len(app.Files))
	for _, file := range app.Files {
		image.Files = append(image.Files, appInput(file, f.Platform))
	}
	if !launch.NeedsNoNode {
		if b.App.PackageFallback {
			addFallback(image, app)
		}
		if err := b.addNpm(image, app, f); err != nil {
			return Executable{}, err
		}
	}
	return Executable{
		Platform: f.Platform, Image: image, Sidecars: sidecars, Notes: notes,
		Files: len(app.Files), Packages: len(app.Packages), Dropped: app.Dropped, DroppedBytes: app.DroppedBytes,
	}, nil
}

func (b *builder) account(app *closure.Closure, f form) contents.Contents {
	account := contents.Contents{Platform: f.Platform, Origin: b.origin, AppDir: inPayload(app.AppDir)}
	if b.App.HoldsVersion() {
		account.Version = b.App.Version
	}
	for _, pkg := range app.Packages {
		listed := contents.Package{
			Name: pkg.Name, Version: pkg.Version, License: pkg.License, Path: inPayload(pkg.Path),
			Integrity: pkg.Integrity, Own: pkg.Own,
		}
		for _, dependency := range pkg.Dependencies {
			listed.Dependencies = append(listed.Dependencies, inPayload(dependency))
		}
		account.Packages = append(account.Packages, listed)
	}
	return account
}
