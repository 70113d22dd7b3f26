package launcher

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const homeCache = ".cache"

// bootID changes when the machine restarts. It is "" where the system does not tell.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

func mountedNoExec(dir string) bool {
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && info.Flags&unix.ST_NOEXEC != 0
}

// flush waits until the file system that holds fd has written everything.
func flush(fd int) error { return unix.Syncfs(fd) }
