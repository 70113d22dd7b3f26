//go:build unix

package attached

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// release hands the whole pages of what was read back to the system, so that memory stays flat.
func release(read []byte) {
	page := os.Getpagesize()
	if len(read) <= 2*page {
		return
	}
	read = read[page-int(uintptr(unsafe.Pointer(&read[0])))%page:]
	_ = unix.Madvise(read[:len(read)/page*page], unix.MADV_DONTNEED)
}
