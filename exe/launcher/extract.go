package launcher

import (
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

// index is read before any long work, so it first bounds Go's threads. Each counts against a limit on
// processes, and with more than two cores Go can start more than the seven that Node needs.
func (t *tree) index() (payload.Index, error) {
	const cores = 2
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), cores))
	return t.payload.Index()
}

// extract writes entries, which are sorted and include their folders, into the empty folder dir.
func (t *tree) extract(entries []payload.Entry, dir string) error {
	onDisk := func(e payload.Entry) string { return dir + filepath.FromSlash("/"+e.Path) }
	// A folder is made by the first worker that needs it.
	made := map[string]func() error{".": func() error { return nil }}
	for _, e := range entries {
		if !e.IsFile() {
			makeParent, name := made[e.Folder()], onDisk(e)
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
	node, isWanted := payload.Index{Entries: entries}.Lookup(t.payload.Launch.Node.Path)
	if isWanted && made[node.Folder()]() == nil && t.shareNode(onDisk(node)) {
		entries = slices.DeleteFunc(slices.Clone(entries), func(e payload.Entry) bool { return e.Path == node.Path })
	}
	err := t.payload.Extract(entries, func(part payload.Part) error {
		if err := made[part.Folder()](); err != nil {
			return err
		}
		return part.Write(onDisk(part.Entry))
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

// shareNode makes name share its bytes with the same Node in another of this user's trees. The system
// then counts Node's users, and frees it with the last one. It reports false if there is none to share.
func (t *tree) shareNode(name string) bool {
	want := t.payload.Launch.Node
	for other, s := range t.store.trees() {
		source := filepath.Join(t.store.path(other), want.Path)
		if s.node != want.SHA256 || checkOwner(source) != nil || sys.ShareFile(source, name) != nil {
			continue
		}
		// That copy may have been cut short, or lost in a power cut, since its own app last ran. Reading it is
		// spared only if neither a write nor a restart has come since it was unpacked.
		state, _ := sys.Lstat(name)
		isAsUnpacked := s.unflushed.After(sys.BootTime()) && !state.Modified.After(s.unflushed)
		if state.Mode&0o100 != 0 && (isAsUnpacked || hasChecksum(name, want.CRC)) {
			return true
		}
		_ = os.Remove(name)
	}
	return false
}

func hasChecksum(name string, crc uint32) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	// Hiding the file's other methods makes the copy use this buffer.
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, 256<<10))
	return err == nil && sum.Sum32() == crc
}
