package launcher_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"nodewheel/testdata/toolbox"
)

// settled returns a tree whose checks have caught up with its unpacking.
func settled(t *testing.T) (base, tree string) {
	base = folder(t, 0o755)
	for range 2 {
		wantWhole(t, app(in(base)))
		time.Sleep(50 * time.Millisecond)
	}
	return base, onlyTree(t, base)
}

func stat(t *testing.T, path ...string) os.FileInfo {
	t.Helper()
	info, err := os.Stat(filepath.Join(path...))
	must(t, err)
	return info
}

func TestDeletedFilesComeBack(t *testing.T) {
	base, tree := settled(t)
	for name, clean := range map[string]string{
		"one file":                      "rm app/data/7/deep/37",
		"a folder":                      "rm -r app/data/8",
		"the folder's time is put back": "touch -r app/data/9/deep ../time; rm app/data/9/deep/9; touch -r ../time app/data/9/deep; rm ../time",
		"the stamp too":                 "rm .nodewheel-stamp app/main.js",
	} {
		t.Run(name, func(t *testing.T) {
			node, neighbour := stat(t, tree, "node/bin/node"), stat(t, tree, "app/data/7/deep/7")
			toolbox.Run(t, tree, "sh", "-ec", clean)
			wantWhole(t, app(in(base)))
			if !os.SameFile(node, stat(t, tree, "node/bin/node")) || !neighbour.ModTime().Equal(stat(t, tree, "app/data/7/deep/7").ModTime()) {
				t.Error("a file that was not missing was written again")
			}
		})
	}
	t.Run("every file, with many runs at once", func(t *testing.T) {
		toolbox.Run(t, tree, "find", ".", "-type", "f", "-delete")
		var runs sync.WaitGroup
		for range 8 {
			runs.Go(func() { wantWhole(t, app(in(base))) })
		}
		runs.Wait()
		onlyTree(t, base)
	})
}

func TestAnUntouchedTreeIsNotWritten(t *testing.T) {
	base, tree := settled(t)
	before := stat(t, tree, ".nodewheel-stamp").ModTime()
	wantWhole(t, app(in(base)))
	if !stat(t, tree, ".nodewheel-stamp").ModTime().Equal(before) {
		t.Error("a later run listed the tree again")
	}
}

func afterRestart(t *testing.T, boot string, env ...string) {
	t.Helper()
	id := filepath.Join(toolbox.Tree(t, map[string]string{"id": boot}), "id")
	wantWhole(t, mounted(t, `mount --bind "$ID" /proc/sys/kernel/random/boot_id; "$@"`, app(append(env, "ID="+id)...)))
}

func TestPowerLoss(t *testing.T) {
	base, tree := settled(t)
	must(t, os.Truncate(filepath.Join(tree, "node/bin/node"), 30<<20))
	must(t, os.Truncate(filepath.Join(tree, "app/main.js"), 0))
	must(t, os.WriteFile(filepath.Join(tree, "app/data/3/deep/3"), make([]byte, 2000), 0o644))
	short := stat(t, tree, "node/bin/node")
	afterRestart(t, "second", in(base))
	if os.SameFile(short, stat(t, tree, "node/bin/node")) {
		t.Error("Node was rewritten in place")
	}

	// What was restored can be lost in its turn, and so can the stamp.
	must(t, os.Truncate(filepath.Join(tree, "app/main.js"), 10))
	afterRestart(t, "third", in(base))
	must(t, os.Truncate(filepath.Join(tree, "app/main.js"), 0))
	must(t, os.Truncate(filepath.Join(tree, ".nodewheel-stamp"), 100))
	wantWhole(t, app(in(base)))
}

func TestWhatTheAppWroteStays(t *testing.T) {
	base, tree := settled(t)
	written := map[string]string{"app/data/1/deep/new": "added", "app/package.json": `{"a": 1}`}
	must(t, toolbox.WriteFiles(tree, written))
	wantWhole(t, app(in(base)))
	afterRestart(t, "second", in(base))
	for name, want := range written {
		if got, _ := os.ReadFile(filepath.Join(tree, name)); string(got) != want {
			t.Errorf("%s now holds %q", name, got)
		}
	}
}
