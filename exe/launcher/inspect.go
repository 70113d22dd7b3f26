package launcher

import (
	"bytes"
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"nodewheel/exe/payload"
)

// changedDirs returns the folders that something may have been deleted from since checked.
func (t *tree) changedDirs(dirs []string, checked time.Time, writable bool) map[string]bool {
	since := checked.UnixNano()
	changed := map[string]bool{}
	for _, dir := range filter(dirs, func(dir string) bool {
		var info unix.Stat_t
		if unix.Fstatat(t.fd, dir, &info, unix.AT_SYMLINK_NOFOLLOW) != nil {
			return true
		}
		// systemd-tmpfiles puts a folder's mtime back after cleaning it, so ctime is the witness.
		// But copying an image moves every ctime, and a read-only copy could never record a new check.
		if writable {
			return info.Ctim.Nano() >= since
		}
		return info.Mtim.Nano() > since
	}) {
		changed[dir] = true
	}
	return changed
}

// An inspection says how closely to look at a tree.
type inspection struct {
	only     map[string]bool // the folders to look in; nil for all
	contents bool            // compare even the files whose size is right
}

// findLost lists, sorted, the entries that are missing or cut short. What the app has added or
// rewritten is its own business.
func (t *tree) findLost(look inspection) ([]payload.Entry, error) {
	entries, err := t.payload.Entries()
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
	suspects := filter(entries, func(e payload.Entry) bool {
		if look.only != nil && e.Kind != payload.Dir && !look.only[path.Dir(e.Path)] {
			return false
		}
		var info unix.Stat_t
		err := unix.Fstatat(t.fd, e.Path, &info, unix.AT_SYMLINK_NOFOLLOW)
		if errors.Is(err, unix.ENOENT) {
			lose(e)
		}
		return err == nil && e.IsFile() && info.Mode&unix.S_IFMT == unix.S_IFREG && (look.contents || info.Size < e.Size)
	})
	err = t.payload.Extract(suspects, func(part payload.Part) error {
		if cutShort(filepath.Join(t.dir, part.Path), part) {
			lose(part.Entry)
		}
		return nil
	})
	sorted := make([]payload.Entry, 0, len(lost))
	for _, e := range lost {
		sorted = append(sorted, e)
	}
	slices.SortFunc(sorted, func(a, b payload.Entry) int { return strings.Compare(a.Path, b.Path) })
	return sorted, err
}

// cutShort reports whether a file shows what a power loss leaves: its right bytes, but ending
// early or with zeros for some of them.
func cutShort(name string, part payload.Part) bool {
	file, err := os.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	have := make([]byte, len(part.Data))
	n, _ := file.ReadAt(have, part.At)
	if bytes.Equal(have[:n], part.Data) {
		return false
	}
	for i, b := range have[:n] {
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
