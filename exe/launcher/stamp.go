package launcher

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

const stampName = ".nodewheel-stamp"

// A stamp is what a later run needs to know of a tree without decoding the payload's index. It also
// shows that nodewheel made the folder.
//
// Its file holds a checksum and then the fields, with NULs between. Every format's stamps have their
// checksum and "kept" in the same places, which is all that removing a tree needs. Only format 2 fills the sixth.
type stamp struct {
	// unflushed is when unpacking ended, or zero once the files are known to be on the disk. Waiting for the
	// disk would double the first run's time. Instead, the first run after a restart compares the files.
	unflushed time.Time
	kept      bool     // removed only by an upgrade
	tree      string   // its name
	node      string   // the SHA-256 of its Node
	watched   []string // the folders and files whose times show damage

	checked time.Time // when the tree was last known to be whole; the file's modification time
}

const keptMark = "kept"

// newStamp watches the files that a start runs, and the folders from which a file could be deleted.
func (t *tree) newStamp(index payload.Index) stamp {
	// A folder that holds only folders needs no look: theirs fail when it is gone.
	holdsDirs, holdsFiles := map[string]bool{}, map[string]bool{}
	for _, e := range index.Entries {
		if e.Kind == payload.Dir {
			holdsDirs[e.Folder()] = true
		} else {
			holdsFiles[e.Folder()] = true
		}
	}
	watched := append(t.vitalFiles(), ".")
	for _, e := range index.Entries {
		if e.Kind == payload.Dir && (holdsFiles[e.Path] || !holdsDirs[e.Path]) {
			watched = append(watched, e.Path)
		}
	}
	return stamp{tree: t.name, node: t.payload.Launch.Node.SHA256, watched: watched, checked: time.Now()}
}

// vitalFiles are Node, if it ships, and each command's entry. The first is a program.
func (t *tree) vitalFiles() (files []string) {
	if !t.payload.Launch.NeedsNoNode {
		files = append(files, t.payload.Launch.Node.Path)
	}
	for _, c := range t.payload.Launch.Commands {
		files = append(files, c.Path)
	}
	return files
}

// readStamp reports false for a stamp that is missing or cut short.
func readStamp(tree string) (stamp, bool) {
	file := filepath.Join(tree, stampName)
	state, _ := sys.Lstat(file)
	data, err := sys.ReadFile(file)
	fields := strings.Split(string(data), "\x00")
	if err != nil || len(fields) < 6 || fields[0] != checksum(data[len(fields[0])+1:]) {
		return stamp{}, false
	}
	s := stamp{kept: fields[2] == keptMark, tree: fields[3], node: fields[4], watched: fields[6:], checked: state.Modified}
	if nanoseconds, err := strconv.ParseInt(fields[1], 10, 64); err == nil {
		s.unflushed = time.Unix(0, nanoseconds)
	}
	return s, true
}

// write replaces a tree's stamp, by way of scratch.
func (s stamp) write(tree, scratch string) error {
	var unflushed, kept string
	if !s.unflushed.IsZero() {
		unflushed = strconv.FormatInt(s.unflushed.UnixNano(), 10)
	}
	if s.kept {
		kept = keptMark
	}
	body := strings.Join(append([]string{unflushed, kept, s.tree, s.node, ""}, s.watched...), "\x00")
	draft := filepath.Join(scratch, stampName)
	if err := os.WriteFile(draft, []byte(checksum([]byte(body))+"\x00"+body), 0o644); err != nil {
		return err
	}
	if err := markChecked(scratch, s.checked); err != nil || tree == scratch {
		return err
	}
	return sys.MoveNew(draft, filepath.Join(tree, stampName))
}

// clockTick is more than the kernel's file times can lag behind the clock.
const clockTick = 20 * time.Millisecond

// markChecked records that a check of the tree began at that time and found it whole.
func markChecked(tree string, began time.Time) error {
	return os.Chtimes(filepath.Join(tree, stampName), began, began.Add(-clockTick))
}

func checksum(data []byte) string { return strconv.FormatUint(uint64(crc32.ChecksumIEEE(data)), 16) }
