package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"nodewheel/exe/payload"
)

// A place is somewhere that an app's files may be.
type place struct {
	base, name string
	mode       fs.FileMode // for base, if it must be made
}

const idDigits = 16

func treeName(r *payload.Reader) string { return r.Launch.Name + "-" + r.ID[:idDigits] }

// places lists where to look for the tree of that name, best first.
func places(name string) []place {
	if base := os.Getenv(UnpackDirEnv); base != "" {
		// Users may share this folder. Where the plain name is another's, each has one of their own.
		return []place{{base, name, 0o755}, {base, name + ".u" + strconv.Itoa(os.Geteuid()), 0o755}}
	}
	var list []place
	for _, base := range Bases() {
		list = append(list, place{base, name, 0o700})
	}
	return list
}

// Bases lists the folders that this user's executables unpack into, best first.
func Bases() []string {
	if base := os.Getenv(UnpackDirEnv); base != "" {
		return []string{base}
	}
	var bases []string
	add := func(root string, below ...string) {
		base := filepath.Join(root, filepath.Join(below...))
		if filepath.IsAbs(root) && !slices.Contains(bases, base) {
			bases = append(bases, base)
		}
	}
	add(os.Getenv("XDG_CACHE_HOME"), "nodewheel", "apps")
	// Accounts without a home name one that does not exist, and it must not be made.
	if home := os.Getenv("HOME"); unix.Access(home, unix.F_OK) == nil {
		add(home, homeCache, "nodewheel", "apps")
	}
	for _, temp := range []string{os.Getenv("TMPDIR"), "/var/tmp", "/tmp", os.Getenv("XDG_RUNTIME_DIR")} {
		add(temp, "nodewheel-"+strconv.Itoa(os.Geteuid()))
	}
	return bases
}

// resolve returns the base's real path, once it is known to be safe to run programs from.
func (p place) resolve(create bool) (string, error) {
	base, err := filepath.Abs(p.base)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(base)
	if errors.Is(err, fs.ErrNotExist) && create {
		// Check first, so that nothing is made in a folder that is then refused.
		var parent string
		if parent, err = (place{filepath.Dir(base), "", p.mode}).resolve(true); err != nil {
			return "", err
		}
		if err := os.Mkdir(filepath.Join(parent, filepath.Base(base)), p.mode); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		resolved, err = filepath.EvalSymlinks(base)
	}
	if err != nil {
		return "", err
	}
	return resolved, checkAncestry(resolved)
}

// checkAncestry makes sure that no other user can swap dir, or any folder above it.
func checkAncestry(dir string) error {
	var root, info unix.Stat_t
	if err := unix.Lstat("/", &root); err != nil {
		return err
	}
	for ; ; dir = filepath.Dir(dir) {
		if err := unix.Lstat(dir, &info); err != nil {
			return &fs.PathError{Op: "stat", Path: dir, Err: err}
		}
		// In a user namespace, root's folders show another owner: that of "/".
		if !oursOrRoots(&info) && info.Uid != root.Uid {
			return fmt.Errorf("%s belongs to another user", dir)
		}
		if othersCanWrite(&info) {
			if info.Mode&unix.S_ISVTX == 0 {
				return fmt.Errorf("other users can write to %s", dir)
			}
			// Node looks for modules in every folder above a script.
			modules := filepath.Join(dir, "node_modules")
			if unix.Lstat(modules, &info) == nil && checkPrivate(modules, &info) != nil {
				return fmt.Errorf("Node would load modules from %s, which another user controls", modules) //nolint:staticcheck // Node is a name.
			}
		}
		if dir == "/" {
			return nil
		}
	}
}

func checkPrivate(dir string, info *unix.Stat_t) error {
	if !oursOrRoots(info) {
		return fmt.Errorf("%s belongs to another user", dir)
	}
	if othersCanWrite(info) {
		return fmt.Errorf("other users can write to %s", dir)
	}
	return nil
}

func isOurs(info *unix.Stat_t) bool { return int(info.Uid) == os.Geteuid() }

func oursOrRoots(info *unix.Stat_t) bool { return info.Uid == 0 || isOurs(info) }

func othersCanWrite(info *unix.Stat_t) bool {
	// Many systems give each user a private group of the same number, and a umask of 002.
	privateGroup := info.Uid != 0 && info.Gid == info.Uid && isOurs(info)
	return info.Mode&0o002 != 0 || info.Mode&0o020 != 0 && !privateGroup
}
