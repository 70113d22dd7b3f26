package launcher

import (
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Mapped is the embedded payload, which lies in read-only pages of the executable's own file.
type Mapped string

// ReadAt hands the pages that it has read back to the system, so that memory stays flat.
func (m Mapped) ReadAt(p []byte, at int64) (int, error) {
	if at+int64(len(p)) > int64(len(m)) {
		return 0, io.ErrUnexpectedEOF
	}
	n := copy(p, m[at:])
	if page := os.Getpagesize(); n > 2*page {
		read := unsafe.Slice(unsafe.StringData(string(m[at:])), n)
		read = read[page-int(uintptr(unsafe.Pointer(&read[0])))%page:]
		_ = unix.Madvise(read[:len(read)/page*page], unix.MADV_DONTNEED)
	}
	return n, nil
}
