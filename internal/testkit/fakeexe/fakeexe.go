// Package fakeexe packs files into a true payload inside a fake launcher, which never unpacks it.
package fakeexe

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
	"nodewheel/internal/testkit/fakebin"
)

// Commit is what every executable was built from, with a clean tree.
const Commit = "c0ffee"

// An Exe describes an executable, whose commands are acme and second.
type Exe struct {
	Platform target.Platform
	Files    map[string][]byte // by path in the payload; Node and the licences are added unless they are there
	Links    map[string]string
	Packages []contents.Package
	Fresh    bool // built from a fresh checkout
	Env      []string
	Program  []byte // a real program to stand in for the launcher, where a test runs it
}

// Node needs what Node 24 does: glibc 2.28, or macOS 13.5.
func Node(p target.Platform) []byte {
	if p.OS == target.Windows {
		return fakebin.Program(p)
	}
	if p.OS == target.MacOS {
		return fakebin.MachO{Arch: p.Arch, MinOS: "13.5"}.Bytes()
	}
	if p.Libc == target.Musl {
		return fakebin.ELF{Arch: p.Arch, Needed: []string{"libc.musl-" + p.WheelArch + ".so.1"}}.Bytes()
	}
	return fakebin.Needing(p.Arch, "GLIBC_2.28").Bytes()
}

// Bytes builds the executable.
func (e Exe) Bytes(t testing.TB) []byte {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	const goLicense = "licenses/go/LICENSE"
	account, err := (&contents.Contents{
		Platform: e.Platform, Node: "24.18.1", NodeSHA256: strings.Repeat("ab", 32), AppDir: payload.AppDir, Packages: e.Packages,
		Origin:   contents.Origin{Commit: Commit, Clean: true, Fresh: e.Fresh},
		Launcher: []contents.Module{{Name: "std", Version: "go1.26.8", License: "BSD-3-Clause", LicenseFile: goLicense}},
	}).Input()
	must(err)
	nodePath := payload.NodePath + e.Platform.ExeSuffix
	files := map[string][]byte{nodePath: Node(e.Platform), contents.NodeLicense: []byte("Node's terms"), goLicense: []byte("Go's terms")}
	maps.Copy(files, e.Files)
	inputs := []payload.Input{account}
	for path, data := range files {
		in := payload.Input{Path: path, Data: data, Size: int64(len(data))}
		if path == nodePath {
			in.Kind, in.Lane = payload.Executable, payload.NodeLane
		} else if bytes.HasPrefix(data, []byte("#!")) {
			in.Kind = payload.Executable
		}
		inputs = append(inputs, in)
	}
	for path, link := range e.Links {
		inputs = append(inputs, payload.Input{Path: path, Kind: payload.Link, Link: link})
	}

	frames, err := cache.Open(t.Context(), t.TempDir())
	must(err)
	defer frames.Close()
	out, err := os.Create(filepath.Join(t.TempDir(), "payload"))
	must(err)
	defer out.Close()
	launch := payload.Launch{
		Name: "acme", Node: payload.Node{Path: nodePath}, Env: e.Env, NodeFlags: []string{"--require=" + payload.RootMark + "/app/main.js"},
		Commands: []payload.Command{{Name: "acme", Path: "app/main.js"}, {Name: "second", Path: "app/main.js"}},
	}
	_, err = payload.NewPacker(frames).Write(t.Context(), out, launch, inputs, progress.Start(t.Context(), "", 0))
	must(err)
	packed, err := os.ReadFile(out.Name())
	must(err)
	if e.Program != nil {
		return slices.Concat(e.Program, packed)
	}
	if e.Platform.OS == target.Windows {
		return fakebin.Windows{Arch: e.Platform.Arch, Data: packed}.Bytes()
	}
	if e.Platform.OS == target.MacOS {
		return fakebin.MachO{Arch: e.Platform.Arch, MinOS: "12.0", Data: packed}.Bytes()
	}
	return fakebin.ELF{Arch: e.Platform.Arch, Data: packed}.Bytes()
}
