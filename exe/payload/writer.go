//go:build !launcher

package payload

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
)

// A Packer writes payloads, several at once, doing the work that they share once.
type Packer struct {
	// Strong, if set before the first Write, compresses the frames in place of the fast levels.
	Strong *Strong

	cache       *cache.Cache
	hashing     sync.Mutex
	hashed      map[string]string // by source file
	computing   singleflight.Group
	compressors chan *compressor
	inFlight    chan struct{} // one for each frame that is being made, or waits to be written
}

// NewPacker returns a packer that keeps compressed frames in c.
func NewPacker(c *cache.Cache) *Packer {
	p := &Packer{cache: c, hashed: map[string]string{}, compressors: make(chan *compressor, workers())}
	p.inFlight = make(chan struct{}, workers()+2)
	for range workers() {
		p.compressors <- &compressor{}
	}
	return p
}

// Write packs inputs and returns the payload's ID. The bytes depend on launch and on the
// inputs' paths, kinds, lanes and contents only, and on Strong.
func (p *Packer) Write(ctx context.Context, out io.WriterAt, launch Launch, inputs []Input, step progress.Step) (string, error) {
	record := encodeLaunch(launch)
	if _, err := decodeLaunch(record, formatVersion); err != nil {
		return "", fmt.Errorf("a command, flag or variable cannot be stored; keep each under %d bytes, "+
			"and name commands with letters, digits, '.', '_' and '-'", maxPath)
	}
	entries, err := listEntries(inputs)
	if err != nil {
		return "", err
	}
	cuts, err := p.layOut(ctx, inputs, entries)
	if err != nil {
		return "", err
	}
	frames, err := p.writeFrames(ctx, out, cuts, step)
	if err != nil {
		return "", err
	}
	index := encodeIndex(Index{Frames: frames, Entries: entries})
	if len(index) > maxIndex {
		return "", errors.New("the app's paths are too many and too long to list; " + excludeSome)
	}
	packedIndex, err := p.compressFast(index, zstd.SpeedDefault, nil)
	if err != nil {
		return "", err
	}

	id := sha256.New()
	for _, c := range cuts {
		id.Write([]byte(p.key(c)))
	}
	id.Write(index)
	id.Write(record)
	h := header{
		Magic: [16]byte(magic()), Version: formatVersion, ID: [16]byte(id.Sum(nil)),
		IndexSize: uint32(len(packedIndex)), IndexRaw: uint32(len(index)), IndexCRC: crc32.ChecksumIEEE(packedIndex),
		LaunchSize: uint32(len(record)), LaunchCRC: crc32.ChecksumIEEE(record),
	}
	for _, f := range frames {
		h.FramesSize += uint64(f.PackedSize())
	}
	if _, err := out.WriteAt(append(packedIndex, record...), headerSize+int64(h.FramesSize)); err != nil {
		return "", err
	}
	raw, err := binary.Append(nil, binary.LittleEndian, h)
	if err != nil {
		return "", err
	}
	_, err = out.WriteAt(withCRC(raw[:headerSize-4]), 0)
	return hex.EncodeToString(h.ID[:]), err
}

// writeFrames compresses in parallel and writes in order, with few frames in memory.
func (p *Packer) writeFrames(ctx context.Context, out io.WriterAt, cuts []cut, step progress.Step) ([]Frame, error) {
	frames := make([]Frame, len(cuts))
	group, ctx := errgroup.WithContext(ctx)
	turn := make(chan Frame, 1) // carries the frame before, once that is written
	turn <- Frame{packedTo: headerSize}
	for i, c := range cuts {
		mine, next := turn, make(chan Frame, 1)
		turn = next
		p.inFlight <- struct{}{} // In order, so the frame that the others wait for always has its place.
		group.Go(func() error {
			defer func() { <-p.inFlight }()
			packed, err := p.frame(ctx, c)
			if err != nil {
				return err
			}
			select {
			case before := <-mine:
				frames[i] = Frame{Offset: before.Offset + before.Size, Size: c.size, crc: crc32.ChecksumIEEE(packed), code: c.code}
				frames[i].packedAt, frames[i].packedTo = before.packedTo, before.packedTo+int64(len(packed))
				next <- frames[i]
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			if frames[i].packedTo > MaxPacked {
				return fmt.Errorf("an executable holds at most %s after compression; %s", progress.Size(MaxPacked), excludeSome)
			}
			step.Advance(c.size)
			_, err = out.WriteAt(packed, frames[i].packedAt)
			return err
		})
	}
	return frames, group.Wait()
}
