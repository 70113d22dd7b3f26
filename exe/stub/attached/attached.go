// Package attached lets a running program read the payload that package attach added to it. The system has mapped
// those bytes along with the program's code, so the program needs neither /proc nor the right to read its own file.
package attached

import (
	"errors"
	"io"
	"runtime/debug"
	"unsafe"
)

// An Anchor says where the payload lies. Package attach finds it in a program's file by its mark, and fills it in.
type Anchor struct {
	Mark     [16]byte
	Distance int64 // from the anchor, which holds wherever the system loads the program
	Size     int64
}

// The mark is not spelled as text, since nodewheel holds both this variable and this file.
var anchor = Anchor{Mark: [16]byte{0x8a, 'n', 'o', 'd', 'e', 'w', 'h', 'e', 'e', 'l', 0, 'h', 'e', 'r', 'e', 0x1a}}

// Mark returns the bytes that start an Anchor.
func Mark() []byte { return anchor.Mark[:] }

// Payload returns the running program's payload, whose size is 0 if none was attached.
func Payload() (payload io.ReaderAt, size int64) {
	start := (*byte)(unsafe.Add(unsafe.Pointer(&anchor), anchor.Distance))
	return mapped(unsafe.Slice(start, anchor.Size)), anchor.Size
}

// mapped is read-only pages of the program's own file.
type mapped []byte

var errCutShort = errors.New("its file is cut short")

func (m mapped) ReadAt(p []byte, at int64) (n int, err error) {
	if at < 0 || at > int64(len(m)) {
		return 0, io.EOF
	}
	// Linux starts a program whose file is cut short, and faults when a page past the file's end is touched.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			n, err = 0, errCutShort
		}
	}()
	n = copy(p, m[at:])
	m.release(int(at), n)
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
