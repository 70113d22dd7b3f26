// Package fakeexe packs files into a true payload inside a fake launcher, for tests that read executables and do not run them.
package fakeexe

import (
	"os"
	"path/filepath"
	"testing"

	"nodewheel/exe/cache"
	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/exe/progress"
	"nodewheel/exe/target"
	"nodewheel/testdata/fakebin"
)

// An Exe describes an executable, whose command is acme.
type Exe struct {
	Platform target.Platform
	Files    map[string][]byte // by path in the payload; Node is added unless it is there
	Links    map[string]string
	Packages []contents.Package
}

// Node needs what Node 24 does: glibc 2.28, or macOS 13.5.
func Node(p target.Platform) []byte {
	if p.OS == target.MacOS {
		return fakebin.MachO{Arch: p.Arch, MinOS: "13.5"}.Bytes()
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
	account, err := (&contents.Contents{Platform: e.Platform, Node: "24.0.0", AppDir: payload.AppDir, Packages: e.Packages}).Input()
	must(err)
	inputs := []payload.Input{account}
	for path, data := range e.Files {
		inputs = append(inputs, payload.Input{Path: path, Data: data, Size: int64(len(data))})
	}
	if node := Node(e.Platform); e.Files[payload.NodePath] == nil {
		inputs = append(inputs, payload.Input{Path: payload.NodePath, Data: node, Size: int64(len(node)), Lane: payload.Runtime})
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
	launch := payload.Launch{Name: "acme", Commands: []payload.Command{{Name: "acme", Path: "app/main.js"}}}
	_, err = payload.NewPacker(frames).Write(t.Context(), out, launch, inputs, progress.Start(t.Context(), "", 0))
	must(err)
	packed, err := os.ReadFile(out.Name())
	must(err)
	if e.Platform.OS == target.MacOS {
		return fakebin.MachO{Arch: e.Platform.Arch, MinOS: "12.0", Data: packed}.Bytes()
	}
	return fakebin.ELF{Arch: e.Platform.Arch, Data: packed}.Bytes()
}
