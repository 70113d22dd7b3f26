//go:build unix

package sys

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Lstat describes a file, or a link itself.
func Lstat(path string) (FileState, error) { return lstatAt(unix.AT_FDCWD, path) }

func lstatAt(dir int, path string) (FileState, error) {
	var info unix.Stat_t
	if err := retry(func() error { return unix.Fstatat(dir, path, &info, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return FileState{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	mode := fs.FileMode(info.Mode).Perm()
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	if info.Mode&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return FileState{
		Mode: mode, Size: info.Size, Modified: time.Unix(info.Mtim.Unix()), Changed: time.Unix(info.Ctim.Unix()),
		Owner: int(info.Uid), Group: int(info.Gid), Device: uint64(info.Dev), //nolint:unconvert // Dev is narrower on macOS.
	}, nil
}

// LstatAccess is Lstat for a caller that asks who may change the file. Only Windows has to work for that.
func LstatAccess(path string) (FileState, error) { return Lstat(path) }

// ShutOutOthers keeps other users out of a new folder. Here the mode that it was made with has done so.
func ShutOutOthers(string) error { return nil }

// RealPath returns an absolute path without links.
func RealPath(path string) (string, error) { return filepath.EvalSymlinks(path) }

// UserFolder is the user's home, or "". A bare environment does not name it, so the system is then asked.
func UserFolder() string {
	home := os.Getenv("HOME")
	if home != "" {
		return home
	}
	account, err := user.LookupId(strconv.Itoa(os.Geteuid()))
	if err != nil {
		return ""
	}
	return account.HomeDir
}

// ReadFile reads a whole file. Package os would make twice the system calls and start its poller, on every run.
func ReadFile(name string) (data []byte, err error) {
	var fd int
	if err := retry(func() (err error) {
		fd, err = unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		return err
	}); err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for n := 1; n > 0 && err == nil; data = data[:len(data)+max(n, 0)] {
		data = slices.Grow(data, max(512, 3*len(data)))
		err = retry(func() (err error) {
			n, err = unix.Read(fd, data[len(data):cap(data)])
			return err
		})
	}
	return data, err
}

// WriteAt opens a file as os.OpenFile does, writes data at an offset, and closes it. Package os would
// make eight system calls for these three, which adds a quarter to a large app's first run.
func WriteAt(name string, flags int, mode fs.FileMode, data []byte, at int64) error {
	var fd int
	err := retry(func() (err error) {
		fd, err = unix.Open(name, flags|unix.O_CLOEXEC, uint32(mode))
		return err
	})
	if err != nil {
		return &fs.PathError{Op: "open", Path: name, Err: err}
	}
	for len(data) > 0 && err == nil {
		err = retry(func() error {
			n, err := unix.Pwrite(fd, data, at)
			data, at = data[max(n, 0):], at+int64(max(n, 0))
			return err
		})
	}
	// A network file system may report a full disk only now.
	if err := cmp.Or(err, unix.Close(fd)); err != nil {
		return &fs.PathError{Op: "write", Path: name, Err: err}
	}
	return nil
}

// A Lock is an open file or folder. The system releases it when the process ends.
type Lock struct {
	Held bool // false on a file system without locks
	fd   int
}

// LockFile makes the file at path if need be, and locks it for this process alone. It does not wait.
func LockFile(path string) (*Lock, error) { return lock(path, unix.O_RDWR|unix.O_CREAT, unix.LOCK_EX) }

// LockFolder locks dir, and does not wait. Here the lock is on the folder itself, which also keeps
// systemd-tmpfiles out of it. Windows locks the file standIn instead.
func LockFolder(dir, _ string, exclusive bool) (*Lock, error) {
	if exclusive {
		return lock(dir, unix.O_RDONLY|unix.O_DIRECTORY, unix.LOCK_EX)
	}
	return lock(dir, unix.O_RDONLY|unix.O_DIRECTORY, unix.LOCK_SH)
}

func lock(path string, flags, how int) (*Lock, error) {
	l := &Lock{}
	if err := retry(func() (err error) {
		l.fd, err = unix.Open(path, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
		return err
	}); err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	err := retry(func() error { return unix.Flock(l.fd, how|unix.LOCK_NB) })
	// The last holder may have moved the file away between the two calls.
	var opened, named unix.Stat_t
	moved := unix.Fstat(l.fd, &opened) != nil || unix.Lstat(path, &named) != nil || opened.Ino != named.Ino
	if moved || errors.Is(err, unix.EWOULDBLOCK) {
		l.Release()
		return nil, ErrLocked
	}
	l.Held = err == nil
	return l, nil
}

// Lstat describes a file below a locked folder. Its name has slashes.
func (l *Lock) Lstat(name string) (FileState, error) { return lstatAt(l.fd, name) }

// Release ends the lock.
func (l *Lock) Release() { _ = unix.Close(l.fd) }

// KeepAcrossExec hands the lock to the program that Exec starts. Node hides the descriptors up to
// 15 from its own children, and those below 10 are the ones that shells and IPC channels use.
func (l *Lock) KeepAcrossExec() error {
	fd, err := unix.FcntlInt(uintptr(l.fd), unix.F_DUPFD, 10)
	if err != nil {
		return err
	}
	l.Release()
	l.fd = fd
	return nil
}

// LinkFolder makes path a link to a folder. It replaces a link, but never a folder.
func LinkFolder(path, folder string) error {
	if filepath.Dir(folder) == filepath.Dir(path) {
		folder = filepath.Base(folder) // The two may be moved together.
	}
	draft := path + "." + strconv.Itoa(os.Getpid())
	if err := os.Symlink(folder, draft); err != nil {
		return err
	}
	defer os.Remove(draft)
	return os.Rename(draft, path)
}

// MoveNew renames files that were just written. Only Windows needs more than os.Rename for that.
func MoveNew(from, to string) error { return os.Rename(from, to) }

// CanWrite reports whether this process may add files to dir.
func CanWrite(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }

// IsDiskFull reports whether err says that a disk, or the user's share of it, has no room.
func IsDiskFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// Umask sets the process's umask, and returns the one before.
func Umask(mask int) int { return unix.Umask(mask) }

// retry repeats a system call that a signal interrupted, as happens on network file systems.
func retry(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // System calls return bare numbers.
			return err
		}
	}
}
