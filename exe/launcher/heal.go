package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"nodewheel/exe/payload"
)

// heal makes the tree whole. When nothing has touched it, this is one stat for each folder.
func (t *tree) heal(keep bool) error {
	began := time.Now()
	s, checked, stamped := readStamp(t.dir)
	writable := isOurs(&t.info) && unix.Access(t.dir, unix.W_OK) == nil
	mayBeLost := !stamped || s.boot != onDisk && (s.boot == "" || s.boot != bootID())
	look := inspection{contents: mayBeLost && writable}

	if !mayBeLost && !checked.After(began) {
		look.only = t.changedDirs(s.dirs, checked, writable)
	}
	var lost []payload.Entry
	if look.only == nil || len(look.only) > 0 {
		var err error
		if lost, err = t.findLost(look); err != nil {
			return err
		}
	}
	switch {
	case !writable && len(lost) > 0:
		return fmt.Errorf("%s is missing or cut short, and cannot be restored here", filepath.Join(t.dir, lost[0].Path))
	case !writable:
		return nil
	case len(lost) > 0 || keep:
		return t.repair(look, s.kept || keep)
	case mayBeLost:
		// The files are right, so a stamp that cannot be written only costs another look.
		_ = t.restamp(s, stamped, began)
	case look.only == nil || len(look.only) > 0 || began.Sub(checked) > sweepEvery:
		_ = markChecked(t.dir, began)
	}
	if stamped && began.Sub(checked) > sweepEvery {
		sweep(filepath.Dir(t.dir), began.Add(-unusedAge))
	}
	return nil
}

// restamp records a check that compared every file and found none lost.
func (t *tree) restamp(old stamp, stamped bool, began time.Time) error {
	index, err := t.payload.Index()
	if err != nil {
		return err
	}
	s := newStamp(index)
	if s.kept = old.kept; stamped {
		s.boot = onDisk // They have come through a restart.
	}
	return withWorkshop(t.dir, func(scratch string) error { return writeStamp(t.dir, scratch, s, began) })
}

// repair restores what is lost. A tree to keep is then flushed to disk.
func (t *tree) repair(look inspection, keep bool) error {
	index, err := t.payload.Index()
	if err != nil {
		return err
	}
	return withWorkshop(t.dir, func(scratch string) error {
		// Look again: another run may have done the work while this one waited.
		began := time.Now()
		lost, err := t.findLost(inspection{contents: look.contents})
		if err != nil {
			return err
		}
		s := newStamp(index)
		s.kept = keep
		if len(lost) > 0 {
			// The stamp must not outlive a kill or a power loss that the new files do not.
			if err := os.Remove(filepath.Join(t.dir, stampName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			_ = unix.Fsync(t.fd)
			if err := t.restore(index, lost, scratch); err != nil {
				return err
			}
		}
		if !keep {
			return writeStamp(t.dir, scratch, s, began)
		}
		if err := flush(t.fd); err != nil {
			return err
		}
		s.boot = onDisk
		if err := writeStamp(t.dir, scratch, s, began); err != nil {
			return err
		}
		// The tree may be read-only from now on, so no later run can settle these changes.
		time.Sleep(2 * clockTick)
		return markChecked(t.dir, time.Now())
	})
}

// restore puts files back by rename, never in place: macOS kills a signed program that is rewritten.
func (t *tree) restore(index payload.Index, lost []payload.Entry, scratch string) error {
	needed := map[string]bool{".": true}
	for _, e := range lost {
		for name := e.Path; !needed[name]; name = path.Dir(name) {
			needed[name] = true
		}
	}
	wanted := slices.DeleteFunc(slices.Clone(index.Entries), func(e payload.Entry) bool { return !needed[e.Path] })
	if err := extract(t.payload, wanted, scratch); err != nil {
		return err
	}
	for _, e := range lost {
		var err error
		if e.Kind == payload.Dir {
			err = os.MkdirAll(filepath.Join(t.dir, e.Path), 0o755)
		} else {
			err = os.Rename(filepath.Join(scratch, e.Path), filepath.Join(t.dir, e.Path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
