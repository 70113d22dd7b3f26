package launcher

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

var errReadOnly = errors.New("this user cannot restore it")

// heal makes the tree whole. When nothing has touched it, this is one stat for each folder. A tree
// to keep is also flushed to disk, since it may become part of a read-only image. heal returns when the
// tree was last checked.
func (t *tree) heal(writable, keep bool) (lastChecked time.Time, err error) {
	began := time.Now()
	s, stamped := readStamp(t.dir)
	if !stamped {
		index, err := t.index()
		if err != nil {
			return began, err
		}
		s = t.newStamp(index)
		s.unflushed = began
	}
	if s.tree != t.name {
		// A copy of the store followed the link that an upgrade left, so these files are another version's.
		return began, t.abandon()
	}

	// Unpacking skips fsync, so a restart may have lost files that never reached the disk.
	restarted := !s.unflushed.IsZero() && s.unflushed.Before(sys.BootTime())
	var look inspection
	program, err := t.lock.Lstat(t.vitalFiles()[0])
	look.zipped = err == nil && program.Mode&0o100 == 0
	// An archive may date the stamp after the files, and a clock that was set back dates it in the future.
	timesTell := stamped && !look.zipped && !s.checked.After(began)
	if writable && (restarted || !stamped) {
		look.unsureUntil = s.unflushed
	} else if timesTell {
		look.only = t.changedSince(s, writable)
	}
	untouched := look.only != nil && len(look.only) == 0

	var lost []payload.Entry
	if !untouched {
		if lost, err = t.findLost(look); err != nil {
			return began, err
		}
	}
	switch {
	case !writable && len(lost) > 0:
		return began, fmt.Errorf("%s is missing or damaged, and %w", filepath.Join(t.dir, lost[0].Path), errReadOnly)
	case !writable:
		return began, nil
	case len(lost) == 0 && look.only != nil && !keep:
		if !untouched || began.Sub(s.checked) > sweepEvery {
			_ = markChecked(t.dir, began)
		}
		return s.checked, nil
	}

	next := s
	next.checked, next.kept = began, s.kept || keep
	if restarted || keep {
		next.unflushed = time.Time{}
	}
	err = t.store.withScratch(func(scratch string) error {
		if len(lost) > 0 {
			if err := t.restore(look, scratch); err != nil {
				return err
			}
		}
		return t.restamp(next, scratch, keep)
	})
	if len(lost) == 0 && !keep {
		err = nil // The files are right, so a stamp that cannot be written only costs another look.
	}
	return s.checked, err
}

// abandon removes a folder that is not this tree, so that the caller unpacks it afresh.
func (t *tree) abandon() error {
	if err := t.store.openLedger(); err != nil {
		return err
	}
	t.store.discard(t.dir)
	return fmt.Errorf("%s holds another version: %w", t.dir, os.ErrNotExist)
}

// restamp writes the stamp s. With keep set, the tree reaches the disk first.
func (t *tree) restamp(s stamp, scratch string, keep bool) error {
	if !keep {
		return s.write(t.dir, scratch)
	}
	if err := sys.Flush(t.dir); err != nil {
		return err
	}
	if err := s.write(t.dir, scratch); err != nil {
		return err
	}
	// The tree may be read-only from now on, so no later run can settle these changes.
	time.Sleep(2 * clockTick)
	return markChecked(t.dir, time.Now())
}

// restore puts files back by rename, never in place: macOS kills a signed program that is rewritten.
func (t *tree) restore(look inspection, scratch string) error {
	// Look again: another run may have done the work while this one waited.
	lost, err := t.findLost(look)
	if err != nil || len(lost) == 0 {
		return err
	}
	entries, err := t.payload.Entries()
	if err != nil {
		return err
	}
	needed := map[string]bool{".": true}
	for _, e := range lost {
		for name := e.Path; !needed[name]; name = path.Dir(name) {
			needed[name] = true
		}
	}
	wanted := slices.DeleteFunc(slices.Clone(entries), func(e payload.Entry) bool { return !needed[e.Path] })
	if err := t.extract(wanted, scratch); err != nil {
		return err
	}
	// After a restart these files would pass for the app's own writing, so they must not be lost in one.
	if err := sys.Flush(scratch); err != nil {
		return err
	}
	for _, e := range lost {
		name := filepath.Join(t.dir, e.Path)
		if e.Kind == payload.Link && isFolder(name) {
			t.store.discard(name)
		}
		if e.Kind == payload.Dir {
			err = os.MkdirAll(name, 0o755)
		} else {
			err = sys.MoveNew(filepath.Join(scratch, e.Path), name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
