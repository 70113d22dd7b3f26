package exe

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"nodewheel/exe/contents"
	"nodewheel/exe/native"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
)

// A bare Alpine has no C++ runtime. This file adds the one that comes with Node for musl to an image.

// addLibraries puts Node's libraries where its search path leads. musl searches there for an addon's libraries too,
// so each gets a link with its usual name. No variable is set, and no other program is affected.
func addLibraries(image *contents.Image, node nodedist.Node) error {
	for _, library := range node.Libraries {
		file, err := libraryInput(library, nodedist.LibrariesDir)
		if err != nil {
			return err
		}
		link := payload.Input{Path: path.Join(nodedist.LibrariesDir, library.Soname), Kind: payload.Link}
		link.Link = path.Base(file.Path)
		image.Files = append(image.Files, file, link)
	}
	declareLibraries(image, node.Libraries)
	return nil
}

// addThinLibraries gives a thin wheel its own copy of the libraries, if the app's binaries ask for one. Node's wheel
// has them only under names with a hash, and its folder is not ours to add to.
func (b *builder) addThinLibraries(ctx context.Context, image *contents.Image, f form) error {
	if f.Libc != target.Musl || !slices.ContainsFunc(image.Files, needsCppRuntime) {
		return nil
	}
	node, err := b.App.Node.Default().Get(ctx, b.cache, f.Platform) // The wheel runs on any Node, whatever exe.node is.
	if err != nil {
		return err
	}
	for _, library := range node.Libraries {
		file, err := libraryInput(library, contents.ThinLibrariesDir)
		if err != nil {
			return err
		}
		if library.Name == "libgcc_s" { // libstdc++ asks for it by the name with the hash.
			image.Files = append(image.Files, file)
		}
		file.Path = path.Join(contents.ThinLibrariesDir, library.Soname)
		image.Files = append(image.Files, file)
	}
	declareLibraries(image, node.Libraries)
	return nil
}

func needsCppRuntime(in payload.Input) bool {
	if in.Lane != payload.PerTarget {
		return false
	}
	binary, _ := native.ReadFile(in.Source) // The wheel's audit reports one that cannot be read.
	isRuntime := func(library string) bool { return library == "libstdc++.so.6" || library == "libgcc_s.so.1" }
	return binary != nil && slices.ContainsFunc(binary.Images[0].Libraries, isRuntime)
}

func libraryInput(library nodedist.Library, folder string) (payload.Input, error) {
	name := path.Join(folder, filepath.Base(library.File))
	return fileInput(payload.Input{Path: name, Source: library.File, Lane: payload.NodeLane})
}

// declareLibraries lists them in the image's account, and adds their licence.
func declareLibraries(image *contents.Image, libraries []nodedist.Library) {
	if len(libraries) == 0 {
		return
	}
	for _, library := range libraries {
		image.Contents.NodeLibraries = append(image.Contents.NodeLibraries, contents.Library{
			Name: library.Name, Version: library.Version, License: nodedist.LibrariesLicense, SHA256: library.SHA256,
		})
	}
	text := nodedist.LibrariesLicenseText
	image.Files = append(image.Files,
		payload.Input{Path: contents.LibrariesLicense, Data: text, Size: int64(len(text)), Lane: payload.Record})
}
