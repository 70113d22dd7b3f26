package exe

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"nodewheel/exe/closure"
	"nodewheel/exe/contents"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/progress"
)

// parts are what one executable is made of.
type parts struct {
	launcher *stub.Launcher
	node     nodedist.Node
	app      *closure.Closure
}

// build makes one platform's executable at out.
func (b *builder) build(ctx context.Context, p target.Platform, out string) (Executable, error) {
	parts, err := b.gather(ctx, p)
	if err != nil {
		return Executable{}, err
	}
	launch, err := b.launch(ctx, parts, p)
	if err != nil {
		return Executable{}, err
	}
	sidecars, err := b.writeSidecars(parts.app, p, out)
	if err != nil {
		return Executable{}, err
	}
	if p.OS == target.Windows {
		if parts.app, err = fitForWindows(parts.app, &launch); err != nil {
			return Executable{}, err
		}
	}
	inputs, err := b.inputs(parts, launch, p)
	if err != nil {
		return Executable{}, err
	}

	notes, err := b.notes(parts, launch, p)
	if err != nil {
		return Executable{}, err
	}

	var total int64
	for _, in := range inputs {
		total += in.Size
	}
	step := progress.Start(ctx, "pack "+p.String(), total)
	defer step.End()
	app := parts.app
	built := Executable{
		Platform: p, Path: out, Sidecars: sidecars, Go: parts.launcher.Go, Notes: notes,
		Files: len(app.Files), Packages: len(app.Packages), Dropped: app.Dropped, DroppedBytes: app.DroppedBytes,
	}
	return built, parts.launcher.Attach(out, func(file io.WriterAt) (string, error) {
		id, err := b.packer.Write(ctx, file, launch, inputs, step)
		if err != nil {
			return "", fmt.Errorf("pack the app's files: %w", err)
		}
		return id, nil
	})
}

// notes are what the user should know of an executable.
func (b *builder) notes(parts parts, launch payload.Launch, p target.Platform) ([]string, error) {
	notes, err := noteLibraries(parts.node, p)
	if p.OS != target.Windows {
		notes = slices.Concat(notes, noteFixedNodes(parts.app, launch), noteSharedEntries(launch.Commands))
	}
	if _, why := avoidsDots(b.App, parts.app); why != "" {
		notes = append(notes, why)
	}
	return append(notes, parts.app.Notes...), err
}

func (b *builder) gather(ctx context.Context, p target.Platform) (parts parts, err error) {
	if parts.app, err = b.tree.For(ctx, p); err != nil {
		return parts, err
	}
	if parts.node, err = b.nodes[p](); err != nil {
		return parts, err
	}
	parts.launcher, err = b.launchers[p]()
	return parts, err
}

func (b *builder) inputs(parts parts, launch payload.Launch, p target.Platform) ([]payload.Input, error) {
	inputs := slices.Concat(parts.launcher.Licenses, launchInputs(launch, parts.app, p))
	for _, in := range []payload.Input{
		{
			Path: launch.Node.Path, Kind: payload.Executable, Source: parts.node.Binary,
			Lane: payload.NodeLane, Code: codeOf[p.Arch],
		},
		{Path: contents.NodeLicense, Source: parts.node.License, Lane: payload.Record},
	} {
		info, err := os.Stat(in.Source)
		if err != nil {
			return nil, err
		}
		in.Size = info.Size()
		inputs = append(inputs, in)
	}
	inputs = slices.Grow(inputs, len(parts.app.Files)+1)
	for _, f := range parts.app.Files {
		inputs = append(inputs, appInput(f, p))
	}

	account := contents.Contents{
		Platform: p, Node: parts.node.Version, NodeSHA256: parts.node.SHA256, Go: parts.launcher.Go,
		Origin: b.origin, AppDir: inPayload(parts.app.AppDir), Launcher: parts.launcher.Modules,
	}
	if b.App.HoldsVersion() {
		account.Version = b.App.Version
	}
	for _, pkg := range parts.app.Packages {
		listed := contents.Package{
			Name: pkg.Name, Version: pkg.Version, License: pkg.License, Path: inPayload(pkg.Path),
			Integrity: pkg.Integrity, Own: pkg.Own,
		}
		for _, dependency := range pkg.Dependencies {
			listed.Dependencies = append(listed.Dependencies, inPayload(dependency))
		}
		account.Packages = append(account.Packages, listed)
	}
	record, err := account.Input()
	return append(inputs, record), err
}

func inPayload(appPath string) string { return path.Join(payload.AppDir, appPath) }

var codeOf = map[string]payload.Code{target.X64: payload.X64Code, target.ARM64: payload.ARM64Code}

func appInput(f closure.File, p target.Platform) payload.Input {
	switch {
	case f.Dir:
		return payload.Input{Path: inPayload(f.Path), Kind: payload.Dir}
	case f.Link != "":
		return payload.Input{Path: inPayload(f.Path), Kind: payload.Link, Link: f.Link}
	}
	in := payload.Input{Path: inPayload(f.Path), Source: f.Source, Data: []byte(f.Text), Size: f.Size}
	if f.Executable {
		in.Kind = payload.Executable
	}
	if f.PerTarget {
		in.Lane, in.Code = payload.PerTarget, codeOf[p.Arch]
	}
	return in
}
