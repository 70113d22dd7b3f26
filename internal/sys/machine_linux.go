package sys

import (
	"errors"
	"os"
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
		if _, err := strconv.Atoi(item.Name()); err != nil || item.Name() == self {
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
