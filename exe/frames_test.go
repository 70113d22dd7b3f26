package exe

import (
	"context"
	"errors"
	"os"
	"testing"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
	"nodewheel/internal/testkit/toolbox"
)

type nowhere struct{}

func (nowhere) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }

// A wrong pin fails with the right one.
func TestPinnedFramesServeAReleaseInAnotherCache(t *testing.T) {
	toolbox.SkipIfShort(t, "downloads and compresses Node")
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dir := t.Context(), t.TempDir()
	source := nodedist.Source{Version: target.DefaultNode, Dir: dir}
	usual, err := cache.OpenDefault(ctx)
	must(err)
	defer usual.Close()
	empty, err := cache.Open(ctx, t.TempDir())
	must(err)
	defer empty.Close()
	loads := func(from nodedist.Source, p target.Platform) bool {
		loaded, err := LoadFrames(empty, from, p, dir)
		must(err)
		return loaded
	}
	for name := range pinnedFrames {
		p, err := target.ParsePlatform(name)
		must(err)
		if err := SaveFrames(ctx, usual, source, p, dir); err != nil {
			t.Error(err)
		}
	}
	p := target.WindowsX64
	if !loads(source, p) || loads(nodedist.Source{Version: "22.0.0"}, p) {
		t.Fatal("want the frames taken for the default Node, and for no other")
	}

	node, err := source.Get(ctx, usual, p)
	must(err)
	info, err := os.Stat(node.Binary)
	must(err)
	packer := payload.NewPacker(empty)
	packer.Strong = (&Prepared{Plan: &Plan{App: App{Node: source}}}).strongCompressor(ctx)
	packer.Strong.Compress = func(context.Context, []byte) ([]byte, error) { return nil, errors.New("Node is compressed again") }
	_, err = packer.Write(ctx, nowhere{}, payload.Launch{
		Name:     "a",
		Commands: []payload.Command{{Name: "a", Path: "a"}},
		Node:     payload.Node{Path: "node.exe", SHA256: node.SHA256},
	},
		[]payload.Input{{Path: "node.exe", Source: node.Binary, Size: info.Size(), Lane: payload.NodeLane, Code: payload.X64Code}},
		progress.Start(ctx, "pack", 0))
	must(err)

	frames, err := os.ReadFile(framesFile(dir, p))
	must(err)
	must(os.WriteFile(framesFile(dir, target.LinuxX64), frames, 0o644))
	frames[len(frames)/2]++
	must(os.WriteFile(framesFile(dir, p), frames, 0o644))
	if loads(source, p) || loads(source, target.LinuxX64) {
		t.Error("frames were taken that are changed, or another platform's")
	}
}
