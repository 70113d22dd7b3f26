package exe

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/internal/proc"
)

// compressScript turns its input into one zstd frame. Level 19 is the last that keeps to an 8 MiB
// window, which is also the size of our largest frame.
const compressScript = `
const zlib = require("node:zlib");
require("node:stream/consumers").buffer(process.stdin).then((raw) => {
  const params = { [zlib.constants.ZSTD_c_compressionLevel]: 19 };
  process.stdout.write(zlib.zstdCompressSync(raw, { params, pledgedSrcSize: raw.length }));
});`

// hasZstd holds the versions of Node that have libzstd built in.
var hasZstd, _ = semver.NewConstraint("^22.15.0 || >=23.8.0")

// strongCompressor borrows libzstd from a pinned Node. Its top levels pack about a seventh tighter than
// our Go library's, and this way nodewheel needs no cgo and the bytes depend on no program of the user's.
func (b *Prepared) strongCompressor(ctx context.Context) *payload.Strong {
	source, get := b.App.Node, b.nodes[b.host]
	if !hasZstd.Check(semver.MustParse(source.Version)) {
		source = source.Default()
		get = sync.OnceValues(func() (nodedist.Node, error) { return source.Get(ctx, b.cache, b.host) })
	}
	return &payload.Strong{
		Name: "Node " + source.For(b.host).Version + compressScript,
		Compress: func(ctx context.Context, raw []byte) ([]byte, error) {
			node, err := get()
			if err != nil {
				return nil, err
			}
			oneLine := strings.Join(strings.Fields(compressScript), " ") // A verbose run shows it.
			run := proc.Command{Args: []string{node.Binary, "--eval", oneLine}, Env: []string{"NODE_OPTIONS="}, Stdin: raw}
			packed, err := run.Output(ctx)
			if err != nil {
				return nil, fmt.Errorf("compress with Node's zstd: %w", err)
			}
			return []byte(packed), nil
		},
	}
}
