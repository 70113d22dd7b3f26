//go:build !launcher

package payload

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"

	"nodewheel/internal/cache"

	"github.com/klauspost/compress/zstd"
)

// Compressor is the library whose exact output the fast frames hold. It is part of each frame's cache
// key, so that the bytes never depend on the cache's state. A test holds it to go.mod.
const Compressor = "github.com/klauspost/compress v1.20.5"

// A Strong compressor is slow, and packs tighter. It is for what will be published.
type Strong struct {
	Name     string // changes whenever its output could; it is part of each frame's cache key
	Compress func(ctx context.Context, raw []byte) (zstdFrame []byte, err error)
}

// frame returns a cut's compressed bytes, from the cache when they are there and whole.
func (p *Packer) frame(ctx context.Context, c cut) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return p.remember(p.key(c), func() ([]byte, error) { return p.compress(ctx, c) })
}

// remember returns the cache's bytes for a key, or else makes and keeps them, once however many ask.
func (p *Packer) remember(key string, compute func() ([]byte, error)) ([]byte, error) {
	data, err, _ := p.computing.Do(key, func() (any, error) {
		kept := openCacheEntry(p.cache.Get(cache.Frames, key), key)
		if kept != nil {
			return kept, nil
		}
		data, err := compute()
		if err != nil {
			return nil, err
		}
		return data, p.cache.Put(cache.Frames, key, withCRC(append(data, key...)))
	})
	if err != nil {
		return nil, err
	}
	return data.([]byte), nil
}

// entryTrailer is the room that makes a frame a cache entry with no copy.
const entryTrailer = 2*sha256.Size + crc32.Size

// openCacheEntry returns the bytes in an entry, or nil. An entry is those, its key and their checksum.
func openCacheEntry(entry []byte, key string) []byte {
	sumAt := len(entry) - crc32.Size
	keyAt := sumAt - len(key)
	if keyAt <= 0 || string(entry[keyAt:sumAt]) != key {
		return nil
	}
	if binary.LittleEndian.Uint32(entry[sumAt:]) != crc32.ChecksumIEEE(entry[:sumAt]) {
		return nil
	}
	return entry[:keyAt]
}

func withCRC(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// frameFormat changes when the same pieces would give other bytes for a reason that the key does not hold.
const frameFormat = 1

func (p *Packer) key(c cut) string {
	hash := sha256.New()
	if p.Strong != nil {
		fmt.Fprintln(hash, p.Strong.Name, frameFormat, c.code)
	} else {
		fmt.Fprintln(hash, Compressor, frameFormat, c.fastLevel(), c.code)
	}
	for _, piece := range c.pieces {
		hash.Write(piece.sum[:])
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (c cut) fastLevel() zstd.EncoderLevel {
	if c.lane == NodeLane {
		return zstd.SpeedBetterCompression
	}
	return zstd.SpeedDefault
}

func (p *Packer) compress(ctx context.Context, c cut) (packed []byte, err error) {
	err = withWorkspace(func(w *workspace) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		raw, err := w.read(c)
		switch {
		case err != nil:
		case p.Strong != nil:
			packed, err = p.compressStrongly(ctx, raw)
		default:
			w.packed, err = p.compressFast(raw, c.fastLevel(), w.packed[:0])
			packed = append(make([]byte, 0, len(w.packed)+entryTrailer), w.packed...)
		}
		return err
	})
	return packed, err
}

func (p *Packer) compressStrongly(ctx context.Context, raw []byte) ([]byte, error) {
	packed, err := p.Strong.Compress(ctx, raw)
	if err != nil {
		return nil, err
	}
	// Another program made these bytes, and they are about to be cached and published.
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	if back, err := decoder.DecodeAll(packed, make([]byte, 0, len(raw))); err != nil || !bytes.Equal(back, raw) {
		return nil, errors.New("a compressed frame does not give its bytes back; build again, and report this if it recurs")
	}
	return packed, nil
}

// A compressor keeps an encoder, whose tables are large, from frame to frame.
type compressor struct {
	level   zstd.EncoderLevel
	encoder *zstd.Encoder
}

// read returns a cut's bytes as they are compressed. They are valid until the next call.
func (w *workspace) read(c cut) ([]byte, error) {
	w.raw = w.raw[:c.size]
	rest := w.raw
	for _, p := range c.pieces {
		if err := p.readInto(rest[:p.size]); err != nil {
			return nil, err
		}
		rest = rest[p.size:]
	}
	c.code.convertBranches(w.raw, toPositions)
	return w.raw, nil
}

func (p *Packer) compressFast(raw []byte, level zstd.EncoderLevel, buffer []byte) (packed []byte, err error) {
	w := <-p.compressors
	defer func() { p.compressors <- w }()
	if w.encoder == nil || w.level != level {
		w.level = level
		w.encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(pieceSize), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
		if err != nil {
			return nil, err
		}
	}
	return w.encoder.EncodeAll(raw, buffer), nil
}
