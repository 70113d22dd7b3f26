package closure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/proc"
)

// A pendingFetch is a dependency that the platform has, and this machine did not install.
type pendingFetch struct {
	from    *member
	edge    edge
	release npm.Release
}

// queueFetch queues an absent dependency for fetching, if a package manager on the platform would have installed it.
func (s *selection) queueFetch(from *member, e edge) error {
	if e.kind == optional && !s.wantsOptional(from, e) {
		return nil
	}
	if e.locked != nil {
		if e.locked.Patched {
			return patchedError(from.chain(e.name), s.platform)
		}
		s.pending = append(s.pending, pendingFetch{from: from, edge: e, release: e.locked.Release()})
		return nil
	}
	// npm can leave other platforms out of a lock file. Their parent still pins them.
	release := npm.Release{Name: e.name, Version: e.spec}
	if alias, ok := strings.CutPrefix(e.spec, "npm:"); ok {
		release.Name, release.Version = npm.SplitSpec(alias)
	}
	if _, err := semver.StrictNewVersion(release.Version); err != nil {
		if hintsIn(e.name).namesOtherLibc(s.platform) {
			return nil // A manager may install both builds for Linux, but the platform needs only its own.
		}
		return fmt.Errorf("%s needs %s@%s on %s, but no lock file says which version; write the lock file "+
			"afresh, by removing it and node_modules and running `%s install`",
			from.chain(), e.name, proc.HidePasswords(e.spec), s.platform, s.project.Manager.Tool())
	}
	s.pending = append(s.pending, pendingFetch{from: from, edge: e, release: release})
	return nil
}

// wantsOptional reports whether an optional dependency that is absent here may belong on the platform.
func (s *selection) wantsOptional(from *member, e edge) bool {
	hint := hintsIn(e.name) // Where the lock file does not know a package's platforms, its name must do.
	switch {
	case e.locked == nil:
		return hint.os != "" && !hint.rulesOut(s.platform)
	case e.locked.Local:
		return false // No registry has a folder of the user's.
	case !from.lock.KnowsPlatforms:
		return !hint.rulesOut(s.platform)
	case !e.locked.Platforms.Allow(s.platform):
		return false
	}
	// One that suits every platform is absent because the install left it out, or failed to build it.
	wasLeftOut := !e.locked.Platforms.Limited() && !from.fetched()
	return !wasLeftOut || s.mustHoldOptional(from, e)
}

func patchedError(name string, p target.Platform) error {
	return fmt.Errorf("%s is patched, and only its package manager can apply that; build %s on that "+
		"platform, or have the manager install it here with `supportedArchitectures`", name, p)
}

// mustHoldOptional reports whether the lock file promises a release this optional dependency. A development build
// takes the install as it is.
func (s *selection) mustHoldOptional(from *member, e edge) bool {
	return s.app.Fresh && e.locked != nil && !from.fetched() && !s.omitsOptional()
}

// fetchEach returns each release's folder, or its error.
func (t *Tree) fetchEach(ctx context.Context, releases []npm.Release) ([]string, []error) {
	// One npm process fetches all. If the registry lacks one, each is asked for alone to learn which.
	sources, err := npm.Fetch(ctx, t.cache, t.project.Root, releases)
	failures := slices.Repeat([]error{err}, len(releases))
	if !errors.Is(err, npm.ErrNotPublished) || len(releases) == 1 {
		return sources, failures
	}
	sources = make([]string, len(releases))
	for i := range releases {
		one, err := npm.Fetch(ctx, t.cache, t.project.Root, releases[i:i+1])
		failures[i] = err
		if err == nil {
			sources[i] = one[0]
		}
	}
	return sources, failures
}

// fetchError blames one package only if the registry has said that it lacks it.
func fetchError(name string, p target.Platform, err error) error {
	if !errors.Is(err, npm.ErrNotPublished) {
		return fmt.Errorf("get the packages for %s: %w", p, err)
	}
	return fmt.Errorf("get %s for %s: %w\nUse a version that the registry has for every target, "+
		"or leave %[2]s out of the targets", name, p, err)
}

// fetchPending fetches all that is pending at once, and follows their edges.
func (s *selection) fetchPending(ctx context.Context) {
	pending := s.pending
	s.pending = nil
	releases := make([]npm.Release, len(pending))
	for i, w := range pending {
		releases[i] = w.release
	}
	sources, failures := s.fetchEach(ctx, releases)
	for i, w := range pending {
		isUnlockedOptional := w.edge.locked == nil && w.edge.kind == optional
		err := failures[i]
		switch {
		case err == nil:
			s.refuse(s.place(ctx, w, sources[i]))
		case errors.Is(err, npm.ErrNotPublished) && isUnlockedOptional: // That is why no lock file has it.
		case w.suitsEveryPlatform():
			s.refuse(leftOutError(w))
		default:
			s.refuse(fetchError(w.from.chain(w.edge.name), s.platform, err))
		}
	}
}

