package launcher

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"nodewheel/exe/payload"
)

// A tree is an app's unpacked files. Its folder's shared lock says that the app is running.
type tree struct {
	*lockedDir
	payload *payload.Reader
}

// prepare returns the whole tree at p, unpacking it first if create is set. A tree to keep is
// flushed to disk, and never removed for its age: it may be part of a read-only image.
func prepare(r *payload.Reader, p place, create, keep bool) (*tree, error) {
	base, err := p.resolve(create)
	if err != nil {
		return nil, err
	}
	if mountedNoExec(base) {
		return nil, errors.New("it is mounted noexec")
	}
	dir := filepath.Join(base, p.name)
	fresh := false
	locked, err := lockDir(dir, unix.LOCK_SH)
	if errors.Is(err, fs.ErrNotExist) && create {
		if fresh, err = unpack(r, dir); err == nil {
			locked, err = lockDir(dir, unix.LOCK_SH)
		}
	}
	if err != nil {
		return nil, err
	}
	t := &tree{locked, r}
	if !fresh || keep {
		err = t.heal(keep)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// A lockedDir is an open folder that only this user or root can change.
type lockedDir struct {
	dir    string
	fd     int
	info   unix.Stat_t
	locked bool // false on a file system without locks
}

// lockDir opens and locks dir. how is a flock operation.
func lockDir(dir string, how int) (*lockedDir, error) {
	for {
		fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
		}
		d := &lockedDir{dir: dir, fd: fd}
		if err = unix.Fstat(fd, &d.info); err == nil {
			err = checkPrivate(dir, &d.info)
		}
		if err != nil {
			d.close()
			return nil, err
		}
		err = retry(func() error { return unix.Flock(fd, how) })
		if errors.Is(err, unix.EWOULDBLOCK) {
			d.close()
			return nil, err
		}
		d.locked = err == nil
		// Whoever held the lock before may have removed the folder.
		var now unix.Stat_t
		if unix.Lstat(dir, &now) == nil && now.Ino == d.info.Ino {
			return d, nil
		}
		d.close()
	}
}

func (d *lockedDir) close() { _ = unix.Close(d.fd) }

// keepLockAcrossExec hands the lock to Node. Node hides the descriptors up to 15 from its own
// children, and those below 10 are the ones that shells and IPC channels use.
func (d *lockedDir) keepLockAcrossExec() error {
	fd, err := unix.FcntlInt(uintptr(d.fd), unix.F_DUPFD, 10)
	if err == nil {
		d.close()
		d.fd = fd
	}
	return err
}

// retry repeats a system call that a signal interrupted, as happens on network file systems.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
