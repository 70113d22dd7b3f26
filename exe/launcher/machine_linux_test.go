package launcher_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/internal/testkit/toolbox"
)

// Two users, and a group that they share.
const ann, bob, team = 4201, 4202, 4300

const annsCache = "/home/4201/.cache/nodewheel/apps"

const sticky = 0o777 | fs.ModeSticky

// A machine is a root file system of the test's own, with this one's /usr.
type machine struct {
	t     *testing.T
	root  string
	extra []string // more arguments for bwrap
}

// newPod returns a machine on which nothing is writable yet. Its /opt/app is app1.
func newPod(t *testing.T) *machine {
	if os.Geteuid() != 0 {
		toolbox.Unavailable(t, "only root can act as other users")
	}
	m := &machine{t: t, root: folder(t)}
	for _, dir := range []string{"usr", "proc", "dev", "tmp", "var/tmp", "var/cache", "home", "opt"} {
		m.mkdir(dir, 0, 0, 0o755)
	}
	for _, dir := range []string{"bin", "lib", "lib64"} {
		must(t, os.Symlink("usr/"+dir, m.path(dir)))
	}
	install(t, app1, m.path("opt/app"))
	must(t, os.Link(filepath.Join(built, "clean"), m.path("opt/clean")))
	return m
}

// newHost returns an ordinary machine, with homes for root, ann and bob.
func newHost(t *testing.T) *machine {
	m := newPod(t)
	m.mkdir("tmp", 0, 0, sticky)
	m.mkdir("var/tmp", 0, 0, sticky)
	for _, uid := range []int{0, ann, bob} {
		m.mkdir(fmt.Sprint("home/", uid), uid, uid, 0o700)
	}
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

func (m *machine) mkdir(name string, uid, gid int, mode fs.FileMode) {
	must(m.t, os.MkdirAll(m.path(name), 0o755))
	must(m.t, os.Chown(m.path(name), uid, gid))
	must(m.t, os.Chmod(m.path(name), mode))
}

// readOnly mounts folders read-only, which stops root too.
func (m *machine) readOnly(dirs ...string) {
	for _, dir := range dirs {
		m.extra = append(m.extra, "--ro-bind", m.path(dir), dir)
	}
}

// as is a user's command on the machine. Its first words may be NAME=value.
func (m *machine) as(uid int, words ...string) *exec.Cmd {
	id := fmt.Sprint(uid)
	return exec.Command(toolbox.System(m.t, "bwrap"), slices.Concat(
		[]string{"--bind", m.root, "/", "--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev", "--chdir", "/"}, m.extra,
		[]string{"setpriv", "--reuid", id, "--regid", id, "--groups", fmt.Sprint("0,", team)},
		[]string{"env", "-i", "PATH=/usr/bin", "HOME=/home/" + id}, words)...)
}

// runsIn checks that the app starts twice, from a tree in the given store.
func (m *machine) runsIn(store string, uid int, env ...string) {
	m.t.Helper()
	if dir := pathsOf(m.t, m.as(uid, append(env, "/opt/app")...)).tree(); filepath.Dir(dir) != store {
		m.t.Errorf("the app is in %s, want %s", dir, store)
	}
	prints(m.t, "helped", m.as(uid, append(env, "/opt/app", "helper")...))
}

func (m *machine) cacheClean(uid int) *exec.Cmd { return m.as(uid, onlyClean+"=1", "/opt/clean") }

func (m *machine) sh(uid int, script string) string {
	m.t.Helper()
	out, err := m.as(uid, "sh", "-ec", script).CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}
