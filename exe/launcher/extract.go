package launcher

import (
	"hash/crc32"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

// extract writes entries, which are sorted and include their folders, into the empty folder dir.
func (t *tree) extract(entries []payload.Entry, dir, pinnedTo string) error {
	debug.SetGCPercent(20) // The heap is the index and the frames in hand, and need not double.

	// A folder is made by the first worker that needs it.
	made := map[string]func() error{".": func() error { return nil }}
	for _, e := range entries {
		if !e.IsFile() {
			makeParent, name := made[path.Dir(e.Path)], filepath.Join(dir, e.Path)
			made[e.Path] = sync.OnceValue(func() error {
				if err := makeParent(); err != nil {
					return err
				}
				if e.Kind == payload.Link {
					return os.Symlink(e.Link, name)
				}
				return os.Mkdir(name, 0o755)
			})
		}
	}
	if node, wanted := (payload.Index{Entries: entries}).Lookup(t.payload.Launch.Node.Path); wanted {
		if made[path.Dir(node.Path)]() == nil && t.linkNode(filepath.Join(dir, node.Path)) {
			entries = slices.DeleteFunc(slices.Clone(entries), func(e payload.Entry) bool { return e.Path == node.Path })
		}
	}
	err := t.payload.Extract(entries, func(part payload.Part) error {
		if err := made[path.Dir(part.Path)](); err != nil {
			return err
		}
		return t.pin(part, pinnedTo).Write(filepath.Join(dir, part.Path))
	})
	if err != nil {
		return err
	}
	for _, create := range made {
		if err := create(); err != nil {
			return err
		}
	}
	return nil
}

// linkNode makes name a hard link to the same Node in another of this user's trees. The system then
// counts Node's users, and frees it with the last one. It reports false if there is none to link to.
func (t *tree) linkNode(name string) bool {
	want := t.payload.Launch.Node
	for other, s := range t.store.trees() {
		source := filepath.Join(t.store.path(other), want.Path)
		if s.node != want.SHA256 || checkOwner(source) != nil || os.Link(source, name) != nil {
			continue
		}
		// That copy may have been cut short, or lost in a power cut, since its own app last ran.
		if isProgram(name, want.CRC) {
			return true
		}
		_ = os.Remove(name)
	}
	return false
}

// isProgram reports whether a file is executable, and has the given checksum.
func isProgram(name string, crc uint32) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	// Hiding the file's other methods makes the copy use this buffer.
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, 256<<10))
	state, _ := sys.Lstat(name)
	return err == nil && state.Mode&0o100 != 0 && sum.Sum32() == crc
}

// pin makes a script's #! line name the shipped Node. It takes and returns a part of any file.
func (t *tree) pin(part payload.Part, pinnedTo string) payload.Part {
	if part.Shebang == "" {
		return part
	}
	line := t.shebang(part.Shebang, pinnedTo)
	growth := int64(len(line) - len(part.Shebang))
	part.Size += growth
	if part.At > 0 {
		part.At += growth
	} else {
		part.Data = append([]byte(line), part.Data[min(len(part.Shebang), len(part.Data)):]...)
	}
	return part
}

// shebang rewrites a #! line to name the Node in the tree at pinnedTo. Where there is no such path, or
// a #! line cannot hold it, the line names Node by a name that only the shipped one has on PATH.
func (t *tree) shebang(line, pinnedTo string) string {
	const longest = 127 // before Linux 5.1
	node := t.payload.Launch.Node
	before, after, _ := payload.SplitShebang(line)
	spell := func(program string) string {
		switch {
		case len(before)+len(after) > 0:
			return "#!/usr/bin/env -S " + strings.Join(slices.Concat(before, []string{program}, after), " ")
		case path.IsAbs(program):
			return "#!" + program
		}
		return "#!/usr/bin/env " + program
	}
	byPath := spell(path.Join(pinnedTo, node.Path))
	fits := len(byPath) <= longest && !strings.ContainsAny(pinnedTo, " \t\n\"'\\$=")
	if pinnedTo != "" && fits {
		return byPath
	}
	return spell(node.OwnName())
}
