package launcher

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"nodewheel/exe/payload"
)

// changedSince returns those of a stamp's watched paths that have changed since its last check.
func (t *tree) changedSince(s stamp, writable bool) map[string]bool {
	changed := map[string]bool{}
	for _, name := range filter(s.watched, func(name string) bool {
		state, err := t.lock.Lstat(name)
		// systemd-tmpfiles puts a folder's mtime back after cleaning it, so ctime is the witness.
		// But copying an image moves every ctime, and a read-only copy could never record a new check.
		if writable {
			return err != nil || !state.Changed.Before(s.checked)
		}
		return err != nil || state.Modified.After(s.checked)
	}) {
		changed[name] = true
	}
	return changed
}

// An inspection says how closely to look at a tree.
type inspection struct {
	only        map[string]bool // the changed folders and files; nil for all
	unsureUntil time.Time       // files last written by then may not have reached the disk
	zipped      bool            // the tree went through an archive that drops execute bits and turns links into copies
}

func (look inspection) covers(e payload.Entry) bool {
	// Folders and programs are few, and losing an execute bit changes no folder.
	always := e.Kind == payload.Dir || e.Kind == payload.Executable
	changed := look.only[e.Path] || look.only[e.Folder()]
	return look.only == nil || always || changed
}

// findLost lists, sorted, the entries that are missing or cut short, and mends execute bits. What
// the app has added, rewritten or emptied is its own business.
func (t *tree) findLost(look inspection) ([]payload.Entry, error) {
	index, err := t.index()
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	lost := map[string]payload.Entry{}
	lose := func(e payload.Entry) {
		mutex.Lock()
		defer mutex.Unlock()
		lost[e.Path] = e
	}
	vital := t.vitalFiles()
	suspects := filter(index.Entries, func(e payload.Entry) bool {
		if !look.covers(e) {
			return false
		}
		state, err := t.lock.Lstat(e.Path)
		if err != nil || !e.IsFile() || !state.Mode.IsRegular() {
			becameCopy := look.zipped && e.Kind == payload.Link && state.Mode&fs.ModeSymlink == 0
			if errors.Is(err, fs.ErrNotExist) || becameCopy {
				lose(e)
			}
			return false
		}
		lacksBit := e.Kind == payload.Executable && state.Mode&0o100 == 0
		if lacksBit && os.Chmod(filepath.Join(t.dir, e.Path), 0o755) != nil {
			lose(e)
			return false
		}
		isShort := slices.Contains(vital, e.Path) && state.Size < e.Size
		return isShort || !state.Modified.After(look.unsureUntil)
	})
	err = t.payload.Extract(suspects, func(part payload.Part) error {
		if cutShort(filepath.Join(t.dir, part.Path), part) {
			lose(part.Entry)
		}
		return nil
	})
	byPath := func(a, b payload.Entry) int { return strings.Compare(a.Path, b.Path) }
	return slices.SortedFunc(maps.Values(lost), byPath), err
}

// readPart returns as much as a file holds of the stretch that a part covers.
func readPart(name string, part payload.Part) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	have := make([]byte, len(part.Data))
	n, _ := file.ReadAt(have, part.At)
	return have[:n]
}

// cutShort reports whether a file shows what a power loss leaves: its right bytes, but ending
// early or with zeros for some of them.
func cutShort(name string, part payload.Part) bool {
	have := readPart(name, part)
	if bytes.Equal(have, part.Data) {
		return false
	}
	for i, b := range have {
		if b != 0 && b != part.Data[i] {
			return false
		}
	}
	return true
}

// filter returns the items that pass test, which it runs on several cores when they are many.
func filter[T any](items []T, test func(T) bool) []T {
	const worthAThread = 200
	shares := make([][]T, min(runtime.GOMAXPROCS(0), 4, 1+len(items)/worthAThread))
	work := func(n int) {
		for _, item := range items[len(items)*n/len(shares) : len(items)*(n+1)/len(shares)] {
			if test(item) {
				shares[n] = append(shares[n], item)
			}
		}
	}
	var group sync.WaitGroup
	for n := 1; n < len(shares); n++ {
		group.Go(func() { work(n) })
	}
	work(0)
	group.Wait()
	return slices.Concat(shares...)
}
