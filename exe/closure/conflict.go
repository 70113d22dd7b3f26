package closure

import (
	"fmt"
	"strings"

	"nodewheel/exe/npm"
	"nodewheel/internal/proc"
)

// conflict says how an installed dependency disagrees with the lock file, if it does.
func conflict(from *pkg, e *edge) string {
	to, locked := e.to, e.locked
	if from.lock == nil || to.inBundle {
		return ""
	}
	if locked == nil || e.unpinned {
		locked = from.lock.Find(to.Name, to.Version)
		if locked == nil && !to.own {
			return fmt.Sprintf("%s is installed, but is not in the lock file", to)
		}
	}
	// A range that has only been widened or respelled still fits what is installed.
	edited := from.own && e.kind != peer && !from.lock.Covers(from.locked, from.Name, e.name, e.spec)
	switch {
	case locked == nil || locked.Local:
	case to.own && e.locked != nil && !e.unpinned:
		return fmt.Sprintf("%s is linked to %s, but the lock file says version %s", e.name, to.dir, locked.Version)
	case locked.Version != "" && plainVersion(locked.Version) != plainVersion(to.Version):
		return fmt.Sprintf("%s is installed, but the lock file says %s", to, locked.Version)
	case locked.Stale && locked.Patched && locked.Location != "":
		return fmt.Sprintf("%s was installed without the lock file's patch, which takes npm 12 or later", to)
	case locked.Stale:
		return fmt.Sprintf("%s was installed from another tarball, commit or patch than the lock file's", to)
	case edited && (npm.RulesOut(e.spec, to.Version) || from.locked.HadOtherSource(e.name, e.spec)):
		return fmt.Sprintf("%s is installed and locked, but package.json now asks for %s",
			to, proc.HidePasswords(e.spec))
	}
	return ""
}

// plainVersion drops what managers ignore in a version: a v in front, and build metadata.
func plainVersion(version string) string {
	version, _, _ = strings.Cut(strings.TrimLeft(version, "=v "), "+")
	return version
}
