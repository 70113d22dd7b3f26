package launcher

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"nodewheel/internal/sys"
)

const (
	unusedAge    = 30 * 24 * time.Hour // a tree whose executable is gone is removed after this long
	sweepEvery   = 24 * time.Hour      // also how often a run records that its tree is in use
	abandonedAge = time.Hour           // no run is still unpacking after this long
)

// Unpacked lists the folders of this user's unpacked apps, from every version of nodewheel.
func Unpacked() (dirs []string) {
	for _, s := range stores() {
		for name := range s.trees() {
			dirs = append(dirs, s.path(name))
		}
	}
	return dirs
}

// RemoveIdle removes this user's unpacked apps, but for those that are running or were unpacked to keep.
func RemoveIdle() {
	for _, s := range stores() {
		s.sweep(func(string, stamp) bool { return true })
		// Taking a turn clears what killed runs left.
		_ = s.tryWithScratch(func(string) error { return nil })
		_ = os.Remove(s.ledger(turnFile))
		_ = os.Remove(s.ledger("")) // if it is empty
	}
}

// RemoveUnpackedBy removes what the executables below dir have unpacked, unless another installation uses it too.
func RemoveUnpackedBy(dir string) {
	dir, err := sys.RealPath(dir)
	if err != nil {
		return
	}
	for _, s := range stores() {
		theirs := map[string]bool{}
		for file, r := range s.records() {
			if strings.HasPrefix(r.path, dir+string(filepath.Separator)) && os.Remove(file) == nil {
				theirs[r.tree] = true
			}
		}
		installed := s.installedTrees()
		s.sweep(func(name string, _ stamp) bool { return theirs[name] && !installed[name] })
	}
}

// stores lists the places that exist. It asks less of them than open does, since nothing is run from them.
func stores() (list []store) {
	all := places(true)
	for _, p := range all {
		if p.trust == private {
			all = append(all, p.asVolume())
		}
	}
	for _, p := range all {
		if p.trust != named && checkOwner(p.dir()) != nil {
			continue
		}
		if dir, err := sys.RealPath(p.dir()); err == nil && !slices.Contains(list, store(dir)) {
			list = append(list, store(dir))
		}
	}
	return list
}

// trees yields the name and stamp of each of this user's trees. Only a folder with a stamp is nodewheel's.
func (s store) trees() iter.Seq2[string, stamp] {
	return func(yield func(string, stamp) bool) {
		items, _ := os.ReadDir(string(s))
		for _, item := range items {
			if !item.IsDir() || !isTreeName(item.Name()) {
				continue
			}
			if state, err := sys.Lstat(s.path(item.Name())); err != nil || !isOurs(state) {
				continue
			}
			found, stamped := readStamp(s.path(item.Name()))
			if stamped && !yield(item.Name(), found) {
				return
			}
		}
	}
}

// sweepAll removes the trees that have long been unused. The tree of an installed executable stays,
// since a hook may run it by a saved path, which leaves no sign of use.
func sweepAll(self installation, running *tree) {
	for _, s := range stores() {
		// An earlier version may have unpacked in another place.
		if exists(s.recordFile(self, running)) {
			s.recordRun(self, running)
		}
		installed := s.installedTrees()
		s.sweep(func(name string, found stamp) bool { return !installed[name] && time.Since(found.checked) > unusedAge })
	}
}

// sweep removes the idle trees that pick selects, and what killed runs left. It reports whether it
// freed anything. It is housekeeping: whatever fails is left for the next time.
func (s store) sweep(pick func(name string, found stamp) bool) (removed bool) {
	for name, found := range s.trees() {
		if !found.kept && pick(name, found) && s.removeIfIdle(name) {
			removed = true
		}
	}
	if ledger, err := sys.Lstat(s.ledger("")); err != nil || !isOurs(ledger) || !ledger.Mode.IsDir() {
		return removed
	}
	for _, name := range s.ledgerNames() {
		state, _ := sys.Lstat(s.ledger(name))
		abandoned := strings.HasPrefix(name, scratchPrefix) && time.Since(state.Modified) > abandonedAge
		if abandoned || strings.HasPrefix(name, trashPrefix) {
			s.discard(s.ledger(name))
			removed = true
		}
	}
	s.forgetUninstalled()
	s.forgetRuns()
	return removed
}

// removeIfIdle removes one of this user's trees, unless something runs from it or that cannot be told.
func (s store) removeIfIdle(name string) bool {
	lock := s.lockIdle(name)
	if lock == nil {
		return false
	}
	trash := s.newName(trashPrefix)
	err := os.Rename(s.path(name), trash)
	lock.Release()
	if err == nil {
		_ = os.Remove(s.ledger(name + lockSuffix))
		_ = os.RemoveAll(trash)
	}
	return err == nil
}
