package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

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

// open returns the place's store, once it is known to be safe to run programs from.
func (p place) open(create bool) (store, error) {
	dir, err := p.resolve(p.dir())
	if errors.Is(err, fs.ErrNotExist) && create {
		if err = p.make(); err == nil {
			dir, err = p.resolve(p.dir())
		}
	}
	if err != nil {
		return "", err
	}
	if p.trust != named {
		// In a shared folder, anyone could have taken our name, or made it a link.
		if err := checkOwner(p.dir()); err != nil {
			return "", err
		}
	}
	return store(dir), nil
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
	if _, err := p.resolve(above); err != nil {
		return err
	}
	mode := fs.FileMode(0o700)
	if p.trust == named {
		mode = 0o755 // Root may unpack for other users.
	} else if os.Geteuid() == 0 {
		mode = 0o711 // Each tree's own mode says who may read it.
	}
	return withoutPath(os.MkdirAll(p.dir(), mode))
}

// resolve returns dir's real path, after checking it and every folder above it.
func (p place) resolve(dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	switch {
	case err != nil:
		return "", withoutPath(err)
	case sys.MountedNoExec(dir):
		return "", errors.New("it is mounted noexec")
	case !canSpell(dir) && p.trust != named:
		return "", errors.New("its path has a character that PATH or Node cannot spell")
	}
	for above := dir; ; above = filepath.Dir(above) {
		if err := p.trust.check(above); err != nil {
			return "", err
		}
		if above == filepath.Dir(above) {
			return dir, nil
		}
	}
}

// check makes sure that a folder above a tree gives no other user a way into the app.
func (t trust) check(dir string) error {
	state, err := sys.Lstat(dir)
	if err != nil {
		return err
	}
	foreign, shared, sticky := isForeign(state), othersCanWrite(state), state.Mode&fs.ModeSticky != 0
	swappable := shared && !sticky // Others can rename what it holds.
	switch {
	case t == private && (foreign || swappable):
		return errNotPrivate
	case t == volume && foreign && os.Geteuid() == 0:
		// `sudo -E` keeps the user's HOME and TMPDIR.
		return fmt.Errorf("%s %w", dir, errForeign)
	case !shared:
		return nil
	}

	// Node looks for modules in every folder above a script, for as long as the app runs.
	modules := filepath.Join(dir, "node_modules")
	found, err := sys.Lstat(modules)
	if errors.Is(err, fs.ErrNotExist) {
		if !sticky || t == named {
			return nil // Without the sticky bit, taking the name would not keep it.
		}
		if err := takeName(modules); !errors.Is(err, fs.ErrExist) {
			return err
		}
		found, err = sys.Lstat(modules)
	}
	if err != nil {
		return err
	}
	// The folder's own owner could swap the app anyway. And a file holds no modules: another user's launcher made it.
	theirs := isForeign(found) && found.Owner != state.Owner
	harmless := t == named && found.Mode.IsRegular()
	open := t == private && found.Mode.IsDir() && othersCanWrite(found)
	if theirs && !harmless || open {
		return fmt.Errorf("another user controls %s, where Node looks for modules", modules)
	}
	return nil
}

// takeName makes a file that stops other users from making a node_modules folder. npm would take a
// folder for a project's root. The file's sticky bit keeps systemd-tmpfiles from deleting it.
func takeName(modules string) error {
	file, err := os.OpenFile(modules, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444|fs.ModeSticky)
	if errors.Is(err, syscall.EROFS) {
		return nil // Nobody else can make it either.
	} else if err != nil {
		return withoutPath(err)
	}
	_, _ = file.WriteString("nodewheel made this file, so that nobody can put modules above the apps in this folder.\n")
	_ = file.Close()
	return nil
}

func checkOwner(path string) error {
	state, err := sys.Lstat(path)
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
