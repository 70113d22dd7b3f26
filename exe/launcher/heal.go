package launcher

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

// heal makes the tree whole. When nothing has touched it, this is one stat for each folder. A tree
// to keep is also flushed to disk, since it may become part of a read-only image.
func (t *tree) heal(writable, keep bool) (sweepDue bool, err error) {
	began := time.Now()
	s, stamped := readStamp(t.dir)
	if !stamped {
		index, err := t.payload.Index()
		if err != nil {
			return false, err
		}
		s = t.newStamp(index)
		s.unflushed = began
	}
	// Unpacking skips fsync, so a restart may have lost files that never reached the disk.
	restarted := !s.unflushed.IsZero() && s.unflushed.Before(sys.BootTime())
	moved := s.pinnedTo != "" && (keep || s.pinnedTo != t.dir)

	var look inspection
	switch {
	case s.tree != t.name:
		// A copy of the store followed the link that an upgrade left, so these files are another version's.
		return false, t.abandon()
	case writable && (!stamped || restarted || moved):
		look.repin = moved
		if !stamped || restarted {
			look.unsureUntil = s.unflushed
		}
	case stamped && !s.checked.After(began):
		look.only = t.changedSince(s, writable)
	}
	look.pinnedTo = s.pinnedTo
	sweepDue = began.Sub(s.checked) > sweepEvery
	if look.only != nil && len(look.only) == 0 && !keep {
		if writable && sweepDue {
			_ = markChecked(t.dir, began)
		}
		return sweepDue, nil
	}

	lost, err := t.findLost(look)
	switch {
	case err != nil:
		return false, err
	case !writable && len(lost) > 0:
		return false, fmt.Errorf("%s is missing or damaged; %w", filepath.Join(t.dir, lost[0].Path), errNotOurs)
	case !writable:
		return false, nil
	case len(lost) == 0 && look.only != nil && !keep:
		_ = markChecked(t.dir, began)
		return sweepDue, nil
	}

	s.checked, s.kept = began, s.kept || keep
	if restarted || keep {
		s.unflushed = time.Time{}
	}
	if moved {
		s.pinnedTo = "" // A tree that has moved once may move again, or be mounted at two paths.
	}
	err = t.store.withScratch(func(scratch string) error { return t.repair(look, s, scratch, keep) })
	if len(lost) == 0 && !keep {
		err = nil // The files are right, so a stamp that cannot be written only costs another look.
	}
	return sweepDue, err
}

// abandon removes a folder that is not this tree, so that the caller unpacks it afresh.
func (t *tree) abandon() error {
	if err := t.store.openLedger(); err != nil {
		return err
	}
	t.store.discard(t.dir)
	return fmt.Errorf("%s holds another version: %w", t.dir, os.ErrNotExist)
}

// repair restores what is lost, and then writes the stamp s.
func (t *tree) repair(look inspection, s stamp, scratch string, keep bool) error {
	// Look again: another run may have done the work while this one waited.
	lost, err := t.findLost(look)
	if err != nil {
		return err
	}
	if len(lost) > 0 {
		if err := t.restore(lost, scratch, s.pinnedTo); err != nil {
			return err
		}
	}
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
func (t *tree) restore(lost []payload.Entry, scratch, pinnedTo string) error {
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
	if err := t.extract(wanted, scratch, pinnedTo); err != nil {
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
