package launcher

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"nodewheel/exe/payload"
)

const (
	unusedAge    = 30 * 24 * time.Hour // a tree unused for this long is removed
	sweepEvery   = 24 * time.Hour      // also how often a run records that its tree is in use
	abandonedAge = time.Hour           // no run is still unpacking after this long
)

// Trees lists the unpacked apps in base. Other things may share that folder.
func Trees(base string) []string {
	var trees []string
	items, _ := os.ReadDir(base)
	for _, item := range items {
		dir := filepath.Join(base, item.Name())
		id, _, _ := strings.Cut(item.Name()[strings.LastIndex(item.Name(), "-")+1:], ".u")
		if len(id) == idDigits && strings.Trim(id, "0123456789abcdef") == "" && !strings.Contains(item.Name(), scratchMark) &&
			unix.Access(filepath.Join(dir, filepath.Dir(payload.NodePath)), unix.F_OK) == nil {
			trees = append(trees, dir)
		}
	}
	return trees
}

// RemoveIdle removes this user's trees in base, but for those that are running or were unpacked to keep.
func RemoveIdle(base string) { sweep(base, time.Now().Add(time.Hour)) }

// sweep removes the trees last used before the given time, and what killed runs left.
// It is housekeeping: whatever fails is left for the next time.
func sweep(base string, before time.Time) {
	for _, dir := range Trees(base) {
		whileIdle(dir, func(d *lockedDir) {
			s, used, stamped := readStamp(dir)
			if !stamped {
				used = time.Unix(d.info.Mtim.Unix())
			}
			// Move it aside first, so that no run finds half a tree under its name.
			if old := dir + scratchMark + "old"; !s.kept && used.Before(before) && os.Rename(dir, old) == nil {
				os.RemoveAll(old)
			}
		})
	}
	items, _ := os.ReadDir(base)
	for _, item := range items {
		if strings.Contains(item.Name(), scratchMark) {
			whileIdle(filepath.Join(base, item.Name()), func(d *lockedDir) {
				if time.Since(time.Unix(d.info.Mtim.Unix())) > abandonedAge {
					os.RemoveAll(d.dir)
				}
			})
		}
	}
}

func whileIdle(dir string, work func(*lockedDir)) {
	if d, err := lockDir(dir, unix.LOCK_EX|unix.LOCK_NB); err == nil {
		defer d.close()
		if d.locked && isOurs(&d.info) {
			work(d)
		}
	}
}
