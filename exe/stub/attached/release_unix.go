//go:build unix

package attached

import (
	"os"

	"golang.org/x/sys/unix"
)

// release hands pages that were read back to the system, so that memory stays flat. The system reads them from the file
// again if they are needed.
func (m mapped) release(at, size int) {
	// A small read, such as each start makes, is not worth a system call. The payload starts on a page.
	if page := os.Getpagesize(); size > page {
		_ = unix.Madvise(m[at-at%page:at+size], unix.MADV_DONTNEED)
	}
}
