package launcher

import (
	"errors"
	"io/fs"
	"path"
	"runtime/debug"
	"sync"

	"golang.org/x/sys/unix"

	"nodewheel/exe/payload"
)

// extract writes entries, which are sorted and include their folders, into the empty folder dir.
func extract(r *payload.Reader, index payload.Index, entries []payload.Entry, dir string) error {
	root, err := lockDir(dir, unix.LOCK_SH)
	if err != nil {
		return err
	}
	defer root.close()
	debug.SetGCPercent(20) // The heap is the index and the frames in hand, and need not double.

	// What several workers need, a folder or a file in several frames, is made by the first of them.
	made := map[string]func() error{".": func() error { return nil }}
	for i, e := range entries {
		if !e.IsFile() || !index.InOneFrame(e) {
			makeParent := made[path.Dir(e.Path)]
			made[e.Path] = sync.OnceValue(func() error {
				if err := makeParent(); err != nil {
					return err
				}
				return create(root.fd, entries[i])
			})
		}
	}
	err = r.Extract(entries, func(part payload.Part) error {
		whole, needed := int64(len(part.Data)) == part.Size, part.Path
		if whole {
			needed = path.Dir(needed)
		}
		if err := made[needed](); err != nil {
			return err
		}
		return writePart(root.fd, part, whole)
	})
	for i := 0; err == nil && i < len(entries); i++ {
		if !entries[i].IsFile() {
			err = made[entries[i].Path]()
		}
	}
	return err
}

// create makes a folder, a link or an empty file.
func create(root int, e payload.Entry) error {
	if e.IsFile() {
		return writePart(root, payload.Part{Entry: e}, true)
	}
	err := retry(func() error {
		if e.Kind == payload.Link {
			return unix.Symlinkat(e.Link, root, e.Path)
		}
		return unix.Mkdirat(root, e.Path, 0o755)
	})
	if err != nil {
		return &fs.PathError{Op: "create", Path: e.Path, Err: err}
	}
	return nil
}

// writePart uses bare system calls: package os would double their number.
func writePart(root int, part payload.Part, create bool) error {
	flags, mode := unix.O_WRONLY|unix.O_CLOEXEC, uint32(0o644)
	if create {
		// On a file system that ignores case, two names that differ only so must fail, not merge.
		flags |= unix.O_CREAT | unix.O_EXCL
	}
	if part.Kind == payload.Executable {
		mode = 0o755
	}
	var fd int
	err := retry(func() (err error) {
		fd, err = unix.Openat(root, part.Path, flags, mode)
		return err
	})
	if err != nil {
		return &fs.PathError{Op: "create", Path: part.Path, Err: err}
	}
	for data, at := part.Data, part.At; len(data) > 0 && err == nil; {
		err = retry(func() error {
			n, err := unix.Pwrite(fd, data, at)
			data, at = data[max(n, 0):], at+int64(max(n, 0))
			return err
		})
	}
	if err = errors.Join(err, unix.Close(fd)); err != nil {
		return &fs.PathError{Op: "write", Path: part.Path, Err: err}
	}
	return nil
}
