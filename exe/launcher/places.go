package launcher

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A place is a folder that may take an app's files: below, in root.
type place struct {
	root, below string
	makeRoot    bool // Other roots must exist: an account without a home names one that must not be made.
	trust       trust
}

func (p place) dir() string { return filepath.Join(p.root, p.below) }

// userFolder is the name of this user's folder in one that users share.
func userFolder() string { return "nodewheel-" + userID() }

func userID() string { return strconv.Itoa(max(os.Geteuid(), 0)) } // Windows has none.

// asVolume is a place that is not private, tried again as a container's volume.
func (p place) asVolume() place {
	p.below, p.trust = userFolder(), volume
	return p
}

// places lists where this user's executables unpack, best first. docs/architecture.md gives the reasons.
func places() []place {
	if dir := os.Getenv(UnpackDirEnv); dir != "" {
		dir, _ = filepath.Abs(dir)
		return []place{{root: dir, makeRoot: true, trust: named}}
	}
	const apps = "nodewheel/apps"
	temp := func(root string) place { return place{root: root, below: userFolder()} }
	xdg, home := place{root: os.Getenv("XDG_CACHE_HOME"), below: apps, makeRoot: true}, os.Getenv("HOME")
	var list []place
	switch runtime.GOOS {
	case "windows":
		list = []place{{root: os.Getenv("LOCALAPPDATA"), below: apps}, {root: os.TempDir(), below: apps}}
	case "darwin":
		caches := place{root: home, below: "Library/Caches/" + apps}
		list = []place{xdg, caches, temp(os.Getenv("TMPDIR")), temp("/var/tmp"), temp("/tmp")}
	default:
		list = []place{xdg, temp("/var/tmp"), temp(os.Getenv("TMPDIR")), temp("/tmp"), {root: home, below: ".cache/" + apps}}
	}
	if os.Geteuid() == 0 {
		// A server that gives up root cannot enter root's home.
		system := place{root: "/var/cache", below: "nodewheel"}
		if runtime.GOOS == "darwin" {
			system = temp("/var/tmp")
		}
		list = slices.Insert(list, 1, system)
	}

	var plain, hidden []place
	for _, p := range list {
		switch {
		case !filepath.IsAbs(p.root) || slices.Contains(plain, p):
		case strings.Contains(filepath.ToSlash(p.dir()), "/."):
			// Express and other servers refuse to send a file from below such a folder.
			hidden = append(hidden, p)
		default:
			plain = append(plain, p)
		}
	}
	// This one is small, and lies in memory.
	if root := os.Getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(root) {
		hidden = append(hidden, temp(root))
	}
	return append(plain, hidden...)
}

// canSpell reports whether PATH can hold dir, and Node can load modules from it.
func canSpell(dir string) bool {
	unfit := func(r rune) bool { return r == os.PathListSeparator || r == '\\' || unicode.IsControl(r) }
	return utf8.ValidString(dir) && !strings.ContainsFunc(filepath.ToSlash(dir), unfit)
}
