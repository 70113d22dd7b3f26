package exe

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/progress"
)

// Compressing Node is nearly all of a release's time, and gives the same frames for every app. Their hashes are pinned
// here, so they can come from a cache that others may write to.

// pinnedFrames is the SHA-256 of the default Node's exported frames, by platform. A test prints new ones.
var pinnedFrames = map[string]string{
	"linux-x64":   "8a0b5f797ded489ecec62a1f8f946aa7ed32b6c6cbca6b7d51e720bdb5c701da",
	"linux-arm64": "a7941c4ead0c37c5a6242ae32dfeb6f741ec956e5ec58ac8211c7069f65db016",
	"macos-x64":   "c3f82ae84edd552cfe856b75c4099649210ce6d3db5be38ddd96807166d34a60",
	"macos-arm64": "3fc6af8dd6159b3419a114f3f974f92af1232e5de9277d1978d56c5718cd315d",
	"win-x64":     "447c2d3bf0d955c72e3fd60b68b39a411a155dbff1585acb61e07db4fc26c287",
}

// FramesPin is the hash of a Node's frames in a release, or "" if none is pinned.
func FramesPin(nodeVersion string, p target.Platform) string {
	if nodeVersion != target.DefaultNode {
		return ""
	}
	return pinnedFrames[p.String()]
}

// maxFramesFile is several times the size of any Node's frames. It bounds what is read before the hash is checked.
const maxFramesFile = 256 << 20

func framesFile(dir string, p target.Platform) string {
	return filepath.Join(dir, p.FileName("node")+".frames")
}

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// LoadFrames puts a platform's frames from dir into the cache, and reports whether dir has the pinned ones.
func LoadFrames(c *cache.Cache, source nodedist.Source, p target.Platform, dir string) (bool, error) {
	frames := readFrames(framesFile(dir, p))
	if hashOf(frames) != FramesPin(source.Version, p) {
		return false, nil
	}
	return true, payload.ImportFrames(c, frames)
}

// readFrames returns nil for anything but a readable file: without its frames, a build is only slower.
func readFrames(path string) []byte {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	frames, _ := io.ReadAll(io.LimitReader(file, maxFramesFile))
	return frames
}

// SaveFrames compresses a platform's Node as a release does, and writes its frames into dir.
func SaveFrames(ctx context.Context, c *cache.Cache, source nodedist.Source, p target.Platform, dir string) error {
	b, err := (&Plan{App: App{Node: source}}).start(ctx, c)
	if err != nil {
		return err
	}
	node, err := b.nodes[p]()
	if err != nil {
		return err
	}
	program, err := nodeInput(node, p)
	if err != nil {
		return err
	}
	defer progress.Start(ctx, "compress Node for "+p.String(), 0).End()
	packer := payload.NewPacker(c)
	packer.Strong = b.strongCompressor(ctx)
	frames, err := packer.ExportFrames(ctx, program)
	if err != nil {
		return err
	}
	got := hashOf(frames)
	if got != FramesPin(source.Version, p) {
		return fmt.Errorf("the frames of Node %s for %s have the SHA-256 %s, which is not the pinned one; "+
			"run `nodewheel cache clean`, and report this if it recurs", source.Version, p, got)
	}
	return files.Replace(framesFile(dir, p), bytes.NewReader(frames), 0o644)
}
