package archive

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"nodewheel/exe/native"
	"nodewheel/internal/files"
)

const (
	copyBytes    = 256 << 10
	deflateLevel = 7
	quickLevel   = 2
	zipVersion   = 20 // 2.0: deflate and folders
	utf8Flag     = 0x800
)

// A zipWriter gives each member's checksum and sizes before its data. The standard library
// would put them after it, in a data descriptor, which PyPI refuses.
type zipWriter struct {
	archive     *zip.Writer
	deflaters   sync.Pool
	spool       *os.File // holds a member's deflated bytes until their size is known
	date, clock uint16
}

func newZipWriter(out io.Writer, scratchDir string, stamp Stamp) (*zipWriter, error) {
	spool, err := os.CreateTemp(scratchDir, files.PartialPrefix)
	if err != nil {
		return nil, err
	}
	z := &zipWriter{archive: zip.NewWriter(out), spool: spool}
	z.date, z.clock = dosTime(stamp.Time)
	level := deflateLevel
	if stamp.Quick {
		level = quickLevel
	}
	z.deflaters.New = func() any {
		deflater, _ := flate.NewWriter(nil, level) // It fails only for an unknown level.
		return deflater
	}
	return z, nil
}

func (z *zipWriter) removeSpool() {
	_ = z.spool.Close() // its bytes are copied, or no longer wanted
	os.Remove(z.spool.Name())
}

// dosTime is the nearest time that ZIP can hold, in UTC.
func dosTime(t time.Time) (date, clock uint16) {
	t = t.UTC()
	switch {
	case t.Year() < 1980:
		t = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	case t.Year() > 2107:
		t = time.Date(2107, 12, 31, 23, 59, 58, 0, time.UTC)
	}
	return uint16((t.Year()-1980)<<9 | int(t.Month())<<5 | t.Day()), uint16(t.Hour()<<11 | t.Minute()<<5 | t.Second()/2)
}

// add writes a member, and returns its SHA-256 and size.
func (z *zipWriter) add(ctx context.Context, f File) (sum []byte, size int64, err error) {
	err = f.Read(func(content *io.SectionReader) error {
		size = content.Size()
		// The caller hashes the whole archive as it is written, so the member is hashed on another core.
		var hashing errgroup.Group
		hash := sha256.New()
		hashing.Go(func() error { return copyAll(ctx, hash, content) })
		err := z.write(ctx, f, content)
		if hashErr := hashing.Wait(); err == nil {
			err = hashErr
		}
		sum = hash.Sum(nil)
		return err
	})
	return sum, size, err
}

// header lacks what is known only once the member is packed.
func (z *zipWriter) header(f File, content *io.SectionReader) *zip.FileHeader {
	header := &zip.FileHeader{
		Name: f.Name, Method: zip.Deflate, UncompressedSize64: uint64(content.Size()),
		CreatorVersion: zipVersion, ReaderVersion: zipVersion,
	}
	header.ModifiedDate, header.ModifiedTime = z.date, z.clock //nolint:staticcheck // CreateRaw ignores Modified
	header.SetMode(f.mode(content))
	if strings.ContainsFunc(f.Name, func(r rune) bool { return r > unicode.MaxASCII }) {
		header.Flags = utf8Flag
	}
	return header
}

func (z *zipWriter) write(ctx context.Context, f File, content *io.SectionReader) (err error) {
	header, crc, packed := z.header(f, content), crc32.NewIEEE(), content
	if f.Stored {
		header.Method = zip.Store
		err = copyAll(ctx, crc, content)
	} else {
		packed, err = z.deflate(ctx, content, crc)
	}
	if err != nil {
		return err
	}
	header.CRC32, header.CompressedSize64 = crc.Sum32(), uint64(packed.Size())
	member, err := z.archive.CreateRaw(header)
	if err != nil {
		return err
	}
	return copyAll(ctx, member, packed)
}

func (z *zipWriter) deflate(ctx context.Context, content *io.SectionReader, crc io.Writer) (*io.SectionReader, error) {
	spooled := io.NewOffsetWriter(z.spool, 0)
	deflater := z.deflaters.Get().(*flate.Writer)
	defer z.deflaters.Put(deflater)
	deflater.Reset(spooled)
	if err := copyAll(ctx, io.MultiWriter(deflater, crc), content); err != nil {
		return nil, err
	}
	if err := deflater.Close(); err != nil {
		return nil, err
	}
	size, err := spooled.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(z.spool, 0, size), err
}

// mode makes scripts and native binaries executable, and all that is installed among the commands, as uv would.
func (f File) mode(content *io.SectionReader) fs.FileMode {
	if isCommand, _ := path.Match("*.data/scripts/*", f.Name); isCommand {
		return 0o755
	}
	var head [2]byte
	_, _ = content.ReadAt(head[:], 0) // a shorter file is no script
	binary, _ := native.Read(content, content.Size())
	if binary != nil || string(head[:]) == "#!" {
		return 0o755
	}
	return 0o644
}

// copyAll copies all of content without moving its position, and stops when ctx is cancelled.
func copyAll(ctx context.Context, to io.Writer, content *io.SectionReader) error {
	buffer := make([]byte, min(content.Size(), copyBytes))
	for at := int64(0); at < content.Size() && ctx.Err() == nil; at += int64(len(buffer)) {
		buffer = buffer[:min(content.Size()-at, copyBytes)]
		n, err := content.ReadAt(buffer, at)
		if n < len(buffer) {
			return err
		}
		if _, err := to.Write(buffer); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
