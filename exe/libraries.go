package exe

import (
	"fmt"
	"regexp"

	"nodewheel/exe/native"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/target"
)

// Every Node needs these, which come with glibc or with the C++ runtime. The docs list them among the limits.
var usualLibraries = regexp.MustCompile(`^(ld-linux.*|lib(c|m|dl|rt|pthread|util|gcc_s|stdc\+\+))\.so\.\d+$`)

// noteLibraries warns of each further library that Node needs on glibc, such as libatomic from Node 25 on. A wheel's
// tag may promise it, but minimal images lack it, and there the app does not start.
func noteLibraries(node nodedist.Node, p target.Platform) (notes []string, err error) {
	if p.Libc != target.Glibc {
		return nil, nil
	}
	binary, err := native.ReadFile(node.Binary)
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
