package sys

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// startedAs is the path that was given to execve. The kernel hands it over even where /proc is not mounted.
func startedAs() string {
	const atExecFn = 31
	vector, _ := unix.Auxv()
	for _, pair := range vector {
		if pair[0] == atExecFn {
			return unix.BytePtrToString(*(**byte)(unsafe.Pointer(&pair[1])))
		}
	}
	return ""
}
