package closure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"nodewheel/exe/npm"
)

// pnpmStore is the folder of node_modules where pnpm keeps each package beside links to its dependencies.
const pnpmStore = ".pnpm"

// A wish is a dependency that the platform has, and this machine did not install.
type wish struct {
	from    *member
	edge    edge
	release npm.Release
}

// wish queues an absent dependency for fetching, if a package manager on the platform would have installed it.
func (s *selection) wish(from *member, e edge) error {
	hint := hintsIn(e.name)
	if e.kind == optional {
		switch known := e.locked != nil && from.lock.KnowsPlatforms; {
		case known && !e.locked.Platforms.Allow(s.platform),
			known && !e.locked.Platforms.Limited() && !from.fetched(), // left out, or failed to build
			e.locked != nil && e.locked.Local,
			!known && hint.rulesOut(s.platform),
			e.locked == nil && hint.os == "":
			return nil
		}
	}
	if e.locked != nil {
		if e.locked.Patched {
			return fmt.Errorf("%s is patched, and only its package manager can apply that (%s); build %s on that platform, or have the manager install it here with `supportedArchitectures`", e.name, from.chain(e.name), s.platform)
		}
		s.wanted = append(s.wanted, wish{from, e, e.locked.Release()})
		return nil
	}
	// npm can leave other platforms out of a lock file. Their parent still pins them.
	release := npm.Release{Name: e.name, Version: e.spec}
	if alias, ok := strings.CutPrefix(e.spec, "npm:"); ok {
		release.Name, release.Version = npm.SplitSpec(alias)
	}
	if _, err := semver.StrictNewVersion(release.Version); err != nil {
		if hint.libc == "musl" {
			return nil
		}
		return fmt.Errorf("%s needs %s@%s on %s, but no lock file says which version; write the lock file afresh, by removing it and node_modules and running `%s install`",
			from.chain(), e.name, e.spec, s.platform, s.project.Manager.Tool())
	}
	s.wanted = append(s.wanted, wish{from, e, release})
	return nil
}

// fetchWanted fetches all wishes at once, and follows their edges.
func (s *selection) fetchWanted(ctx context.Context) error {
	wishes := s.wanted
	s.wanted = nil
	releases := make([]npm.Release, len(wishes))
	for i, w := range wishes {
		releases[i] = w.release
	}
	all, batchErr := npm.Fetch(ctx, s.cache, s.project.Root, releases)
	if batchErr != nil && !errors.Is(batchErr, npm.ErrNotPublished) {
		return fmt.Errorf("get the packages for %s: %w", s.platform, batchErr)
	}
	for i, w := range wishes {
		var source string
		if batchErr == nil {
			source = all[i]
		} else if one, err := npm.Fetch(ctx, s.cache, s.project.Root, releases[i:i+1]); err == nil {
			source = one[0]
		} else if errors.Is(err, npm.ErrNotPublished) && w.edge.locked == nil && w.edge.kind == optional {
			continue // That is why no lock file has it.
		} else {
			return fmt.Errorf("get %s for %s: %w", w.from.chain(w.edge.name), s.platform, err)
		}
		if err := s.place(ctx, w, source); err != nil {
			return err
		}
	}
	return nil
}

// place puts a fetched package where its manager would have.
func (s *selection) place(ctx context.Context, w wish, source string) error {
	manifest, err := npm.ReadManifest(source)
	if err != nil {
		return fmt.Errorf("%s: %w", w.release, err)
	}
	e := w.edge
	if e.kind == optional && (!manifest.Platforms.Allow(s.platform) || !manifest.Platforms.Limited() && !w.from.fetched()) {
		return nil
	}
	var dir string
	e.at, dir = s.spotFor(w)
	if e.to = s.occupant(dir); e.to == nil {
		p := &pkg{Manifest: manifest, dir: dir, source: source, alias: e.name, lock: w.from.lock, locked: e.locked, integrity: w.release.Integrity}
		if p.items, err = s.listInstalled(ctx, p, p.dir, p.source); err != nil {
			return err
		}
		p.edges = s.declared(p)
		e.to, s.placed[dir] = p, p
	}
	return s.follow(w.from, e)
}

func (s *selection) occupant(dir string) *pkg { return cmp.Or(s.placed[dir], s.packages[dir]) }

// spotFor returns the node_modules entry for a wish, and the package's real folder.
func (s *selection) spotFor(w wish) (at, dir string) {
	from, name := w.from, w.edge.name
	free := func(dir string) bool {
		p := s.occupant(dir)
		return p == nil && !exists(dir+"/package.json") || p != nil && p.Name == w.release.Name && p.Version == w.release.Version
	}
	root := filepath.Join(s.project.Root, "node_modules")
	nested := filepath.Join(from.dir, "node_modules", name)
	if locked := w.edge.locked; locked != nil && locked.Location != "" && from.lock == s.order[0].lock {
		if at = filepath.Join(s.project.Root, locked.Location); within(s.base, at) && strings.HasSuffix(at, "/node_modules/"+name) && free(at) {
			return at, at
		}
	}
	if store := filepath.Join(root, pnpmStore); within(store, from.dir) || !isInstalled(from.dir) && exists(store+"/node_modules") {
		dir = filepath.Join(store, strings.ReplaceAll(w.release.String(), "/", "+"), "node_modules", w.release.Name)
		if within(store, from.dir) {
			return filepath.Join(modulesOf(from.dir), name), dir
		}
		return nested, dir
	}
	// Hoisting: as high as nothing else has the name, which for a dependency is beside it.
	at = nested
	for modules := range s.searchPath(from.dir) {
		spot := filepath.Join(modules, name)
		if !free(spot) || !within(s.base, spot) {
			break
		}
		if at = spot; isInstalled(from.dir) && modules == modulesOf(from.dir) {
			break
		}
	}
	return at, at
}

// modulesOf returns the node_modules folder that holds an installed package.
func modulesOf(dir string) string {
	return dir[:strings.LastIndex(dir, "/node_modules/")] + "/node_modules"
}
