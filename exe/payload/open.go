package payload

import (
	"fmt"
	"io"
	"io/fs"
	"sync"
)

// Open gives random access to a file. The last two frames stay decoded, so reading files in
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

// A decodedFrame is a frame with its bytes. The zero value is none.
type decodedFrame struct {
	Frame
	data []byte
}

// recentFrames has two, since a binary's table may cross from one frame into the next.
type recentFrames struct {
	sync.Mutex
	latest, earlier decodedFrame
}

func (s stream) ReadAt(p []byte, offset int64) (n int, err error) {
	index, err := s.r.index()
	if err != nil {
		return 0, err
	}
	recent := &s.r.recent
	recent.Lock()
	defer recent.Unlock()
	for i := index.FrameAt(offset); n < len(p); i++ {
		if i >= len(index.Frames) {
			return n, io.EOF
		}
		if err := recent.load(s.r, index.Frames[i]); err != nil {
			return n, err
		}
		n += copy(p[n:], recent.latest.data[offset+int64(n)-recent.latest.Offset:])
	}
	return n, nil
}

// load makes f the latest frame. If it must be decoded, it takes the memory of the one that is dropped.
func (c *recentFrames) load(r *Reader, f Frame) error {
	if c.latest.Frame != f {
		c.latest, c.earlier = c.earlier, c.latest
	}
	if c.latest.Frame == f {
		return nil
	}
	c.latest.Frame = Frame{}
	return withWorkspace(func(w *workspace) error {
		data, err := r.decode(f, &workspace{packed: w.packed, raw: c.latest.data})
		if err == nil {
			c.latest = decodedFrame{f, data}
		}
		return err
	})
}
