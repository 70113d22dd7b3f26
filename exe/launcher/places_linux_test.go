package launcher_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/testdata/toolbox"
)

// noSystemTemp leaves only the folders that a test names. Those are bound first, to stay writable.
const noSystemTemp = `for dir in $HOME $TMPDIR; do [ ! -d "$dir" ] || mount --bind "$dir" "$dir"; done
mount --rbind /tmp /tmp; mount -o remount,bind,ro /tmp; mount -t tmpfs -o ro,mode=755 none /var/tmp
`

func TestTheNextPlaceIsUsed(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"home":           {"", "home/.cache/nodewheel/apps"},
		"XDG_CACHE_HOME": {`export XDG_CACHE_HOME="$HOME/xdg"`, "home/xdg/nodewheel/apps"},
		"no HOME":        {"unset HOME", "temp/nodewheel-0"},
		"absent HOME":    {`HOME="$HOME/absent"`, "temp/nodewheel-0"},
		"read-only HOME": {`mount -o remount,bind,ro "$HOME"`, "temp/nodewheel-0"},
		"noexec HOME":    {`mount -o remount,bind,noexec "$HOME"`, "temp/nodewheel-0"},
		"full HOME":      {`mount -t tmpfs -o size=1m,mode=700 none "$HOME"`, "temp/nodewheel-0"},
		"shared HOME":    {`chmod 777 "$HOME"`, "temp/nodewheel-0"},
	} {
		t.Run(name, func(t *testing.T) {
			root := folder(t, 0o755)
			toolbox.Run(t, root, "mkdir", "home", "temp")
			wantWhole(t, mounted(t, noSystemTemp+c.script+"\n\"$@\"", app("HOME="+root+"/home", "TMPDIR="+root+"/temp")))
			onlyTree(t, filepath.Join(root, c.want))
			if mode := stat(t, root, c.want).Mode().Perm(); mode != 0o700 {
				t.Errorf("the folder's mode is %v", mode)
			}
		})
	}
}

func TestNoPlaceLeft(t *testing.T) {
	home := folder(t, 0o755)
	cmd := mounted(t, noSystemTemp+`mount -o remount,bind,noexec "$HOME"; "$@"`, app("HOME="+home))
	wantRefusal(t, cmd, "mounted noexec", "/var/tmp/nodewheel-0: read-only file system", "Set NODEWHEEL_UNPACK_DIR")
}

const sticky = 0o777 | fs.ModeSticky

func TestTwoUsersShareATempFolder(t *testing.T) {
	temp := folder(t, sticky)
	for _, uid := range []uint32{1001, 1002} {
		wantWhole(t, as(t, uid, app("TMPDIR="+temp)))
	}
	onlyTree(t, filepath.Join(temp, "nodewheel-1001"))
	onlyTree(t, filepath.Join(temp, "nodewheel-1002"))
}

func TestAnotherUsersFilesAreNeverRun(t *testing.T) {
	base := folder(t, sticky)
	wantWhole(t, as(t, 1001, app(in(base))))
	tree := onlyTree(t, base)
	must(t, os.WriteFile(filepath.Join(tree, "app/main.js"), []byte("console.log('planted')"), 0o644))
	for _, uid := range []uint32{1002, 0} {
		wantWhole(t, as(t, uid, app(in(base))))
	}

	theirs := folder(t, 0o755)
	must(t, os.Chown(theirs, 1001, 1001))
	wantRefusal(t, app(in(theirs+"/below")), theirs+" belongs to another user")
	if made := names(t, theirs); len(made) > 0 {
		t.Errorf("made %q in a folder that was refused", made)
	}
	wantRefusal(t, app(in(folder(t, 0o777))), "other users can write to")
	wantRefusal(t, app(in(folder(t, 0o775))), "other users can write to")

	must(t, os.Mkdir(filepath.Join(base, "node_modules"), 0o755))
	must(t, os.Chown(filepath.Join(base, "node_modules"), 1001, 1001))
	wantRefusal(t, as(t, 1002, app(in(base))), "would load modules from")
}

func TestReadOnlyImageUnpackedByRoot(t *testing.T) {
	built, image := folder(t, 0o755), folder(t, 0o755)
	out, err := mounted(t, `umask 077; "$@"`, app(in(built+"/apps"), unpackOnly)).Output()
	must(t, err)
	tree := onlyTree(t, built+"/apps")
	if string(out) != tree+"\n" {
		t.Errorf("printed %q", out)
	}
	// A layer keeps whole seconds; a plain copy keeps no times at all.
	toolbox.Run(t, built, "sh", "-ec", `tar c apps | tar x -C "$0"; cp -R apps "$0/copied"`, image)
	for _, base := range []string{image + "/apps", image + "/copied"} {
		wantWhole(t, as(t, 1001, app(in(base))))
		wantWhole(t, mounted(t, `mount --bind -o ro "$NODEWHEEL_UNPACK_DIR" "$NODEWHEEL_UNPACK_DIR"; "$@"`, app(in(base))))
		onlyTree(t, base)
	}
	must(t, os.Remove(strings.Replace(tree, built, image, 1)+"/app/data/1/deep/1"))
	wantRefusal(t, as(t, 1001, app(in(image+"/apps"))), "data/1/deep/1 is missing or cut short")
}
