package exe

import (
	"fmt"
	"os"
	"path"
	"regexp"

	"nodewheel/exe/contents"
	"nodewheel/exe/native"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
)

// Every Node needs these, which come with glibc or with the C++ runtime. The docs list them among the limits.
var usualLibraries = regexp.MustCompile(`^(ld-linux.*|lib(c|m|dl|rt|pthread|util|gcc_s|stdc\+\+))\.so\.\d+$`)

// libraryInputs are the libraries that come with Node, where its search path leads. musl searches there for an addon's
// libraries too, so each gets a link with its usual name. No variable is set, and other programs are not affected.
func libraryInputs(node nodedist.Node) (inputs []payload.Input, listed []contents.Library, err error) {
	for _, library := range node.Libraries {
		info, err := os.Stat(library.File)
		if err != nil {
			return nil, nil, err
		}
		inputs = append(inputs, payload.Input{
			Path: path.Join(nodedist.LibrariesDir, info.Name()), Source: library.File, Size: info.Size(),
			Lane: payload.NodeLane,
		}, payload.Input{Path: path.Join(nodedist.LibrariesDir, library.Soname), Kind: payload.Link, Link: info.Name()})
		listed = append(listed, contents.Library{
			Name: library.Name, Version: library.Version, License: nodedist.LibrariesLicense, SHA256: library.SHA256,
		})
	}
	if len(listed) > 0 {
		text := nodedist.LibrariesLicenseText
		inputs = append(inputs,
			payload.Input{Path: contents.LibrariesLicense, Data: text, Size: int64(len(text)), Lane: payload.Record})
	}
	return inputs, listed, nil
}

// noteLibraries warns of each further library that Node needs on glibc, such as libatomic from Node 25 on. A wheel's
// tag may promise it, but minimal images lack it, and there the app does not start.
func noteLibraries(node nodedist.Node, p target.Platform) (notes []string, err error) {
	if p.Libc != target.Glibc {
		return nil, nil
	}
	file, err := os.Open(node.Binary)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	binary, err := native.Read(file, info.Size())
	if binary == nil {
		return nil, err
	}
	for _, library := range binary.Images[0].Libraries {
		if !usualLibraries.MatchString(library) {
			notes = append(notes, fmt.Sprintf("Node %s needs %s, which minimal Linux images such as python:slim lack; "+
				"tell your users to install it, or set exe.node to %s, which does without",
				node.Version, library, target.DefaultNode))
		}
	}
	return notes, nil
}
