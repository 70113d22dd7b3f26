package launcher

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

// onThisDisk calls free for each store on the disk that holds s, and reports whether any of them gained room.
func (s store) onThisDisk(free func(store) bool) (freed bool) {
	full, _ := sys.Lstat(string(s))
	for _, other := range stores() {
		state, err := sys.Lstat(string(other))
		if err == nil && state.Device == full.Device {
			freed = free(other) || freed
		}
	}
	return freed
}

func (s store) removeUninstalled() (freed bool) {
	installed := s.installedTrees()
	return s.sweep(func(name string, _ stamp) bool { return !installed[name] })
}

// hollowInstalled deletes, from the idle trees of installed apps, the files that their next run can
// restore. What an app wrote stays.
func (s store) hollowInstalled() (freed bool) {
	for _, r := range s.records() {
		found, stamped := readStamp(s.path(r.tree))
		if !stamped || found.kept {
			continue
		}
		lock := s.lockIdle(r.tree)
		if lock != nil {
			freed = r.withPayload(func(packed *payload.Reader) bool { return hollow(s.path(r.tree), packed) }) || freed
			lock.Release()
		}
	}
	return freed
}

// hollow deletes the files in dir that have exactly the bytes of the payload's.
func hollow(dir string, packed *payload.Reader) (freed bool) {
	entries, _ := packed.Entries()
	entries = slices.DeleteFunc(slices.Clone(entries), func(e payload.Entry) bool {
		// The app may have put a link in the place of a file or a folder, and what that leads to is not ours.
		name := filepath.Join(dir, e.Path)
		resolved, _ := sys.RealPath(name)
		state, _ := sys.Lstat(name)
		return !e.IsFile() || resolved != name || !state.Mode.IsRegular() || state.Size != e.Size
	})
	var rewritten sync.Map
	err := packed.Extract(entries, func(part payload.Part) error {
		if !bytes.Equal(readPart(filepath.Join(dir, part.Path), part), part.Data) {
			rewritten.Store(part.Path, true)
		}
		return nil
	})
	if err != nil {
		return false
	}
	for _, e := range entries {
		_, differs := rewritten.Load(e.Path)
		if !differs {
			freed = os.Remove(filepath.Join(dir, e.Path)) == nil || freed
		}
	}
	return freed
}
