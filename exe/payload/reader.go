package payload

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"nodewheel/internal/sys"

	"github.com/klauspost/compress/zstd"
)

// A Reader reads a payload. It is safe for concurrent use.
type Reader struct {
	ID     string // of the content, in hex
	Launch Launch

	source io.ReaderAt
	header header
	index  func() (Index, error)
	recent recentFrames
}

// searchedBytes bounds where a payload may start: only a launcher's code, or nodewheel's, comes before it.
const searchedBytes = 64 << 20

// Find opens the payload of an executable. It returns ErrNotFound for any other file.
func Find(file io.ReaderAt, size int64) (*Reader, error) {
	const step = 256 << 10
	mark := magic()
	window := make([]byte, step+len(mark))
	for at := int64(0); at < min(size, searchedBytes); at += step {
		n, err := file.ReadAt(window[:min(int64(len(window)), size-at)], at)
		if err != nil && err != io.EOF {
			return nil, err
		}
		if i := bytes.Index(window[:n], mark); i >= 0 {
			start := at + int64(i)
			return NewReader(io.NewSectionReader(file, start, size-start), size-start)
		}
	}
	return nil, ErrNotFound
}

// NewReader opens the payload that source starts with. It reads the header and the launch record only.
func NewReader(source io.ReaderAt, size int64) (*Reader, error) {
	r := &Reader{source: source}
	h := &r.header
	raw := make([]byte, headerSize)
	n, _ := source.ReadAt(raw, 0)
	if n < headerSize {
		return nil, damaged("it is cut short")
	}
	_, err := binary.Decode(raw, binary.LittleEndian, h)
	if err != nil || crc32.ChecksumIEEE(raw[:headerSize-4]) != h.CRC {
		return nil, damaged("its header fails its checksum")
	}
	if h.Version > formatVersion {
		return nil, fmt.Errorf("the executable has the newer payload format %d; upgrade nodewheel", h.Version)
	}
	// The sizes say how much to allocate, so they are bounded before use.
	if h.FramesSize > MaxPacked || max(h.IndexRaw, h.IndexSize) > maxIndex || h.LaunchSize > maxFrame {
		return nil, damaged("its header is not valid")
	}
	launchAt := headerSize + int64(h.FramesSize) + int64(h.IndexSize)
	if launchAt+int64(h.LaunchSize) > size {
		return nil, damaged("it is cut short")
	}
	record, err := r.readPart(nil, launchAt, int64(h.LaunchSize), h.LaunchCRC)
	if err != nil {
		return nil, err
	}
	if r.Launch, err = decodeLaunch(record, h.Version); err != nil {
		return nil, err
	}
	r.ID = hex.EncodeToString(h.ID[:])
	r.index = sync.OnceValues(r.readIndex)
	return r, nil
}

// Index returns the table of contents, which the caller must not change.
func (r *Reader) Index() (Index, error) { return r.index() }

// Entries lists the files, links and folders, sorted by path. The caller must not change the list.
func (r *Reader) Entries() ([]Entry, error) {
	index, err := r.index()
	return index.Entries, err
}

// Lookup finds the entry with the given path.
func (index Index) Lookup(path string) (Entry, bool) {
	i, found := slices.BinarySearchFunc(index.Entries, path, byPath)
	if !found {
		return Entry{}, false
	}
	return index.Entries[i], true
}

// FrameAt is the number of the frame that holds a place in the stream.
func (index Index) FrameAt(offset int64) int {
	return sort.Search(len(index.Frames), func(i int) bool { return offset < index.Frames[i].Offset+index.Frames[i].Size })
}

// InOneFrame reports whether a file can be read without decoding a second frame.
func (index Index) InOneFrame(e Entry) bool {
	return e.Size == 0 || index.FrameAt(e.Offset) == index.FrameAt(e.Offset+e.Size-1)
}

// Verify checks every stored byte against its checksum.
func (r *Reader) Verify() error {
	index, err := r.index()
	if err != nil {
		return err
	}
	return withWorkspace(func(w *workspace) (err error) {
		for _, f := range index.Frames {
			if w.packed, err = r.readPart(w.packed, f.packedAt, f.PackedSize(), f.crc); err != nil {
				return err
			}
		}
		return nil
	})
}

// A Part is the bytes of a file that one frame holds. An empty file has one empty part.
type Part struct {
	Entry
	At   int64 // in the file
	Data []byte
}

