package sys

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// BootTime is when the machine last started.
func BootTime() time.Time { return time.Now().Add(-windows.DurationSinceBoot()) }

// MountedNoExec reports whether the file system that holds dir forbids running programs. None does here.
func MountedNoExec(string) bool { return false }

// IsRemote reports whether other machines may reach dir, which is a real path and so has no mapped drive.
func IsRemote(dir string) bool { return strings.HasPrefix(dir, `\\`) }

// ShareFile gives a file a second name that takes no room.
func ShareFile(from, to string) error { return os.Link(from, to) }

// ProcessList identifies the list that RunningCommands reads. Windows's containers are not told apart.
func ProcessList() (boot, container string) { return "", "" }

// Flush waits until the files below dir are on the disk. Only an administrator may flush a whole volume.
func Flush(dir string) error {
	return filepath.WalkDir(dir, func(path string, item fs.DirEntry, err error) error {
		if err != nil || !item.Type().IsRegular() {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil //nolint:nilerr // A program that is running cannot be opened, and was written earlier.
		}
		return errors.Join(file.Sync(), file.Close())
	})
}

// HasCapabilities reports whether setcap was used on a program. Only Linux has it.
func HasCapabilities(string) bool { return false }

// RunningCommands lists the program of each other process that this one can see.
func RunningCommands() ([]string, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(snapshot) //nolint:errcheck // It is only read.
	var programs []string
	path := make([]uint16, windows.MAX_LONG_PATH)
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, entry.ProcessID)
		if err != nil {
			continue
		}
		size := uint32(len(path))
		if windows.QueryFullProcessImageName(process, 0, &path[0], &size) == nil {
			programs = append(programs, windows.UTF16ToString(path[:size]))
		}
		_ = windows.CloseHandle(process)
	}
	return programs, nil
}
