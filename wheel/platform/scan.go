// Package platform derives and checks a wheel's platform tag from the native binaries in it,
// including those packed inside our executables.
package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"nodewheel/exe/contents"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
)

// Limits of one scan, which bound what a hostile wheel can cost.
const (
	maxBinaries  = 20_000
	maxPayloads  = 8
	maxKeptBytes = 128 << 20 // of the names that binaries and links hold
	maxReadBytes = payload.MaxBytes + 4<<30
	// Frames are decoded about once each, but a crafted payload could have them decoded without end.
	spareFrameReads = 500
	overhead        = 64 // roughly what keeping a name costs beyond its bytes
)

// ErrTooLarge says that a wheel's binaries are past the limits of a scan.
var ErrTooLarge = fmt.Errorf("the wheel is past the limit of %d native binaries and %d packed executables, "+
	"or their tables are too large", maxBinaries, maxPayloads)

// A File is a native binary in a wheel.
type File struct {
	Path   string // in the wheel, or in the payload when Inside is set
	Inside string // the wheel's executable that holds it, if one does
	Size   int64
	*native.Binary

	ofApp  bool   // the app's, packed or in a thin wheel
	node   string // the path of the Node that shares its payload
	damage error  // set in place of Binary
}

func (f *File) String() string {
	if f.Inside == "" {
		return f.Path
	}
	return f.Path + " (in " + f.Inside + ")"
}

func (f *File) isNode() bool { return f.Path == f.node }

// A Scan gathers the binaries of one wheel. The zero value is ready, and Add may be called concurrently.
type Scan struct {
	App string // in a thin wheel, the folder of the app's files
	// PackedFrom gives the files of an executable, by its name, so that its payload need not be decoded. Only those that
	// the build took for native are then looked at, so this serves to choose a tag, and never to check one.
	PackedFrom map[string]*contents.Image

	mutex          sync.Mutex
	files          []*File
	links          map[place]string // the payloads' symbolic links
	kept           int
	read, payloads atomic.Int64
}

// Add looks at one of the wheel's files, and inside it if it is one of our executables.
// It returns what the file is, or nil if it is no native binary.
func (s *Scan) Add(ctx context.Context, name string, r io.ReaderAt, size int64) (*native.Binary, error) {
	ofApp := s.App != "" && strings.HasPrefix(name, s.App+"/")
	binary, err := s.add(ctx, &File{Path: name, Size: size, ofApp: ofApp}, r)
	switch {
	case err != nil || binary == nil || binary.Kind != native.Program:
	case s.PackedFrom[name] != nil:
		err = s.addImage(ctx, name, s.PackedFrom[name])
	default:
		err = s.addPayload(ctx, name, r, size)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return binary, nil
}

// Files lists the binaries: the wheel's own by path, then those inside each executable.
func (s *Scan) Files() []*File {
	return slices.DeleteFunc(s.sorted(), func(f *File) bool { return f.damage != nil })
}

func (s *Scan) sorted() []*File {
	return slices.SortedFunc(slices.Values(s.files), func(a, b *File) int {
		return cmp.Or(cmp.Compare(a.Inside, b.Inside), cmp.Compare(a.Path, b.Path))
	})
}

// A guardedReader asks before each read.
type guardedReader struct {
	io.ReaderAt
	allow func(n int) error
}

func (g guardedReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := g.allow(len(p)); err != nil {
		return 0, err
	}
	return g.ReaderAt.ReadAt(p, offset)
}

// countRead adds to the bytes that the scan has read, and refuses those past its limit.
func (s *Scan) countRead(bytes int64) error {
	total := s.read.Add(bytes)
	if total > maxReadBytes {
		return ErrTooLarge
	}
	return nil
}

func (s *Scan) add(ctx context.Context, f *File, r io.ReaderAt) (*native.Binary, error) {
	binary, err := native.Read(guardedReader{r, func(n int) error {
		const leastCost = 1024 // so that the limit also bounds the number of small reads
		if err := s.countRead(int64(max(n, leastCost))); err != nil {
			return err
		}
		return context.Cause(ctx)
	}}, f.Size)
	kept := 0
	switch {
	case errors.Is(err, native.ErrMalformed):
		f.damage = err
	case binary == nil:
		return nil, err
	default:
		f.Binary, kept = binary, dropUnjudged(binary)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.kept += kept
	if s.kept > maxKeptBytes || len(s.files) == maxBinaries {
		return nil, ErrTooLarge
	}
	s.files = append(s.files, f)
	return binary, nil
}

// dropUnjudged drops the imports that no policy mentions, and estimates the memory of what is left.
func dropUnjudged(b *native.Binary) (size int) {
	for i := range b.Images {
		image := &b.Images[i]
		barred := slices.DeleteFunc(image.Imports, func(symbol string) bool { return barredImports[symbol].since == 0 })
		image.Imports = append([]string(nil), barred...) // a copy, which frees the long list
		size += len(image.Name) + len(image.Loader)
		for _, name := range slices.Concat(image.Libraries, image.Delayed, image.SearchPaths, barred) {
			size += overhead + len(name)
		}
		for _, v := range image.Versions {
			size += overhead + len(v.Library) + len(v.Version) + len(v.Symbol)
		}
	}
	return size
}
