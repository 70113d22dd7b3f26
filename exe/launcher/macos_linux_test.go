package launcher_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/macos"
)

// TestOverStandInsForMacOS follows the macos-x64 launcher through its life, on Linux and with Linux's Node.
func TestOverStandInsForMacOS(t *testing.T) {
	m := newHost(t)
	must(t, files.Copy(macos.Loader(t), m.path("opt/loader"), 0o755))
	must(t, files.Copy(apps.Node(t, apps.Host()).Binary, m.path("opt/node"), 0o755))
	installed := func(version string) {
		program, err := build(t, version, target.MacOSX64)
		must(t, err)
		must(t, os.Rename(program, m.path("opt/app")))
	}
	app := func(env ...string) *exec.Cmd {
		return m.as(ann, append(env, macos.NodeEnv+"=/opt/node", "/opt/loader", "/opt/app")...)
	}
	store := m.path("home/4201/Library/Caches/nodewheel/apps")

	installed(app1)
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() { prints(t, app1, app()) })
	}
	runs.Wait()
	// With a bare environment, the system is asked for the user's home.
	m.sh(0, "mkdir /etc; echo ann:x:4201:4201::/home/4201:/bin/sh >/etc/passwd")
	saved := pathsOf(t, app("HOME="))
	old := m.path(saved.tree())
	holds(t, store, old)

	must(t, os.Remove(filepath.Join(old, "app/data/7/deep/37")))
	must(t, os.Truncate(filepath.Join(old, "app/main.js"), 10))
	prints(t, app1, app())

	// After a power loss, a file that never reached the disk is as old as it was, and holds zeros.
	lost := filepath.Join(old, "app/data/3/deep/3")
	written := stat(t, lost).ModTime()
	must(t, os.WriteFile(lost, make([]byte, 2000), 0o644))
	must(t, os.Chtimes(lost, written, written))
	prints(t, "damaged", app())
	prints(t, app1, app(fmt.Sprint(macos.BootEnv, "=", time.Now().Unix()+1)))

	// What a saved path starts holds no lock, so only the list of processes shows it.
	node := stat(t, old, "node/bin/node")
	finish := stay(t, m.as(ann, "/opt/node", saved.Script))
	installed(app2)
	upgraded := m.path(pathsOf(t, app()).tree())
	holds(t, store, old, upgraded)
	if got := finish(); got != app1 {
		t.Errorf("the old version said %q", got)
	}
	prints(t, app2, app())
	holds(t, store, upgraded)
	prints(t, app2, m.as(ann, "/opt/node", saved.Script))
	if clone := stat(t, upgraded, "node/bin/node"); os.SameFile(node, clone) || !clone.ModTime().Equal(node.ModTime()) {
		t.Error("the new version's Node is no clone of the old one's")
	}
}
