package sys

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// BootTime is when the machine last started.
func BootTime() time.Time {
	var up unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &up)
	return time.Now().Add(-time.Duration(up.Nano()))
}

// MountedNoExec reports whether the file system that holds dir forbids running programs.
func MountedNoExec(dir string) bool {
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && info.Flags&unix.ST_NOEXEC != 0
}

// IsRemote reports whether other machines may have mounted the file system that holds dir.
func IsRemote(dir string) bool {
	const lustre, gpfs, beegfs, gfs2, openAFS = 0x0bd00bd0, 0x47504653, 0x19830326, 0x01161970, 0x5346414f
	remote := []uint32{
		unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.V9FS_MAGIC,
		unix.FUSE_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.OCFS2_SUPER_MAGIC, lustre, gpfs, beegfs, gfs2, openAFS,
	}
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && slices.Contains(remote, uint32(info.Type))
}

// ShareFile gives a file a second name that takes no room.
func ShareFile(from, to string) error { return os.Link(from, to) }

// ProcessList identifies the list that RunningCommands reads: each boot has one for each container.
func ProcessList() (boot, container string) {
	id, _ := ReadFile("/proc/sys/kernel/random/boot_id")
	container, _ = os.Readlink("/proc/self/ns/pid")
	return string(id), container
}

// Flush waits until the files below dir are on the disk.
func Flush(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}

// HasCapabilities reports whether setcap was used on a program.
func HasCapabilities(program string) bool {
	_, err := unix.Getxattr(program, "security.capability", nil)
	return err == nil
}

// RunningCommands lists the program, the working folder and the arguments of each other process that this one can see.
func RunningCommands() ([]string, error) {
	self, err := os.Readlink("/proc/self")
	if err != nil {
		return nil, errors.New("/proc is not mounted")
	}
	items, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var words []string
	for _, item := range items {
		_, err := strconv.Atoi(item.Name())
		isProcess := err == nil
		if !isProcess || item.Name() == self {
			continue
		}
		// Each can fail alone: a process may overwrite its arguments, and one that changed its user hides its program.
		program, _ := os.Readlink("/proc/" + item.Name() + "/exe")
		dir, _ := os.Readlink("/proc/" + item.Name() + "/cwd")
		line, _ := os.ReadFile("/proc/" + item.Name() + "/cmdline")
		words = append(append(words, program, dir), strings.Split(string(line), "\x00")...)
	}
	return words, nil
}