// suitsEveryPlatform reports, as far as the lock file tells, a package that this machine's install should have had.
func (w pendingFetch) suitsEveryPlatform() bool {
	locked := w.edge.locked
	return locked != nil && w.from.lock.KnowsPlatforms && !locked.Platforms.Limited() && !w.from.fetched()
}

func leftOutError(w pendingFetch) error {
	return fmt.Errorf("the install left out %s, an optional dependency that the lock file has (%s). Its download "+
		"or its install script failed; mend that and build again. If the app does without it, add %s under [app]",
		w.release, w.from.chain(w.edge.name), configLine("exclude", "node_modules/"+w.edge.name))
}

// place puts a fetched package where its manager would have.
func (s *selection) place(ctx context.Context, w pendingFetch, source string) error {
	manifest, err := npm.ReadManifest(source)
	if err != nil {
		return fmt.Errorf("%s: %w", w.release, err)
	}
	e := w.edge
	if s.portable && !allowsAll(manifest.Platforms) {
		s.ruleOutPortable("%s is only for some platforms", w.from.chain(e.name))
	}
	if e.kind == optional && !manifest.Platforms.Allow(s.platform) {
		return nil
	}
	if e.kind == optional && !manifest.Platforms.Limited() && !w.from.fetched() {
		// Managers pass over an optional package that is for another Node. Any other has failed to install.
		if s.mustHoldOptional(w.from, e) && !npm.RulesOut(manifest.Node, s.nodeVersion()) {
			return leftOutError(w)
		}
		return nil
	}
	var dir string
	e.at, dir = s.spotFor(w)
	e.to = s.occupant(dir)
	if e.to == nil {
		p := &pkg{
			Manifest: manifest, dir: dir, source: source, importedAs: e.name,
			lock: w.from.lock, locked: e.locked, integrity: w.release.Integrity,
		}
		p.extend()
		if p.items, err = s.listInstalled(ctx, p, p.dir, p.source); err != nil {
			return err
		}
		p.edges = s.declared(p)
		e.to, s.placed[dir] = p, p
	}
	return s.follow(w.from, e)
}

func (s *selection) occupant(dir string) *pkg { return cmp.Or(s.placed[dir], s.packages[dir]) }

// spotFor returns the node_modules entry for a pendingFetch, and the package's real folder.
func (s *selection) spotFor(w pendingFetch) (at, dir string) {
	from, name := w.from, w.edge.name
	free := func(dir string) bool {
		if p := s.occupant(dir); p != nil {
			return p.Name == w.release.Name && p.Version == w.release.Version
		}
		return !files.Exists(dir, "package.json")
	}
	root := filepath.Join(s.project.Root, "node_modules")
	nested := filepath.Join(from.dir, "node_modules", name)
	locked := w.edge.locked
	lockSaysWhere := locked != nil && locked.Location != "" && from.lock == s.order[0].lock // Only npm's does.
	if lockSaysWhere {
		at = filepath.Join(s.project.Root, locked.Location)
		isEntryForName := files.Within(s.base, at) && strings.HasSuffix(at, modulesPart+filepath.FromSlash(name))
		if isEntryForName && free(at) {
			return at, at
		}
	}
	store := filepath.Join(root, pnpmStore)
	isFromStore := files.Within(store, from.dir)
	isLinkedToStore := !isInstalled(from.dir) && files.Exists(store, "node_modules")
	if isFromStore || isLinkedToStore {
		dir = filepath.Join(store, strings.ReplaceAll(w.release.String(), "/", "+"), "node_modules", w.release.Name)
		if isFromStore {
			return filepath.Join(modulesOf(from.dir), name), dir
		}
		return nested, dir
	}
	// Hoisting: as high as nothing else has the name, which for a dependency is beside it.
	at = nested
	for modules := range s.searchPath(from.dir) {
		spot := filepath.Join(modules, name)
		if !free(spot) || !files.Within(s.base, spot) {
			break
		}
		at = spot
		isBeside := isInstalled(from.dir) && modules == modulesOf(from.dir)
		if isBeside {
			break
		}
	}
	return at, at
}
