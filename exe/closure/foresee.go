package closure

import (
	"context"
	"maps"
	"slices"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/problems"
)

// FetchAhead fetches the platform packages that the lock file has for a target, and that the host will not install.
// It needs no install, so one that cannot be had is known before any long step. [Tree.For] later finds the fetched
// ones in the cache.
func FetchAhead(ctx context.Context, c *cache.Cache, app App, host, p target.Platform) error {
	t, err := newTree(app)
	if err != nil || p == host || t.project.InstallsForeignPackages() {
		return err
	}
	t.cache = c
	wanted, err := t.lockedFor(p)
	if err != nil {
		return err
	}
	var releases []npm.Release
	for _, e := range wanted {
		isThere := e.Location != "" && files.Exists(t.project.Root, e.Location)
		switch {
		case e.Platforms.Allow(host) || isThere: // The install provides it.
		case e.Patched:
			t.refuse(patchedError(e.Name, p))
		case !slices.Contains(releases, e.Release()):
			releases = append(releases, e.Release())
		}
	}
	_, failures := t.fetchEach(ctx, releases)
	for i, err := range failures {
		if err != nil {
			t.refuse(fetchError(releases[i].String(), p, err))
		}
	}
	return problems.Join(t.problems...)
}

// lockedFor lists the packages that the lock file gives the app on a platform.
func (t *Tree) lockedFor(p target.Platform) (entries []*lockfile.Entry, err error) {
	members, err := t.project.Members()
	if err != nil {
		return nil, err
	}
	seen := map[*lockfile.Entry]bool{nil: true}
	add := func(name string, e *lockfile.Entry) {
		if seen[e] || e.Local {
			return
		}
		if e.Platforms.Allow(p) && !t.rules.excludesPackage(name) {
			seen[e], entries = true, append(entries, e)
		}
	}
	for i := 0; i < len(t.order); i++ {
		own := t.order[i]
		if err := t.useLock(own, t.project); err != nil {
			return nil, err
		}
		for _, e := range t.declared(own) {
			if e.kind == required || e.kind == optional {
				add(e.name, e.locked)
				t.addFolder(e.name, folderOf(own.dir, e, members))
			}
		}
	}
	for i := 0; i < len(entries); i++ {
		dependencies := t.order[0].lock.Dependencies(entries[i])
		for _, name := range slices.Sorted(maps.Keys(dependencies)) {
			add(name, dependencies[name])
		}
	}
	return entries, nil
}
