package payload

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
)

// Open gives random access to a file. The last few frames stay decoded, so reading files in
// order of Offset decodes each frame once.
func (r *Reader) Open(e Entry) *io.SectionReader {
	return io.NewSectionReader(stream{r}, e.Offset, e.Size)
}

// ReadFile returns the whole of a file of at most limit bytes.
func (r *Reader) ReadFile(path string, limit int64) ([]byte, error) {
	index, err := r.index()
	if err != nil {
		return nil, err
	}
	e, found := index.Lookup(path)
	if !found || !e.IsFile() {
		return nil, fmt.Errorf("%s in the executable: %w", path, fs.ErrNotExist)
	}
	if e.Size > limit {
		return nil, fmt.Errorf("%s in the executable is over %d bytes", path, limit)
	}
	data := make([]byte, e.Size)
	_, err = io.ReadFull(r.Open(e), data)
	return data, err
}

type stream struct{ r *Reader }

func (s stream) ReadAt(p []byte, offset int64) (n int, err error) {
	index, err := s.r.index()
	if err != nil {
		return 0, err
	}
	for i := index.FrameAt(offset); n < len(p); i++ {
		if i >= len(index.Frames) {
			return n, io.EOF
		}
		data, err := s.r.recent.get(s.r, index.Frames[i])
		if err != nil {
			return n, err
		}
		n += copy(p[n:], data[offset+int64(n)-index.Frames[i].Offset:])
	}
	return n, nil
}

const keptFrames = 4

type decodedFrame struct {
	offset int64
	data   func() ([]byte, error)
}

type recentFrames struct {
	mutex  sync.Mutex
	frames []decodedFrame // the latest first
}

func (c *recentFrames) get(r *Reader, f Frame) ([]byte, error) {
	c.mutex.Lock()
	var wanted decodedFrame
	if i := slices.IndexFunc(c.frames, func(d decodedFrame) bool { return d.offset == f.Offset }); i >= 0 {
		wanted = c.frames[i]
		c.frames = slices.Delete(c.frames, i, i+1)
	} else {
		wanted = decodedFrame{f.Offset, sync.OnceValues(func() ([]byte, error) { return r.decode(f, &frameBuffers{}) })}
	}
	c.frames = slices.Insert(c.frames[:min(len(c.frames), keptFrames-1)], 0, wanted)
	c.mutex.Unlock()
	return wanted.data()
}
