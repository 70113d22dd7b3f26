package sys

import (
	"encoding/binary"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// BootTime is when the machine last started. Where a sandbox hides that, it is now.
func BootTime() time.Time {
	boot, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return time.Now()
	}
	return time.Unix(boot.Unix())
}

// MountedNoExec reports whether the file system that holds dir forbids running programs.
func MountedNoExec(dir string) bool {
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && info.Flags&unix.MNT_NOEXEC != 0
}

// IsRemote reports whether other machines may have mounted the file system that holds dir.
func IsRemote(dir string) bool {
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && info.Flags&unix.MNT_LOCAL == 0
}

// ShareFile gives a file a second name that takes no room. It makes a clone, because macOS
// sometimes kills a program that was hard-linked a moment before.
func ShareFile(from, to string) error { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) }

// ProcessList identifies the list that RunningCommands reads. A Mac has only one.
func ProcessList() (boot, container string) { return "", "" }

// Flush waits until the files below dir are on the disk.
func Flush(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	err = unix.Sync()
	// This empties the drive's own cache. Not every file system can.
	_, _ = unix.FcntlInt(folder.Fd(), unix.F_FULLFSYNC, 0)
	return err
}

// HasCapabilities reports whether setcap was used on a program. Only Linux has it.
func HasCapabilities(string) bool { return false }

// RunningCommands lists the program and the arguments of each other process that this one can see.
func RunningCommands() ([]string, error) {
	processes, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	var words []string
	for _, p := range processes {
		// The number of arguments, the program's path, NULs for padding, the arguments, and the environment.
		data, _ := unix.SysctlRaw("kern.procargs2", int(p.Proc.P_pid))
		if len(data) < 4 || int(p.Proc.P_pid) == os.Getpid() {
			continue
		}
		fields := strings.FieldsFunc(string(data[4:]), func(r rune) bool { return r == 0 })
		words = append(words, fields[:min(len(fields), 1+int(binary.NativeEndian.Uint32(data)))]...)
	}
	return words, nil
}
