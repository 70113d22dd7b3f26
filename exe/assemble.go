package exe

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"nodewheel/exe/contents"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/progress"
)

// build makes one platform's executable at out.
func (b *builder) build(ctx context.Context, p target.Platform, out string) (Executable, error) {
	app, err := b.tree.For(ctx, p)
	if err != nil {
		return Executable{}, err
	}
	launcher, err := b.launchers[p]()
	if err != nil {
		return Executable{}, err
	}
	built, err := b.layOut(ctx, app, form{Platform: p}, out)
	if err != nil {
		return Executable{}, err
	}
	image := built.Image
	built.Image, built.PackedFrom, built.Path, built.Go = nil, image, out, launcher.Go
	if !image.Launch.NeedsNoNode {
		node, err := b.nodes[p]()
		if err != nil {
			return Executable{}, err
		}
		notes, err := noteLibraries(node, p)
		if err != nil {
			return Executable{}, err
		}
		built.Notes, built.OtherNode = append(built.Notes, notes...), b.App.Node.StandIns(b.Platforms)[p]
		if err := addNode(image, node, p); err != nil {
			return Executable{}, err
		}
	}
	avoids, cause := avoidsDots(b.App, app)
	image.Launch.AvoidsDots = avoids
	if cause != "" {
		built.Notes = append(built.Notes, noteDots(cause))
	}
	if err := addLauncher(image, launcher); err != nil {
		return Executable{}, err
	}
	return built, b.pack(ctx, image, launcher, out)
}

// addNode adds Node and its licence to an image.
func addNode(image *contents.Image, node nodedist.Node, p target.Platform) (err error) {
	if image.Launch.Node, err = describeNode(node, p); err != nil {
		return err
	}
	program, programErr := nodeInput(node, p)
	license, licenseErr := fileInput(payload.Input{Path: contents.NodeLicense, Source: node.License, Lane: payload.Record})
	if err := cmp.Or(programErr, licenseErr); err != nil {
		return err
	}
	image.Files = append(image.Files, program, license)
	account := &image.Contents
	account.Node, account.NodeSHA256, account.NodeWheel = node.Version, node.SHA256, p.NodeWheel
	return addLibraries(image, node)
}

// addLauncher completes an image for a payload, with the launcher's licences and the image's own account.
func addLauncher(image *contents.Image, launcher *stub.Launcher) error {
	image.Files = append(image.Files, launcher.Licenses...)
	account := &image.Contents
	account.Go, account.Launcher = launcher.Go, launcher.Modules
	record, err := account.Input()
	image.Files = append(image.Files, record)
	return err
}

func (b *builder) pack(ctx context.Context, image *contents.Image, launcher *stub.Launcher, out string) error {
	var total int64
	for _, in := range image.Files {
		total += in.Size
	}
	step := progress.Start(ctx, "pack "+image.Contents.Platform.String(), total)
	defer step.End()
	return launcher.Attach(out, func(file io.WriterAt) (string, error) {
		id, err := b.packer.Write(ctx, file, image.Launch, image.Files, step)
		if err != nil {
			return "", fmt.Errorf("pack the app's files: %w", err)
		}
		return id, nil
	})
}
