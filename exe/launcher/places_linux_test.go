package launcher_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"nodewheel/internal/files"
)

func TestPlaces(t *testing.T) {
	const annsTemp, noHome = "/var/tmp/nodewheel-4201", "HOME=/nonexistent"
	noVarTmp := func(m *machine) { m.readOnly("/var/tmp") }
	avoidsDots := func(m *machine) { install(m.t, other1, m.path("opt/app")) }
	for name, c := range map[string]struct {
		change func(*machine)
		uid    int
		env    string
		want   string
	}{
		"a user":                    {nil, ann, "A=1", annsCache},
		"root":                      {nil, 0, "A=1", "/var/cache/nodewheel"},
		"root's XDG_CACHE_HOME":     {nil, 0, "XDG_CACHE_HOME=/home/0/.cache", "/var/cache/nodewheel"},
		"XDG_CACHE_HOME":            {nil, ann, "XDG_CACHE_HOME=/home/4201/.c", "/home/4201/.c/nodewheel/apps"},
		"a colon in the path":       {nil, ann, "XDG_CACHE_HOME=/home/4201/a:b", annsCache},
		"odd but fit":               {nil, ann, "XDG_CACHE_HOME=/home/4201/Zoë 100%#?", "/home/4201/Zoë 100%#?/nodewheel/apps"},
		"no dots":                   {avoidsDots, ann, "XDG_CACHE_HOME=/home/4201/.cache", "/home/4201/nodewheel-apps"},
		"no dots in XDG_CACHE_HOME": {avoidsDots, ann, "XDG_CACHE_HOME=/home/4201/c", "/home/4201/c/nodewheel/apps"},
		"no dots, for root":         {avoidsDots, 0, "A=1", "/var/cache/nodewheel"},
		"no home":                   {nil, ann, noHome, annsTemp},
		"another's home":            {nil, ann, "HOME=/home/4202", annsTemp},
		"a read-only home":          {func(m *machine) { m.readOnly("/home") }, ann, "A=1", annsTemp},
		"an absent HOME":            {noVarTmp, ann, "HOME=/tmp/absent", "/tmp/nodewheel-4201"},
		"TMPDIR": {func(m *machine) {
			m.readOnly("/var/tmp", "/home")
			m.mkdir("scratch", ann, ann, 0o700)
		}, ann, `TMPDIR=/scratch`, "/scratch/nodewheel-4201"},
		"a bare environment": {func(m *machine) {
			m.sh(0, "mkdir /etc; echo ann:x:4201:4201::/home/4201:/bin/sh >/etc/passwd")
		}, ann, "HOME=", annsCache},
		"a full home": {func(m *machine) {
			m.extra = []string{"--size", "1000000", "--perms", "1777", "--tmpfs", "/home/4201"}
		}, ann, "A=1", annsTemp},
		"another user came first": {func(m *machine) {
			m.runsIn("/var/tmp/nodewheel-4202", bob, noHome)
		}, ann, noHome, annsTemp},
		"another user took our name": {func(m *machine) {
			m.sh(bob, "ln -s /home/4201 /var/tmp/nodewheel-4201")
		}, ann, noHome, "/tmp/nodewheel-4201"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newHost(t)
			if c.change != nil {
				c.change(m)
			}
			m.runsIn(c.want, c.uid, c.env)
			if mode := stat(t, m.path(c.want)).Mode(); mode&0o066 != 0 {
				t.Errorf("the store's mode is %v", mode)
			}
			if strays := m.sh(0, "find /tmp /var /home/* -mindepth 1 -name '*nodewheel*' -prune -o ! -type d -print"); strays != "" {
				t.Errorf("made outside nodewheel's folders: %s", strays)
			}
		})
	}
}

