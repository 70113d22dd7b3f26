package launcher_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"nodewheel/exe/launcher"
	"nodewheel/internal/testkit/toolbox"
)

const stamp = ".nodewheel-stamp"

// settled returns a store, and the paths of an app in it whose checks have caught up with its unpacking.
func settled(t *testing.T) (store string, app paths) {
	store = folder(t)
	for range 2 {
		app = pathsOf(t, in(store, executable(t, app1)))
		time.Sleep(50 * time.Millisecond)
	}
	return store, app
}

func TestDeletedFilesComeBack(t *testing.T) {
	store, app := settled(t)
	for _, gone := range [][]string{{"data/7/deep/37"}, {"data/8"}, {"../" + stamp, "main.js"}} {
		node, neighbour := stat(t, app.Node), stat(t, app.Dir, "data/7/deep/7")
		for _, name := range gone {
			must(t, os.RemoveAll(filepath.Join(app.Dir, name)))
		}
		prints(t, app1, in(store, executable(t, app1)))
		if !os.SameFile(node, stat(t, app.Node)) || !os.SameFile(neighbour, stat(t, app.Dir, "data/7/deep/7")) {
			t.Errorf("without %q, a file that was not missing was written again", gone)
		}
	}

	must(t, filepath.WalkDir(store, func(path string, item fs.DirEntry, err error) error {
		if err != nil || item.IsDir() {
			return err
		}
		return os.Remove(path)
	}))
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() { prints(t, app1, in(store, executable(t, app1))) })
	}
	runs.Wait()
	holds(t, store, app.tree())
}

func TestAnUntouchedTreeIsNotWritten(t *testing.T) {
	store, app := settled(t)
	ledger, _ := filepath.Glob(filepath.Join(store, ".nodewheel.*"))
	times := func() [2]int64 {
		return [2]int64{stat(t, app.tree(), stamp).ModTime().UnixNano(), stat(t, ledger[0]).ModTime().UnixNano()}
	}
	before := times()
	prints(t, app1, in(store, executable(t, app1)))
	if times() != before {
		t.Error("a later run listed the tree again, or wrote a record")
	}
}

func TestNodeOrTheEntryIsCutShort(t *testing.T) {
	store, app := settled(t)
	entry := filepath.Join(app.Dir, "main.js")
	for _, cut := range []struct {
		file string
		size int64
	}{{entry, 0}, {entry, stat(t, entry).Size() - 3}, {app.Node, 30 << 20}} {
		must(t, os.Truncate(cut.file, cut.size))
		short := stat(t, cut.file)
		prints(t, app1, in(store, executable(t, app1)))
		if os.SameFile(short, stat(t, cut.file)) {
			t.Errorf("%s was not replaced", cut.file)
		}
	}
}

func TestPowerLoss(t *testing.T) {
	store, app := settled(t)
	must(t, os.Truncate(filepath.Join(app.Dir, "data/4/deep/4"), 100))
	must(t, os.WriteFile(filepath.Join(app.Dir, "data/3/deep/3"), make([]byte, 2000), 0o644))
	must(t, launcher.PredateBoot(app.tree()))
	whole := stat(t, app.Dir, "helper.js")
	prints(t, app1, in(store, executable(t, app1)))
	if !os.SameFile(whole, stat(t, app.Dir, "helper.js")) {
		t.Error("a whole file was written again")
	}

	// The stamp can be lost too.
	must(t, os.Truncate(filepath.Join(app.Dir, "data/4/deep/4"), 0))
	must(t, os.Truncate(filepath.Join(app.tree(), stamp), 100))
	prints(t, app1, in(store, executable(t, app1)))
}

func TestWhatTheAppWroteStays(t *testing.T) {
	store, app := settled(t)
	written := map[string]string{"data/1/deep/new": "added", "package.json": `{"a": 1}`, "todo.txt": "", "log": "done"}
	for _, restart := range []bool{false, true} {
		if restart {
			must(t, launcher.PredateBoot(app.tree()))
		}
		must(t, toolbox.WriteFiles(app.Dir, written))
		prints(t, app1, in(store, executable(t, app1)))
		for name, want := range written {
			if got, _ := os.ReadFile(filepath.Join(app.Dir, name)); string(got) != want {
				t.Errorf("after a restart (%v), %s holds %q", restart, name, got)
			}
		}
	}

	must(t, os.WriteFile(filepath.Join(app.Dir, "main.js"), []byte("console.log('updated')"), 0o755))
	prints(t, "updated", in(store, executable(t, app1)))
}
