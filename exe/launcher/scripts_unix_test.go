//go:build unix

package launcher_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"nodewheel/internal/testkit/toolbox"
)

// brokenNode is a PATH whose node, like a version manager's with no version set, only fails.
func brokenNode(t *testing.T) string {
	dir := toolbox.Tree(t, map[string]string{"node": "#!/bin/sh\nexit 126\n"})
	must(t, os.Chmod(filepath.Join(dir, "node"), 0o755))
	return "PATH=" + dir + ":/usr/bin:/bin"
}

func TestOwnScriptsRunOnTheShippedNode(t *testing.T) {
	root, path := folder(t), brokenNode(t)
	store := filepath.Join(root, "s")
	prints(t, "helped", with(in(store, executable(t, app1), "helper"), path))
	// A store may be moved, and have any name.
	for _, name := range []string{`Ann "Lee" $HOME *`, strings.Repeat("long", 60), "back"} {
		moved := filepath.Join(root, name)
		must(t, os.Rename(store, moved))
		store = moved
		prints(t, "helped", with(in(store, executable(t, app1), "helper"), path))
		prints(t, "helped", with(in(store, executable(t, other1), "helper"), path))
		must(t, os.RemoveAll(pathsOf(t, in(store, executable(t, other1))).tree()))
	}
}

func TestAStoreThatWentThroughAZip(t *testing.T) {
	root := folder(t)
	store, command := filepath.Join(root, "s"), filepath.Join(root, "app")
	prints(t, app1, in(store, install(t, app1, command)))
	prints(t, app2, in(store, install(t, app2, command)))
	toolbox.Run(t, root, "sh", "-ec", "cp -RL s zip; rm -r s; mv zip s; find s -type f -exec chmod 644 {} +")
	// At worst, the archive keeps no times and has the stamps last.
	toolbox.Run(t, root, "sh", "-ec", "sleep 0.05; touch s/*/.nodewheel-stamp")
	prints(t, "helped", in(store, command, "helper"))
	// The upgrade's link has become a copy of the newer version, under the older one's name.
	prints(t, app1, in(store, executable(t, app1)))
}

func TestACleanerPutsAFoldersTimeBack(t *testing.T) {
	store, app := settled(t)
	dir := filepath.Join(app.Dir, "data/9/deep")
	was := stat(t, dir).ModTime()
	must(t, os.Remove(filepath.Join(dir, "9")))
	must(t, os.Chtimes(dir, was, was))
	prints(t, app1, in(store, executable(t, app1)))
}

func TestASuspendedFirstRunHoldsUpNoOther(t *testing.T) {
	store := folder(t)
	first := in(store, executable(t, app1))
	var out strings.Builder
	first.Stdout, first.Stderr = &out, &out
	must(t, first.Start())
	for len(leftovers(store))+len(trees(t, store)) == 0 { //nolint:revive // Unpacking is over too soon to sleep.
	}
	must(t, first.Process.Signal(syscall.SIGSTOP))
	prints(t, app1, in(store, executable(t, app1)))
	must(t, first.Process.Signal(syscall.SIGCONT))
	if err := first.Wait(); err != nil || out.String() != app1+"\n" {
		t.Errorf("resumed, the first run says %q (%v)", &out, err)
	}
	holds(t, store, trees(t, store)[0])
}