func TestContainerVolumes(t *testing.T) {
	for name, c := range map[string]struct {
		dir          string
		owner, group int
		mode         fs.FileMode
		uid          int
		env, want    string
	}{
		"emptyDir":         {"/tmp", 0, 0, 0o777, ann, "HOME=/", "/tmp/nodewheel-4201"},
		"emptyDir as root": {"/tmp", 0, 0, 0o777, 0, "HOME=/", "/tmp/nodewheel-0"},
		"fsGroup home":     {"/data", 0, team, 0o775 | fs.ModeSetgid, ann, "HOME=/data", "/data/nodewheel-4201"},
		"OpenShift home":   {"/data", bob, 0, 0o775, ann, "HOME=/data", "/data/nodewheel-4201"},
		"a named volume":   {"/data", 0, team, 0o775 | fs.ModeSetgid, ann, "NODEWHEEL_UNPACK_DIR=/data/app", "/data/app"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newPod(t)
			m.mkdir(c.dir, c.owner, c.group, c.mode)
			m.extra = []string{"--bind", m.path(c.dir), c.dir, "--remount-ro", "/"}
			m.runsIn(c.want, c.uid, c.env)
			// Kubernetes opens a volume's files to its group when the pod starts again.
			m.sh(0, "chmod -R g+rwX "+c.dir)
			m.runsIn(c.want, c.uid, c.env)
		})
	}
}

func TestNoPlaceLeft(t *testing.T) {
	m := newHost(t)
	m.readOnly("/var")
	m.extra = append(m.extra, "--cap-add", "ALL")
	script := "mount -t tmpfs -o noexec none /tmp; exec /opt/app"
	refuses(t, m.as(0, "HOME=/home/4201", "sh", "-ec", script),
		"/tmp/nodewheel-0: it is mounted noexec", "/var/tmp/nodewheel-0: read-only file system",
		"/home/4201 belongs to another user", "Set NODEWHEEL_UNPACK_DIR")
}