// Write puts the part into the file at name. A file in several frames is made by whichever part comes first.
func (p Part) Write(name string) error {
	flags, mode := os.O_WRONLY|os.O_CREATE, os.FileMode(0o644)
	if int64(len(p.Data)) == p.Size {
		flags |= os.O_EXCL // On a file system that ignores case, two names that differ only so must fail, not merge.
	}
	if p.Kind == Executable {
		mode = 0o755
	}
	return sys.WriteAt(name, flags, mode, p.Data, p.At)
}

// Extract decodes, in parallel, the frames that the files among entries lie in, and calls use with
// each part. use is called from several goroutines, must not keep Data, and must not read or
// write a payload itself.
func (r *Reader) Extract(entries []Entry, use func(Part) error) error {
	index, err := r.index()
	if err != nil {
		return err
	}
	inFrame := make([][]*Entry, len(index.Frames))
	for i, e := range entries {
		if !e.IsFile() {
			continue
		}
		if e.Size == 0 {
			if err := use(Part{Entry: e}); err != nil {
				return err
			}
			continue
		}
		for n := index.FrameAt(e.Offset); n <= index.FrameAt(e.Offset+e.Size-1); n++ {
			inFrame[n] = append(inFrame[n], &entries[i])
		}
	}
	var queue []int
	for n := range index.Frames {
		if len(inFrame[n]) > 0 {
			queue = append(queue, n)
		}
	}
	// Workers start from both ends, with the many small files and the few large ones: the system
	// lets only one at a time write to a folder, or to a file.
	slices.SortStableFunc(queue, func(a, b int) int { return len(inFrame[b]) - len(inFrame[a]) })

	var (
		group   sync.WaitGroup
		taken   atomic.Int64
		fromEnd [2]atomic.Int64
		failure atomic.Pointer[error]
	)
	for worker := range min(workers(), len(queue)) {
		group.Go(func() {
			for taken.Add(1) <= int64(len(queue)) && failure.Load() == nil {
				i := int(fromEnd[worker%2].Add(1) - 1)
				if worker%2 == 1 {
					i = len(queue) - 1 - i
				}
				err := withWorkspace(func(w *workspace) error {
					return r.extractFrame(index.Frames[queue[i]], inFrame[queue[i]], w, use)
				})
				if err != nil {
					failure.CompareAndSwap(nil, &err)
				}
			}
		})
	}
	group.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (r *Reader) extractFrame(f Frame, files []*Entry, buffers *workspace, use func(Part) error) error {
	data, err := r.decode(f, buffers)
	if err != nil {
		return err
	}
	for _, e := range files {
		from, to := max(e.Offset, f.Offset), min(e.Offset+e.Size, f.Offset+f.Size)
		if err := use(Part{Entry: *e, At: from - e.Offset, Data: data[from-f.Offset : to-f.Offset]}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) readIndex() (Index, error) {
	h := r.header
	at := headerSize + int64(h.FramesSize)
	frame := Frame{Size: int64(h.IndexRaw), packedAt: at, packedTo: at + int64(h.IndexSize), crc: h.IndexCRC}
	raw, err := r.decode(frame, &workspace{})
	if err != nil {
		return Index{}, err
	}
	// The entries' paths point into raw, which nothing changes from here on.
	return decodeIndex(unsafe.String(unsafe.SliceData(raw), len(raw)), int64(h.FramesSize), h.Version)
}

func (r *Reader) readPart(buffer []byte, at, size int64, crc uint32) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	n, err := r.source.ReadAt(buffer, at)
	if n < len(buffer) {
		return nil, damaged("it cannot be read (%v)", err)
	}
	if crc32.ChecksumIEEE(buffer) != crc {
		return nil, damaged("%d bytes at %d in its payload fail their checksum", size, at)
	}
	return buffer, nil
}

// slack is spare room that lets the decoder use its fast, over-copying path to a frame's end.
const slack = 256 << 10

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(workers()), zstd.WithDecodeAllCapLimit(true))
})

func (r *Reader) decode(f Frame, buffers *workspace) (data []byte, err error) {
	buffers.packed, err = r.readPart(buffers.packed, f.packedAt, f.PackedSize(), f.crc)
	if err != nil {
		return nil, err
	}
	decompressor, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	buffers.raw = slices.Grow(buffers.raw[:0], int(f.Size)+slack)
	data, err = decompressor.DecodeAll(buffers.packed, buffers.raw)
	if err != nil || int64(len(data)) != f.Size {
		return nil, damaged("a frame at %d in its payload does not decode", f.packedAt)
	}
	f.code.convertBranches(data, toDistances)
	return data, nil
}

func byPath(e Entry, path string) int { return strings.Compare(e.Path, path) }
