package launcher

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"nodewheel/exe/payload"
)

// unpack makes the tree at dir, whole or not at all. It reports false if another process did so first.
func unpack(r *payload.Reader, dir string) (fresh bool, err error) {
	err = withWorkshop(dir, func(scratch string) error {
		if _, err := os.Lstat(dir); err == nil {
			return nil
		}
		sweep(filepath.Dir(dir), time.Now().Add(-unusedAge))
		began := time.Now()
		index, err := r.Index()
		if err != nil {
			return err
		}
		if err := extract(r, index.Entries, scratch); err != nil {
			return err
		}
		if err := writeStamp(scratch, scratch, newStamp(index), began); err != nil {
			return err
		}
		err = os.Rename(scratch, dir)
		if fresh = err == nil; errors.Is(err, fs.ErrExist) {
			return nil // Locks do not reach another machine that shares this folder.
		}
		return err
	})
	return fresh, err
}

// scratchMark is in the name of every folder that is not yet, or no longer, a tree.
const scratchMark = ".nodewheel-"

// withWorkshop runs work, one process at a time for each tree, with an empty folder beside the tree.
func withWorkshop(tree string, work func(scratch string) error) error {
	dir := tree + scratchMark + strconv.Itoa(os.Geteuid())
	var workshop *lockedDir
	for workshop == nil {
		err := os.Mkdir(dir, 0o700)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return cause(err)
		}
		if workshop, err = lockDir(dir, unix.LOCK_EX); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	defer workshop.close()
	defer os.Remove(dir)

	// What this machine left here is from a killed run. Another machine's may be in use.
	machine := bootID() + "-"
	leftovers, _ := os.ReadDir(dir)
	for _, left := range leftovers {
		info, err := left.Info()
		if workshop.locked && strings.HasPrefix(left.Name(), machine) || err == nil && time.Since(info.ModTime()) > abandonedAge {
			os.RemoveAll(filepath.Join(dir, left.Name()))
		}
	}
	scratch, err := os.MkdirTemp(dir, machine)
	if err != nil {
		return cause(err)
	}
	defer os.RemoveAll(scratch)
	if err := os.Chmod(scratch, 0o755); err != nil {
		return cause(err)
	}
	return cause(work(scratch))
}

// cause drops a scratch path from an error about the disk as a whole.
func cause(err error) error {
	for _, whole := range []error{unix.ENOSPC, unix.EDQUOT, unix.EROFS, unix.EACCES} {
		if errors.Is(err, whole) {
			return whole
		}
	}
	return err
}