func TestOnlyOwnModulesLoadFromASharedFolder(t *testing.T) {
	const plugin = `mkdir -p D/plugin; echo 'module.exports = "loaded"' >D/plugin/index.js;`
	in := func(dir string) string { return strings.ReplaceAll(plugin, "D", dir) }
	const all = "require:loaded+import:loaded"
	for name, c := range map[string]struct {
		env    string
		uid    int
		script string
		want   string
	}{
		"another user's":        {"HOME=/", bob, in("/tmp/node_modules"), "none"},
		"through a link":        {"HOME=/", bob, in("/tmp/elsewhere") + "ln -s elsewhere /tmp/node_modules", "none"},
		"in an open folder":     {"HOME=/", 0, "mkdir -m 1777 /tmp/node_modules;" + in("/tmp/node_modules") + "chown -R 4202 /tmp/node_modules/*", "none"},
		"above a home":          {"HOME=/tmp", bob, in("/tmp/node_modules"), "none"},
		"with the user's flags": {"NODE_OPTIONS=--no-deprecation", bob, in("/tmp/node_modules"), "none"},
		"the user's own":        {"HOME=/", ann, in("/tmp/node_modules"), all},
		"root's":                {"HOME=/", 0, in("/tmp/node_modules"), all},
	} {
		t.Run(name, func(t *testing.T) {
			m := newPod(t)
			m.mkdir("tmp", 0, 0, sticky)
			finish := stayIn(t, "plugins", m.as(ann, c.env, "/opt/app"))
			m.sh(c.uid, c.script)
			if got := finish(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			// What one account keeps there shuts out no other.
			prints(t, app1, m.as(team, "/opt/app"))
		})
	}
}

func TestTheGuardAllowsNodesPermissionModel(t *testing.T) {
	m := newPod(t)
	m.mkdir("tmp", 0, 0, sticky)
	prints(t, "helped", m.as(ann, "HOME=/", "/opt/app", "confined"))
}

func plant(dir string) string {
	return strings.ReplaceAll(`(rm -f D; mkdir D; echo 'console.log("planted")' >D/planted.js) 2>/dev/null || true;`, "D", dir+"/node_modules")
}

func TestAnotherUsersFilesAreNeverRun(t *testing.T) {
	for _, mode := range []fs.FileMode{sticky, 0o777} {
		for _, env := range []string{"HOME=/", "NODEWHEEL_UNPACK_DIR=/tmp"} {
			m := newPod(t)
			m.mkdir("tmp", 0, 0, mode)
			app := pathsOf(t, m.as(ann, env, "/opt/app"))
			m.sh(0, "echo 'console.log(`planted`)' >"+app.Dir+"/main.js; chown -R 4202 "+app.tree())
			if out, _ := m.as(ann, env, "/opt/app").CombinedOutput(); strings.Contains(string(out), "planted") {
				t.Errorf("%v, %s: another user's tree ran", mode, env)
			}
			m.sh(0, "rm -rf /tmp/*")
			m.sh(bob, plant("/tmp"))
			prints(t, app1, m.as(ann, env, "/opt/app"))
		}
	}
}

func TestUsersShareANamedFolder(t *testing.T) {
	m := newHost(t)
	seen := map[string]bool{}
	for _, uid := range []int{ann, bob, 0} {
		seen[pathsOf(t, m.as(uid, "NODEWHEEL_UNPACK_DIR=/tmp", "/opt/app")).Dir] = true
	}
	if len(seen) != 3 || files.Exists(m.path("tmp/node_modules")) {
		t.Errorf("three users ran from %v, or one wrote outside its own folders", seen)
	}
}

func TestAServerGivesUpRoot(t *testing.T) {
	m := newHost(t)
	install(t, app1, m.path("home/0/secret"))
	prints(t, "EACCES", m.as(0, "/home/0/secret", "drop"))
	prints(t, app1, m.as(0, "/opt/app", "drop"))
}

func TestReadOnlyImageUnpackedByRoot(t *testing.T) {
	m := newPod(t)
	tree := m.sh(0, "umask 077; NODEWHEEL_UNPACK_DIR=/opt/built "+unpackOnly+" /opt/app")
	// A layer keeps whole seconds, and a plain copy keeps no times at all. OpenShift's images are open to group 0.
	m.sh(0, `cd /opt; mkdir layer; tar c -C built . | tar x -C layer; cp -R built copied; rm -r built; chmod -R g=u copied`)
	m.readOnly("/opt")
	for _, store := range []string{"/opt/layer", "/opt/copied"} {
		for _, uid := range []int{0, ann} {
			m.runsIn(store, uid, "NODEWHEEL_UNPACK_DIR="+store)
		}
	}
	must(t, os.Remove(m.path("opt/layer/"+filepath.Base(tree)+"/app/data/1/deep/1")))
	refuses(t, m.as(ann, "NODEWHEEL_UNPACK_DIR=/opt/layer", "/opt/app"), "data/1/deep/1 is missing")
}

func TestIdleTreesGiveWayOnAFullDisk(t *testing.T) {
	m := newPod(t)
	install(t, other1, m.path("opt/other"))
	install(t, app2, m.path("opt/next"))
	m.extra = []string{"--size", "200000000", "--perms", "1777", "--tmpfs", "/tmp"}
	const fill = "cat /dev/zero >>/tmp/filler 2>/dev/null || true; "
	// Each app gives up the files that it can unpack again, and keeps one that it added and one that it rewrote.
	got := m.sh(ann, "/opt/app note milk; /opt/other; "+fill+"/opt/next; rm /tmp/filler; /opt/app note; /opt/other")
	if want := "milk,milk app 1\nother 1\napp 2\nmilk,milk app 1\nother 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	m.extra[1] = "20000000"
	left := refuses(t, m.as(ann, "sh", "-c", "trap 'find /tmp -size +1k' EXIT; /opt/app"), "/tmp/nodewheel-4201: no space left on device")
	if left != "" {
		t.Errorf("left behind: %s", left)
	}
}

func TestCleanClearsEveryPlaceAndFormat(t *testing.T) {
	m := newHost(t)
	m.runsIn("/var/tmp/nodewheel-4201", ann, "HOME=/")
	install(t, other1, m.path("opt/other"))
	prints(t, other1, m.as(ann, "/opt/other"))
	// A tree of format 1, with the stamp that its launcher wrote.
	m.sh(ann, `mkdir -p ~/.cache/nodewheel/apps/app-0123456789abcdef; cd ~/.cache/nodewheel/apps/app-*
		printf '814ee9f\0on-disk\0\0.\0app\0licenses/go\0licenses/node\0node/bin' >`+stamp)
	must(t, m.cacheClean(ann).Run())
	if left := m.sh(ann, "find ~/.cache/nodewheel/apps ~/nodewheel-apps /var/tmp/nodewheel-4201 -mindepth 1 -name '[a-z]*-*' -type d"); left != "" {
		t.Errorf("left: %s", left)
	}
}

func TestWithoutProc(t *testing.T) {
	m := newHost(t)
	m.extra = []string{"--tmpfs", "/proc"}
	prints(t, "helped", m.as(ann, "/opt/app", "fork"))
	// Nothing can show that the old version is idle, so it stays.
	install(t, app2, m.path("opt/app"))
	prints(t, app2, m.as(ann, "/opt/app"))
	if left := trees(t, m.path(annsCache)); len(left) != 2 {
		t.Errorf("the store holds %q", left)
	}
}

func TestAnUpgradeThatUnpacksInAnotherPlace(t *testing.T) {
	m := newHost(t)
	hook := pathsOf(t, m.as(ann, "HOME=/", "/opt/app"))
	for _, version := range []string{app2, app1} {
		install(t, version, m.path("opt/app"))
		prints(t, version, m.as(ann, "/opt/app"))
		prints(t, version, m.as(ann, hook.Node, hook.Script))
		holds(t, m.path("var/tmp/nodewheel-4201"))
	}
}

func TestADaemonInAnotherContainerKeepsItsFiles(t *testing.T) {
	m := newHost(t)
	old := m.path(pathsOf(t, m.as(ann, "/opt/app")).tree())
	install(t, app2, m.path("opt/app"))
	// This container cannot see what the first run may have left running, and the host cannot be sure of the container.
	m.extra = []string{"--unshare-pid"}
	upgraded := m.path(pathsOf(t, m.as(ann, "/opt/app")).tree())
	holds(t, m.path(annsCache), old, upgraded)
	m.extra = nil
	must(t, m.cacheClean(ann).Run())
	holds(t, m.path(annsCache), upgraded)

	// A restart ends every container.
	m.sh(ann, `cd `+annsCache+`/.nodewheel.4201; for mark in ran@*; do
		before=$(echo "$mark" | sed 's/@[^@]*/@0/3'); mv "$mark" "$before"; touch -d 2001-01-01 "$before"; done`)
	must(t, m.cacheClean(ann).Run())
	holds(t, m.path(annsCache))
}

func TestAFirstRunNeedsNoMoreProcessesThanNode(t *testing.T) {
	m := newHost(t)
	const user, threadsOfNode = 4203, "7" // Threads count as processes. No other test runs as this user.
	for range 5 {
		prints(t, app1, m.as(user, "GOMAXPROCS=128", "prlimit", "--nproc="+threadsOfNode, "/opt/app"))
		m.sh(0, "rm -r /var/tmp/nodewheel-4203")
	}
}

func TestWhatCannotBeDoneIsSaid(t *testing.T) {
	m := newHost(t)
	must(t, files.Copy(executable(t, app1), m.path("opt/capable"), 0o755))
	// What `setcap cap_net_bind_service=+ep` writes: revision 2 with the effective flag, then bit 10.
	capability := append([]byte{1, 0, 0, 2, 0, 4}, make([]byte, 14)...)
	must(t, unix.Setxattr(m.path("opt/capable"), "security.capability", capability, 0))
	for want, words := range map[string][]string{
		"capabilities": {"/opt/capable"},
		"cannot spell": {"NODEWHEEL_UNPACK_DIR=/tmp/a:b", "/opt/app"},
	} {
		out, err := m.as(ann, words...).CombinedOutput()
		if lines := strings.Split(string(out), "\n"); err != nil || len(lines) != 3 || !strings.Contains(lines[0], want) || lines[1] != app1 {
			t.Errorf("want one line with %q; got %q (%v)", want, out, err)
		}
	}
}
