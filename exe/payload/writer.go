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
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
)

// Compressor is the library whose exact output the frames hold. It is part of each frame's cache
// key, so that the bytes never depend on the cache's state. A test holds it to go.mod.
const Compressor = "github.com/klauspost/compress v1.20.5"

// A Packer writes payloads, several at once, doing the work that they share once.
type Packer struct {
	cache       *cache.Cache
	hashing     sync.Mutex
	hashed      map[string]string // by source file
	compressing singleflight.Group
	compressors chan *compressor
}

// NewPacker returns a packer that keeps compressed frames in c.
func NewPacker(c *cache.Cache) *Packer {
	p := &Packer{cache: c, hashed: map[string]string{}, compressors: make(chan *compressor, workers())}
	for range workers() {
		p.compressors <- &compressor{}
	}
	return p
}

// Write packs inputs and returns the payload's ID. The bytes depend on launch and on the
// inputs' paths, kinds, lanes and contents only.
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
	c := <-p.compressors
	packedIndex, err := c.compress(index, zstd.SpeedBetterCompression)
	p.compressors <- c
	if err != nil {
		return "", err
	}

	id := sha256.New()
	for _, c := range cuts {
		id.Write([]byte(c.key()))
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
	group.SetLimit(workers() + 2)
	turn := make(chan Frame, 1) // carries the frame before, once that is written
	turn <- Frame{packedTo: headerSize}
	for i, c := range cuts {
		mine, next := turn, make(chan Frame, 1)
		turn = next
		group.Go(func() error {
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

// frame returns a cut's compressed bytes, from the cache when they are there and whole.
func (p *Packer) frame(ctx context.Context, c cut) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	key := c.key()
	packed, err, _ := p.compressing.Do(key, func() (any, error) {
		// An entry is the frame, its key and their checksum.
		entry := p.cache.Get(cache.Frames, key)
		if end := len(entry) - len(key) - 4; end > 0 && string(entry[end:len(entry)-4]) == key &&
			binary.LittleEndian.Uint32(entry[len(entry)-4:]) == crc32.ChecksumIEEE(entry[:len(entry)-4]) {
			return entry[:end], nil
		}
		worker := <-p.compressors
		defer func() { p.compressors <- worker }()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		packed, err := worker.compressCut(c)
		if err != nil {
			return nil, err
		}
		return packed, p.cache.Put(cache.Frames, key, withCRC(append(packed, key...)))
	})
	if err != nil {
		return nil, err
	}
	return packed.([]byte), nil
}

func withCRC(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func (c cut) level() zstd.EncoderLevel {
	if c.lane == Runtime {
		return zstd.SpeedBestCompression
	}
	return zstd.SpeedBetterCompression
}

// frameFormat changes when the same pieces would give other bytes for a reason that the key does not hold.
const frameFormat = 1

func (c cut) key() string {
	hash := sha256.New()
	fmt.Fprintln(hash, Compressor, frameFormat, c.level(), c.code)
	for _, p := range c.pieces {
		hash.Write(p.sum[:])
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// A compressor is one worker's memory, which is large and so kept from frame to frame.
type compressor struct {
	raw     []byte
	level   zstd.EncoderLevel
	encoder *zstd.Encoder
}

func (w *compressor) compressCut(c cut) ([]byte, error) {
	w.raw = slices.Grow(w.raw[:0], pieceSize)[:c.size]
	rest := w.raw
	for _, p := range c.pieces {
		if err := p.readInto(rest[:p.size]); err != nil {
			return nil, err
		}
		rest = rest[p.size:]
	}
	c.code.convertBranches(w.raw, toPositions)
	return w.compress(w.raw, c.level())
}

func (w *compressor) compress(raw []byte, level zstd.EncoderLevel) (packed []byte, err error) {
	if w.encoder == nil || w.level != level {
		w.level = level
		w.encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(pieceSize), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
		if err != nil {
			return nil, err
		}
	}
	return w.encoder.EncodeAll(raw, make([]byte, 0, len(raw)/3)), nil
}
