package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"nodewheel/internal/sys"
)

// A trust says who besides this user and root may be able to change the folders above a tree.
type trust int

const (
	private trust = iota // nobody
	volume               // anyone: no private place exists, as in a container whose one volume is open to its group
	named                // anyone: the user chose the folder
)

var (
	errNotPrivate = errors.New("other users can change it")
	errForeign    = errors.New("belongs to another user")
)

// open returns the place's store, once it is known to be safe to run programs from. The store is
// exposed if other users could put modules where Node looks for them.
func (p place) open(create bool) (s store, exposed bool, err error) {
	dir, exposed, err := p.resolve(p.dir())
	if errors.Is(err, fs.ErrNotExist) && create {
		if err = p.make(); err == nil {
			dir, exposed, err = p.resolve(p.dir())
		}
	}
	if err == nil && p.trust != named {
		err = checkOwner(p.dir()) // In a shared folder, anyone could have taken our name, or made it a link.
	}
	return store(dir), exposed, err
}

// make creates the place. It first checks the nearest folder that exists, so that it leaves
// nothing in one that is refused.
func (p place) make() error {
	above := p.dir()
	for p.makeRoot || above != filepath.Clean(p.root) {
		if _, err := os.Stat(above); !errors.Is(err, fs.ErrNotExist) || above == filepath.Dir(above) {
			break
		}
		above = filepath.Dir(above)
	}
	if _, _, err := p.resolve(above); err != nil {
		return err
	}
	mode := fs.FileMode(0o700)
	if p.trust == named {
		mode = 0o755 // Root may unpack for other users.
	} else if os.Geteuid() == 0 {
		mode = 0o711 // Each tree's own mode says who may read it.
	}
	if err := os.MkdirAll(p.dir(), mode); err != nil || p.trust != volume {
		return withoutPath(err)
	}
	return sys.ShutOutOthers(p.dir())
}

// resolve returns dir's real path, after checking it and every folder above it.
func (p place) resolve(dir string) (resolved string, exposed bool, err error) {
	dir, err = sys.RealPath(dir)
	switch {
	case err != nil:
		return "", false, withoutPath(err)
	case sys.MountedNoExec(dir):
		return "", false, errors.New("it is mounted noexec")
	case !canSpell(dir) && p.trust != named:
		return "", false, errors.New("its path has a character that PATH or Node cannot spell")
	}
	for above := dir; ; above = filepath.Dir(above) {
		shared, err := p.trust.check(above)
		if err != nil {
			return "", false, err
		}
		// Whoever names a shared folder trusts its other users, until there is a node_modules in it.
		if shared && (p.trust != named || exists(filepath.Join(above, "node_modules"))) {
			exposed = true
		}
		if above == filepath.Dir(above) {
			return dir, exposed, nil
		}
	}
}

// check makes sure that a folder above a tree gives no other user a way to swap the app. It reports
// whether they can add to the folder.
func (t trust) check(dir string) (shared bool, err error) {
	state, err := sys.LstatAccess(dir)
	if err != nil {
		return false, err
	}
	foreign, shared := isForeign(state), othersCanWrite(state)
	swappable := shared && state.Mode&fs.ModeSticky == 0 // Others can rename what it holds.
	switch {
	case t == private && (foreign || swappable):
		return false, errNotPrivate
	case t == volume && foreign && os.Geteuid() == 0:
		// `sudo -E` keeps the user's HOME and TMPDIR.
		return false, fmt.Errorf("%s %w", dir, errForeign)
	}
	return shared, nil
}

func checkOwner(path string) error {
	state, err := sys.LstatAccess(path)
	if err == nil && !isOurs(state) && state.Owner != 0 {
		return fmt.Errorf("%s %w", path, errForeign)
	}
	return err
}

func isOurs(state sys.FileState) bool { return state.Owner == os.Geteuid() }

// isForeign reports whether a file is neither this user's nor the system's.
func isForeign(state sys.FileState) bool {
	if isOurs(state) || state.Owner == 0 {
		return false
	}
	// In a user namespace, root's files show another owner: that of "/".
	root, err := sys.Lstat("/")
	return err != nil || root.Owner != state.Owner
}

func othersCanWrite(state sys.FileState) bool {
	// Many systems give each user a private group of the same number, and a umask of 002.
	privateGroup := state.Owner != 0 && state.Group == state.Owner && isOurs(state)
	return state.Mode&0o002 != 0 || state.Mode&0o020 != 0 && !privateGroup
}

// readableByAll reports whether every user can read a file.
func readableByAll(path string) bool {
	for need := fs.FileMode(0o004); ; path, need = filepath.Dir(path), 0o001 {
		if info, err := os.Stat(path); err != nil || info.Mode()&need == 0 {
			return false
		}
		if path == filepath.Dir(path) {
			return true
		}
	}
}

// withoutPath keeps only the system's reason, for a message that already names the place.
func withoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
