//go:build unix

package sys

import (
	"os"
	"slices"
	"syscall"
)

// Exec replaces this process with a program. The program's arguments are lead, which starts with its
// own name, and then this process's arguments. Exec returns only if the program could not start.
func Exec(program string, lead, env []string) error {
	return syscall.Exec(program, slices.Concat(lead, os.Args[1:]), env)
}
