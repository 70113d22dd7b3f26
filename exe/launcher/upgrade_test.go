package launcher_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nodewheel/exe/launcher"
	"nodewheel/internal/files"
	"nodewheel/internal/sys"
	"nodewheel/internal/testkit/toolbox"
)

func TestSavedPathsFollowUpgrades(t *testing.T) {
	store, command := folder(t), filepath.Join(t.TempDir(), "app")
	var saved []paths
	// The last two steps go back to an older version, and forward after a clean.
	for i, version := range []string{app1, app2, app1, app2} {
		if i == 3 {
			clean(t, store)
		}
		now := pathsOf(t, in(store, install(t, version, command)))
		holds(t, store, now.tree())
		saved = append(saved, now)
		for _, hook := range saved {
			prints(t, version, in(store, hook.Node, hook.Script))
		}
	}
}

func TestTwoEnvironmentsDoNotEvictEachOther(t *testing.T) {
	store, a, b := folder(t), filepath.Join(t.TempDir(), "app"), filepath.Join(t.TempDir(), "app")
	old := pathsOf(t, in(store, install(t, app1, a)))
	inB := install(t, app1, b)
	prints(t, app1, in(store, inB))
	inA := install(t, app2, a)
	upgraded := pathsOf(t, in(store, inA))
	before := stat(t, old.Dir, "main.js")
	prints(t, app1, in(store, inB))
	prints(t, app2, in(store, inA))
	if holds(t, store, old.tree(), upgraded.tree()); !os.SameFile(before, stat(t, old.Dir, "main.js")) {
		t.Error("the older version was unpacked again")
	}

	must(t, os.Remove(inB))
	prints(t, app2, in(store, inA))
	holds(t, store, upgraded.tree())
}

func clean(t *testing.T, store string) {
	t.Setenv(launcher.UnpackDirEnv, store)
	launcher.RemoveIdle()
}

// detach has the app start a daemon. finish ends that, and returns what it then made of its files.
func detach(t *testing.T, cmd *exec.Cmd) (finish func() string) {
	box := t.TempDir()
	cmd.Args = append(cmd.Args, "detach", box)
	must(t, cmd.Run())
	return func() string {
		must(t, os.WriteFile(filepath.Join(box, "ask"), nil, 0o644))
		eventually(t, func() bool { return files.Exists(box, "answer") })
		answer, _ := os.ReadFile(filepath.Join(box, "answer"))
		return string(answer)
	}
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting")
		}
	}
}

func TestFilesInUseStayUntilTheyAreNot(t *testing.T) {
	for name, start := range map[string]func(t *testing.T, store, command string, app paths) func() string{
		"the app":           func(t *testing.T, store, command string, _ paths) func() string { return stay(t, in(store, command)) },
		"a detached daemon": func(t *testing.T, store, command string, _ paths) func() string { return detach(t, in(store, command)) },
		"a saved path": func(t *testing.T, store, _ string, app paths) func() string {
			return stay(t, in(store, app.Node, app.Script))
		},
	} {
		t.Run(name, func(t *testing.T) {
			store, path := folder(t), filepath.Join(t.TempDir(), "app")
			command := install(t, app1, path)
			old := pathsOf(t, in(store, command))
			finish := start(t, store, command, old)
			clean(t, store)
			// Windows does not let an installer replace a running program, but lets it be moved aside.
			must(t, os.Rename(command, command+".old"))
			upgraded := pathsOf(t, in(store, install(t, app2, path)))
			if got := finish(); got != app1 {
				t.Errorf("the old version said %q", got)
			}
			eventually(t, func() bool {
				prints(t, app2, in(store, command))
				return slices.Equal(trees(t, store), []string{upgraded.tree()})
			})
		})
	}
}

func TestRemoveWhatOneEnvironmentUnpacked(t *testing.T) {
	store, scratch := folder(t), t.TempDir()
	prints(t, other1, in(store, install(t, other1, filepath.Join(scratch, "other"))))
	prints(t, app1, in(store, install(t, app1, filepath.Join(scratch, "app"))))
	shared := pathsOf(t, in(store, executable(t, app1)))
	t.Setenv(launcher.UnpackDirEnv, store)
	launcher.RemoveUnpackedBy(scratch)
	holds(t, store, shared.tree())
}

func TestARunSaysWhatItWaitsFor(t *testing.T) {
	store := folder(t)
	tree := pathsOf(t, in(store, executable(t, app1))).tree()
	lock, err := sys.LockFolder(tree, filepath.Join(store, ".nodewheel.0", filepath.Base(tree)+".lock"), true)
	must(t, err)
	cmd := in(store, executable(t, app1))
	stdout, _ := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	lines := bufio.NewReader(stdout)
	said, _ := lines.ReadString('\n')
	lock.Release()
	rest, _ := io.ReadAll(lines)
	if err := cmd.Wait(); err != nil || !strings.Contains(said, "waiting for") || string(rest) != app1+"\n" {
		t.Errorf("said %q, then %q (%v)", said, rest, err)
	}
}

func TestUnusedTreesAgeOut(t *testing.T) {
	store, dir := folder(t), t.TempDir()
	unpack := func(version string, days int, env ...string) (command, tree string) {
		command = install(t, version, filepath.Join(dir, version))
		must(t, with(in(store, command), env...).Run())
		tree = pathsOf(t, in(store, command)).tree()
		used := time.Now().AddDate(0, 0, -days)
		must(t, os.Chtimes(filepath.Join(tree, stamp), used, used))
		return command, tree
	}
	gone, _ := unpack(app1, 40)
	recent, recentTree := unpack(app2, 20)
	kept, keptTree := unpack(other1, 40, unpackOnly)
	installed, installedTree := unpack(other2, 40)
	for _, command := range []string{gone, kept} {
		must(t, os.Remove(command))
	}
	// With no new version to unpack, an app's first run of the day does the removing.
	prints(t, app2, in(store, recent))
	holds(t, store, recentTree, keptTree, installedTree)

	must(t, os.Remove(installed))
	clean(t, store)
	holds(t, store, keptTree)
}

func TestOnlyOurOwnFilesAreRemoved(t *testing.T) {
	mine := map[string]string{}
	for _, name := range []string{
		".nodewheel-notes/todo.txt", "site.nodewheel-backup/index.html", "sdk-0123456789abcdef/node/bin/tool",
		"app-0123456789abcdef0123/" + stamp, "scratch-1/file", "trash-1/file", ".nodewheel-file",
	} {
		mine[name] = "mine"
	}
	store := toolbox.Tree(t, mine)
	for name := range mine {
		for ; name != "."; name = filepath.Dir(name) {
			must(t, os.Chtimes(filepath.Join(store, name), time.Unix(1e9, 0), time.Unix(1e9, 0)))
		}
	}
	prints(t, app1, in(store, executable(t, app1)))
	clean(t, store)
	for name := range mine {
		if !files.Exists(store, name) {
			t.Errorf("%s is gone", name)
		}
	}
}
