//go:build !launcher

package payload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"nodewheel/internal/files"
)

type digest = [sha256.Size]byte

// A piece's checksums are a hash that names it, and a CRC that shows cheaply whether a second reading is the same.
type checksums struct {
	sum digest
	crc uint32
}

// A file's checksums are those of its pieces, joined in a string that can be a map's key.
const checksumsSize = sha256.Size + crc32.Size

func firstChecksums(joined string) checksums {
	first := []byte(joined[:checksumsSize])
	return checksums{sum: digest(first), crc: binary.BigEndian.Uint32(first[sha256.Size:])}
}

// hashAll returns each file's checksums.
func (p *Packer) hashAll(ctx context.Context, inputs []*Input) ([]string, error) {
	// Targets take turns, so that the later ones find the hashes of the files that they share.
	p.hashing.Lock()
	defer p.hashing.Unlock()
	sums := make([]string, len(inputs))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range workers() {
		group.Go(func() (err error) {
			buffer := make([]byte, 256<<10)
			for i := taken.Add(1) - 1; i < int64(len(inputs)) && err == nil && ctx.Err() == nil; i = taken.Add(1) - 1 {
				sums[i], err = p.hash(inputs[i], buffer)
			}
			return cmp.Or(err, context.Cause(ctx))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, in := range inputs {
		if int64(len(sums[i])) != (in.Size+pieceSize-1)/pieceSize*checksumsSize {
			return nil, changed(in)
		}
		p.hashed[in.Source] = sums[i]
	}
	return sums, nil
}

// hash reads a file, unless this packer or the cache has its checksums.
func (p *Packer) hash(in *Input, buffer []byte) (string, error) {
	if in.Source != "" && p.hashed[in.Source] != "" {
		return p.hashed[in.Source], nil
	}
	if in.SHA256 == "" {
		sums, err := hashPieces(in, buffer)
		return string(sums), err
	}
	sums, err := p.remember(fmt.Sprintf("pieces-%d-%s", pieceSize, in.SHA256), func() ([]byte, error) {
		sums, err := hashPieces(in, buffer)
		if err != nil {
			return nil, err
		}
		// Every later build will take these for the checksums of that file.
		whole, err := files.Hash(in.Source)
		if err == nil && whole != in.SHA256 {
			return nil, changed(in)
		}
		return sums, err
	})
	return string(sums), err
}

func hashPieces(in *Input, buffer []byte) (sums []byte, err error) {
	err = in.Read(func(content io.ReaderAt) error {
		for at := int64(0); at < in.Size; at += pieceSize {
			hash, crc, size := sha256.New(), crc32.NewIEEE(), min(pieceSize, in.Size-at)
			// Asking for one byte past the end shows a file that has grown.
			ask := size
			if at+size == in.Size {
				ask++
			}
			n, err := io.CopyBuffer(io.MultiWriter(hash, crc), io.NewSectionReader(content, at, ask), buffer)
			if err != nil {
				return err
			}
			if n != size {
				return changed(in)
			}
			sums = crc.Sum(hash.Sum(sums))
		}
		return nil
	})
	return sums, err
}

// Read calls use with the file's bytes.
func (in *Input) Read(use func(io.ReaderAt) error) error {
	if in.Source == "" {
		return use(bytes.NewReader(in.Data))
	}
	// With this flag, package os makes half as many system calls for each file.
	file, err := os.OpenFile(in.Source, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

// readInto fills data, and makes sure that it is what was hashed: the cache keeps it under that hash.
func (p piece) readInto(data []byte) error {
	return p.input.Read(func(content io.ReaderAt) error {
		n, err := content.ReadAt(data, p.at)
		if err != nil && err != io.EOF {
			return err
		}
		if n < len(data) || crc32.ChecksumIEEE(data) != p.crc {
			return changed(p.input)
		}
		return nil
	})
}

func changed(in *Input) error {
	return fmt.Errorf("%s changed while it was being packed; stop what writes to it and build again", in.Source)
}
