//go:build !launcher

package payload

import (
	"context"
	"encoding/binary"
	"encoding/hex"

	"golang.org/x/sync/errgroup"

	"nodewheel/internal/cache"
)

// A file's frames can move from one cache to another. Each is its key, its size and its bytes.

// ExportFrames packs a file that has a lane to itself, and returns the frames that every payload with it has.
func (p *Packer) ExportFrames(ctx context.Context, file Input) (exported []byte, err error) {
	inputs := []Input{file}
	entries, err := listEntries(inputs)
	if err != nil {
		return nil, err
	}
	cuts, err := p.layOut(ctx, inputs, entries)
	if err != nil {
		return nil, err
	}
	frames := make([][]byte, len(cuts))
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range cuts {
		group.Go(func() (err error) {
			frames[i], err = p.frame(ctx, c)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, c := range cuts {
		exported = append(exported, p.key(c)...)
		exported = binary.LittleEndian.AppendUint32(exported, uint32(len(frames[i])))
		exported = append(exported, frames[i]...)
	}
	return exported, nil
}

// ImportFrames puts what ExportFrames returned into a cache. Payloads take them unseen, so the caller must know that
// these are those very bytes.
func ImportFrames(c *cache.Cache, exported []byte) error {
	keySize := hex.EncodedLen(len(digest{}))
	for len(exported) > 0 {
		key, size := string(exported[:keySize]), int(binary.LittleEndian.Uint32(exported[keySize:]))
		frame := exported[keySize+4:][:size:size]
		if err := c.Put(cache.Frames, key, withCRC(append(frame, key...))); err != nil {
			return err
		}
		exported = exported[keySize+4+size:]
	}
	return nil
}
