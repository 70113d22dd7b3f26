package launcher

import "golang.org/x/sys/unix"

const homeCache = "Library/Caches"

// bootID changes when the machine restarts. It is "" where the system does not tell.
func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

func mountedNoExec(dir string) bool {
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && info.Flags&unix.MNT_NOEXEC != 0
}

// flush waits until the file system that holds fd has written everything.
func flush(fd int) error {
	err := unix.Sync()
	// This empties the drive's own cache. Not every file system can.
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_FULLFSYNC, 0)
	return err
}
