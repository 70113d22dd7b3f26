package launcher

import (
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"sync"

	"nodewheel/exe/payload"
)

// extract writes entries, which are sorted and include their folders, into the empty folder dir.
func extract(r *payload.Reader, entries []payload.Entry, dir string) error {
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
	err := r.Extract(entries, func(part payload.Part) error {
		if err := made[path.Dir(part.Path)](); err != nil {
			return err
		}
		return part.Write(filepath.Join(dir, part.Path))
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
