package sys

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"
)

// Lstat describes a file, or a link itself. Every file shows as this user's own, private and
// executable: Windows has no execute bit, and only LstatAccess reads access lists.
func Lstat(path string) (FileState, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return FileState{}, err
	}
	modified := info.ModTime()
	return FileState{
		Mode: info.Mode().Type() | 0o700, Size: info.Size(), Modified: modified, Changed: modified,
		Owner: os.Geteuid(), Device: uint64(filepath.VolumeName(path + `\`)[0]),
	}, nil
}

// RealPath returns an absolute path without links. filepath.EvalSymlinks fails below a junction.
func RealPath(path string) (string, error) {
	handle, err := openExisting(path, 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // Nothing was written through it.
	name := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(handle, &name[0], uint32(len(name)), 0); err != nil {
		return filepath.Abs(path) // The drivers of some RAM disks cannot tell.
	}
	final := windows.UTF16ToString(name)
	if share, isShare := strings.CutPrefix(final, `\\?\UNC\`); isShare {
		return `\\` + share, nil
	}
	return strings.TrimPrefix(final, `\\?\`), nil
}

// openExisting opens a file or a folder, and stands in no other process's way.
func openExisting(path string, access uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(name, access, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
}

// UserFolder is the user's local application data, or "". A bare environment does not name it, so
// the system is then asked.
func UserFolder() string {
	named := os.Getenv("LOCALAPPDATA")
	if named != "" {
		return named
	}
	if dir, err := windows.KnownFolderPath(windows.FOLDERID_LocalAppData, 0); err == nil {
		return dir
	}
	// Nano Server has no known folders.
	if profile, err := windows.GetCurrentProcessToken().GetUserProfileDirectory(); err == nil {
		return filepath.Join(profile, "AppData", "Local")
	}
	return ""
}

// ReadFile reads a whole file.
func ReadFile(name string) ([]byte, error) { return os.ReadFile(name) }

// WriteAt opens a file as os.OpenFile does, writes data at an offset, and closes it.
func WriteAt(name string, flags int, mode fs.FileMode, data []byte, at int64) error {
	file, err := os.OpenFile(name, flags, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, at)
	return errors.Join(err, file.Close())
}

// A Lock is an open file. The system releases it when the process ends.
type Lock struct {
	Held bool // false where no lock can be taken
	file *os.File
	dir  string
}

// LockFile makes the file at path if need be, and locks it for this process alone. It does not wait.
func LockFile(path string) (*Lock, error) { return lock(path, windows.LOCKFILE_EXCLUSIVE_LOCK) }

// LockFolder locks dir by way of the file standIn, and does not wait. Windows cannot lock a folder,
// and cannot rename one that holds an open file, so standIn must lie elsewhere.
func LockFolder(dir, standIn string, exclusive bool) (*Lock, error) {
	var flags uint32
	if exclusive {
		flags = windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	_ = os.Mkdir(filepath.Dir(standIn), 0o700)
	l, err := lock(standIn, flags)
	if errors.Is(err, ErrLocked) {
		return nil, err
	} else if err != nil {
		l = &Lock{} // A folder that this user may only read is still of use.
	}
	l.dir = dir
	// The last holder may have moved the folder away.
	if _, err := os.Lstat(dir); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

func lock(path string, flags uint32) (*Lock, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, ErrLocked // It is being deleted, or scanned.
	} else if err != nil {
		return nil, err
	}
	flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	err = windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		_ = file.Close()
		return nil, ErrLocked
	}
	return &Lock{Held: err == nil, file: file}, nil
}

// Lstat describes a file below a locked folder. Its name has slashes.
func (l *Lock) Lstat(name string) (FileState, error) { return Lstat(filepath.Join(l.dir, name)) }

// Release ends the lock.
func (l *Lock) Release() { _ = l.file.Close() }

// lockKept stops the garbage collector from closing the file while Exec waits.
var lockKept *Lock

// KeepAcrossExec holds the lock for as long as the program that Exec starts runs.
func (l *Lock) KeepAcrossExec() error {
	lockKept = l
	return nil
}

// LinkFolder makes path a link to a folder. It replaces a link, but never a folder with files.
// The link is a junction, which needs no privilege.
func LinkFolder(path, folder string) error {
	_ = os.Remove(path)
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	err := makeJunction(path, folder)
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

func makeJunction(emptyDir, target string) error {
	dir, err := windows.UTF16PtrFromString(emptyDir)
	if err != nil {
		return err
	}
	const asLink = windows.FILE_FLAG_OPEN_REPARSE_POINT | windows.FILE_FLAG_BACKUP_SEMANTICS
	handle, err := windows.CreateFile(dir, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, asLink, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // Nothing was written through it.
	name, err := windows.UTF16FromString(`\??\` + target)
	if err != nil {
		return err
	}
	// A REPARSE_DATA_BUFFER: the tag, the size of the rest, a spare word, the offset and length of the
	// target and of an empty display name, and then both names with their NULs.
	size := uint16(2 * len(name))
	words := append([]uint16{8 + size + 2, 0, 0, size - 2, size, 0}, append(name, 0)...)
	data := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	for _, word := range words {
		data = binary.LittleEndian.AppendUint16(data, word)
	}
	var returned uint32
	return windows.DeviceIoControl(
		handle, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, &returned, nil)
}

// MoveNew renames files that were just written. A virus scanner may hold them open, so it keeps
// trying for as long as npm does. It never replaces a folder.
func MoveNew(from, to string) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(25 * time.Millisecond) {
		err := os.Rename(from, to)
		info, statErr := os.Lstat(to)
		isFolderInTheWay := err != nil && statErr == nil && info.IsDir()
		if isFolderInTheWay {
			return &os.LinkError{Op: "rename", Old: from, New: to, Err: fs.ErrExist}
		}
		heldOpen := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !heldOpen || time.Now().After(deadline) {
			return err
		}
	}
}

// CanWrite reports whether this process may add files to dir.
func CanWrite(dir string) bool {
	const addFile = windows.FILE_WRITE_DATA
	handle, err := openExisting(dir, addFile)
	if err != nil {
		return !errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(err, windows.ERROR_WRITE_PROTECT)
	}
	_ = windows.CloseHandle(handle)
	return true
}

// IsDiskFull reports whether err says that a disk, or the user's share of it, has no room.
func IsDiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

// Umask does nothing: Windows has none.
func Umask(int) int { return 0 }
