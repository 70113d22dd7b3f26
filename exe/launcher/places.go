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

	"nodewheel/internal/sys"
)

// A place is a folder that may take an app's files: below, in root.
type place struct {
	root, below string
	makeRoot    bool // Other roots must exist: an account without a home names one that must not be made.
	trust       trust
}

func (p place) dir() string { return filepath.Join(p.root, p.below) }

// inShared is this user's place in a folder that users share.
func inShared(root string) place { return place{root: root, below: "nodewheel-" + userID()} }

func userID() string { return strconv.Itoa(max(os.Geteuid(), 0)) } // Windows has none.

// asVolume is a place that is not private, tried again as a container's volume.
func (p place) asVolume() place {
	p.below, p.trust = inShared(p.root).below, volume
	return p
}

// places lists where this user's executables unpack, best first. docs/architecture.md gives the reasons.
func places(avoidDots bool) []place {
	if dir := os.Getenv(UnpackDirEnv); dir != "" {
		dir, _ = filepath.Abs(dir)
		return []place{{root: dir, makeRoot: true, trust: named}}
	}
	const apps = "nodewheel/apps"
	home, temp := sys.UserFolder(), os.Getenv("TMPDIR")
	xdg := place{root: os.Getenv("XDG_CACHE_HOME"), below: apps, makeRoot: true}
	var list []place
	system := inShared("/var/tmp")
	switch runtime.GOOS {
	case "windows":
		list = []place{{root: home, below: apps}, {root: os.Getenv("TEMP"), below: apps}}
	case "darwin":
		list = []place{xdg, {root: home, below: "Library/Caches/" + apps}, inShared(temp), system, inShared("/tmp")}
	default:
		list = []place{xdg, {root: home, below: ".cache/" + apps}}
		if avoidDots {
			list = append(list, place{root: home, below: "nodewheel-apps"})
		}
		list = append(list, system, inShared(temp), inShared("/tmp"))
		system = place{root: "/var/cache", below: "nodewheel"}
	}
	// A server that gives up root cannot enter root's home, where XDG_CACHE_HOME is usually a dot folder.
	isRoot := os.Geteuid() == 0
	if isRoot {
		list = slices.Insert(list, 1, system)
	}
	if avoidDots || isRoot {
		slices.SortStableFunc(list, func(a, b place) int { return a.dotFolders() - b.dotFolders() })
	}
	list = append(list, inShared(os.Getenv("XDG_RUNTIME_DIR"))) // It is small, and lies in memory.
	return slices.DeleteFunc(list, func(p place) bool { return !filepath.IsAbs(p.root) })
}

func (p place) dotFolders() int { return strings.Count(filepath.ToSlash(p.dir()), "/.") }

// canSpell reports whether PATH can hold dir, and Node can load modules from it.
func canSpell(dir string) bool {
	unfit := func(r rune) bool { return r == os.PathListSeparator || r == '\\' || unicode.IsControl(r) }
	return utf8.ValidString(dir) && !strings.ContainsFunc(filepath.ToSlash(dir), unfit)
}
