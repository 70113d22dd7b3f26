package launcher_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/testkit/wine"
)

// The other tests build their apps, which needs Go, so they cannot run under Wine. This one follows
// a Windows executable through its life. Wine makes no junctions, so it cannot try saved paths.
func TestUnderWine(t *testing.T) {
	root := folder(t)
	// Below a folder that everyone can change, the usual place is not private. That must not hang on where TMPDIR is.
	must(t, os.Chmod(filepath.Dir(root), sticky))
	store, command := filepath.Join(root, "local", "nodewheel-0"), filepath.Join(root, "app.exe")
	must(t, os.Mkdir(filepath.Join(root, "local"), 0o755))
	installed := func(version string) {
		program, err := build(t, version, target.WindowsX64)
		must(t, err)
		must(t, os.Rename(program, command))
	}
	app := func() *exec.Cmd {
		return wine.Command(t, root, "LOCALAPPDATA="+wine.Path(root, "local"), "TEMP=", command)
	}

	installed(app1)
	// With a bare environment, Windows is asked for the user's folder.
	bare := pathsOf(t, wine.Command(t, root, "LOCALAPPDATA=", "TEMP=", "TMP=", "USERPROFILE=", command))
	if !strings.Contains(bare.Dir, `\AppData\Local\nodewheel\apps\app-`) {
		t.Errorf("the app is in %s", bare.Dir)
	}
	wine.Run(t, root, "cmd.exe", "/c", "rmdir", "/s", "/q", strings.TrimSuffix(bare.Dir, `\app`))

	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() { prints(t, app1, app()) })
	}
	runs.Wait()
	unpacked := trees(t, store)
	if len(unpacked) == 0 {
		t.Fatalf("nothing is unpacked in %s", store)
	}
	old := unpacked[0]
	holds(t, store, old)

	must(t, os.Remove(filepath.Join(old, "app/data/7/deep/37")))
	must(t, os.Truncate(filepath.Join(old, "app/main.js"), 10))
	prints(t, app1, app())

	node := stat(t, old, "node/bin/node.exe")
	finish := detach(t, app())
	installed(app2)
	prints(t, app2, app())
	if got := finish(); got != app1 {
		t.Errorf("the old version's daemon said %q", got)
	}
	eventually(t, func() bool {
		prints(t, app2, app())
		return !files.Exists(old)
	})
	if left := trees(t, store); len(left) != 1 || !os.SameFile(node, stat(t, left[0], "node/bin/node.exe")) {
		t.Errorf("the new version does not share the old one's Node: %q", left)
	}
}
