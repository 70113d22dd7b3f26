package launcher

import (
	"hash/crc32"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"nodewheel/exe/payload"
)

const stampName = ".nodewheel-stamp"

// A stamp is what a later run needs to know of a tree without decoding the payload's index.
// Its file's modification time is when the tree was last known to be whole.
type stamp struct {
	// boot is the boot in which files were last written, or onDisk. Waiting for the disk would
	// double the first run's time. Instead, the first run in a later boot compares the files.
	boot string
	kept bool     // never removed for its age
	dirs []string // the folders whose times show a deletion
}

const (
	onDisk = "on-disk"
	kept   = "kept"
)

func newStamp(index payload.Index) stamp {
	// A folder that holds only folders needs no look: theirs fail when it is gone.
	holdsDirs, holdsFiles := map[string]bool{}, map[string]bool{}
	for _, e := range index.Entries {
		if e.Kind == payload.Dir {
			holdsDirs[path.Dir(e.Path)] = true
		} else {
			holdsFiles[path.Dir(e.Path)] = true
		}
	}
	s := stamp{boot: bootID(), dirs: []string{"."}}
	for _, e := range index.Entries {
		if e.Kind == payload.Dir && (holdsFiles[e.Path] || !holdsDirs[e.Path]) {
			s.dirs = append(s.dirs, e.Path)
		}
	}
	return s
}

// readStamp reports false for a stamp that is missing or cut short.
func readStamp(tree string) (s stamp, checked time.Time, ok bool) {
	file := filepath.Join(tree, stampName)
	info, err := os.Stat(file)
	if err != nil {
		return stamp{}, time.Time{}, false
	}
	data, err := os.ReadFile(file)
	fields := strings.Split(string(data), "\x00")
	if err != nil || len(fields) < 4 || fields[0] != checksum(data[len(fields[0])+1:]) {
		return stamp{}, time.Time{}, false
	}
	return stamp{fields[1], fields[2] == kept, fields[3:]}, info.ModTime(), true
}

// writeStamp replaces a tree's stamp by way of scratch.
func writeStamp(tree, scratch string, s stamp, checked time.Time) error {
	fields := []string{s.boot, ""}
	if s.kept {
		fields[1] = kept
	}
	body := strings.Join(append(fields, s.dirs...), "\x00")
	draft := filepath.Join(scratch, stampName)
	if err := os.WriteFile(draft, []byte(checksum([]byte(body))+"\x00"+body), 0o644); err != nil {
		return err
	}
	if err := markChecked(scratch, checked); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(tree, stampName))
}

// clockTick is more than the kernel's file times can lag behind the clock.
const clockTick = 20 * time.Millisecond

// markChecked records that a check of the tree began at that time and found it whole.
func markChecked(tree string, began time.Time) error {
	return os.Chtimes(filepath.Join(tree, stampName), began, began.Add(-clockTick))
}

func checksum(data []byte) string { return strconv.FormatUint(uint64(crc32.ChecksumIEEE(data)), 16) }
