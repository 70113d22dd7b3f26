package cache

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	maxBytes = 2 << 30
	maxAge   = 30 * 24 * time.Hour
	// To measure a full cache takes as long as a small app's whole build.
	measureEvery = time.Hour
)

// A Shelf says how much of one kind the cache holds.
type Shelf struct {
	Kind    Kind  `json:"kind"`
	Entries int   `json:"entries"`
	Bytes   int64 `json:"bytes"`
}

// Usage measures the cache in dir.
func Usage(dir string) []Shelf {
	usage := []Shelf{{Kind: Node}, {Kind: Packages}, {Kind: Frames}, {Kind: Tools}}
	for _, e := range list(shelves(dir), kinds) {
		if i := slices.IndexFunc(usage, func(s Shelf) bool { return s.Kind == e.kind }); i >= 0 {
			usage[i].Entries++
			usage[i].Bytes += e.bytes
		}
	}
	return usage
}

// Clean empties the cache in dir. It refuses while a build has it open.
func Clean(dir string) error {
	lock := useLock(dir)
	alone, err := lock.TryLock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return unwritable(err)
	case !alone:
		return errors.New("a running build is using the cache; clean it when that build has ended")
	}
	defer lock.Close()
	if err := trim(shelves(dir), kinds, -1, time.Time{}); err != nil {
		return unwritable(err)
	}
	return nil
}

type entry struct {
	kind  Kind
	path  string
	bytes int64
	used  time.Time
}

func list(root string, kinds []Kind) []entry {
	var entries []entry
	for _, kind := range kinds {
		shelf := filepath.Join(root, string(kind))
		items, _ := os.ReadDir(shelf) // A missing shelf is an empty one.
		for _, item := range items {
			if info, err := item.Info(); err == nil {
				path := filepath.Join(shelf, item.Name())
				entries = append(entries, entry{kind, path, DiskUse(path), info.ModTime()})
			}
		}
	}
	return entries
}

// DiskUse adds up the sizes of the readable files at and below path.
func DiskUse(path string) (bytes int64) {
	_ = filepath.WalkDir(path, func(_ string, item fs.DirEntry, err error) error {
		if err == nil && item.Type().IsRegular() {
			if info, err := item.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}

// tidy removes what killed builds have left, and from time to time what is past the limits.
func (c *Cache) tidy() error {
	marker := filepath.Join(c.root, "measured")
	info, err := os.Stat(marker)
	if err == nil && time.Since(info.ModTime()).Abs() < measureEvery {
		return trim(c.root, []Kind{Scratch}, 0, time.Time{})
	}
	return errors.Join(trim(c.root, kinds, maxBytes, time.Now().Add(-maxAge)), os.WriteFile(marker, nil, 0o644))
}

// trim keeps the most recently used entries that fit in budget and were used since oldest.
func trim(root string, kinds []Kind, budget int64, oldest time.Time) error {
	entries := list(root, kinds)
	slices.SortFunc(entries, func(a, b entry) int { return b.used.Compare(a.used) })
	var failed error
	for _, e := range entries {
		if e.kind != Scratch {
			budget -= e.bytes
		}
		if e.kind == Scratch || budget < 0 || e.used.Before(oldest) {
			failed = cmp.Or(failed, os.RemoveAll(e.path))
		}
	}
	return failed
}
