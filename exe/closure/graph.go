package closure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
	"nodewheel/internal/files"
)

// A pkg is one package folder.
type pkg struct {
	*npm.Manifest
	dir      string // where it is, or would be, installed
	source   string // where its bytes are: dir, unless it was fetched
	alias    string // the name that it was first imported by
	own      bool   // a folder of the user's, or a manager's copy of one
	inBundle bool   // it came inside another package's tarball

	lock      *lockfile.Lock // nil when no lock file covers it
	locked    *lockfile.Entry
	integrity string

	edges []edge
	items []item
}

func (p *pkg) String() string {
	return strings.TrimSuffix(cmp.Or(p.Name, filepath.Base(p.dir))+"@"+p.Version, "@")
}

func (p *pkg) fetched() bool { return p.source != p.dir }

type edgeKind int

const (
	required edgeKind = iota
	optional
	peer // a production install provides it
	weak // linked only if something else brings the package in
)

// An edge is one package's dependency on another.
type edge struct {
	name, spec string
	kind       edgeKind
	at         string // the node_modules entry where Node finds it
	to         *pkg   // nil when it is not installed
	locked     *lockfile.Entry
	conflict   string // how it disagrees with the lock file
}

// resolve finds and lists every installed package that the app reaches, for whatever platform.
func (t *Tree) resolve(ctx context.Context) error {
	if err := t.useLock(t.order[0], t.project); err != nil {
		return err
	}
	// The user's code can import more packages than it declares, which takes another round.
	for done := 0; done < len(t.order); {
		if err := t.followDeclared(ctx, done); err != nil {
			return err
		}
		round := t.order[done:]
		done = len(t.order)
		if err := t.scan(ctx, round); err != nil {
			return err
		}
		for _, p := range round {
			for _, im := range t.readImports(p) {
				if err := t.addUndeclared(p, im.by, im.name); err != nil {
					return err
				}
			}
		}
	}
	for _, p := range t.order {
		for j := range p.edges {
			if e := &p.edges[j]; e.kind == weak && e.at != "" {
				dir, _ := t.realPath(e.at)
				e.to = t.packages[dir]
			}
		}
	}
	return context.Cause(ctx)
}

// followDeclared adds all that the packages from first on declare.
func (t *Tree) followDeclared(ctx context.Context, first int) error {
	for i := first; i < len(t.order) && ctx.Err() == nil; i++ {
		from := t.order[i]
		from.edges = t.declared(from)
		for j := range from.edges {
			e := &from.edges[j]
			at, dir, err := t.find(from.dir, e.name)
			if e.at = at; dir != "" && e.kind != weak {
				err = t.attach(from, e, dir)
			}
			if err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

func (t *Tree) useLock(p *pkg, project *npm.Project) (err error) {
	if p.lock, p.locked = nil, nil; project.LockFile == "" {
		return nil
	}
	if t.locks[project.LockFile] == nil {
		if t.locks[project.LockFile], err = lockfile.Read(project); err != nil {
			return err
		}
	}
	p.lock = t.locks[project.LockFile]
	p.locked = p.lock.Folder(relative(project.Root, p.dir))
	return nil
}

// declared lists a package's production dependencies, by name.
func (t *Tree) declared(p *pkg) []edge {
	edges := map[string]edge{}
	add := func(specs map[string]string, kind edgeKind) {
		for name, spec := range specs {
			edges[name] = edge{name: name, spec: spec, kind: kind}
		}
	}
	needs := p.locked.Needs()
	for name := range needs {
		edges[name] = edge{name: name, kind: peer}
	}
	for _, name := range slices.Concat(p.Bundled, slices.Collect(maps.Keys(p.OptionalPeers))) {
		edges[name] = edge{name: name, kind: peer}
	}
	if p.lock != nil {
		add(p.lock.Extensions[p.Name], peer)
	}
	add(p.PeerDependencies, peer)
	add(p.Dependencies, required)
	add(p.OptionalDependencies, optional)

	var list []edge
	for _, name := range slices.Sorted(maps.Keys(edges)) {
		e := edges[name]
		if !npm.ValidName(name) || t.rules.excludesPackage(name) {
			continue
		}
		if p.lock != nil {
			e.locked = p.lock.Dependency(p.locked, name, e.spec)
		}
		bundled := p.inBundle || !p.own && slices.Contains(p.Bundled, name)
		// pnpm's lock file lists all that it installs, so an override or a hook has removed what it lacks.
		unlisted := e.kind == required && needs != nil && e.locked == nil
		switch {
		case bundled:
		case e.kind == peer && e.locked != nil && e.locked.Dev,
			e.kind == peer && e.locked == nil && p.OptionalPeers[name],
			unlisted && (!p.own || p.lock.Covers(p.locked, name, e.spec)):
			e.kind = weak
		}
		list = append(list, e)
	}
	return list
}

// searchPath yields the node_modules folders that Node tries from dir, as far as the project's root.
func (t *Tree) searchPath(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := range upTo(t.project.Root, dir) {
			if filepath.Base(dir) != "node_modules" && !yield(filepath.Join(dir, "node_modules")) {
				return
			}
		}
	}
}

// find returns the node_modules entry where code in a folder finds a package, and its real folder, or "".
func (t *Tree) find(folder, name string) (at, dir string, err error) {
	for modules := range t.searchPath(folder) {
		at := filepath.Join(modules, name)
		if t.packages[at] != nil {
			return at, at, nil
		}
		if !files.Exists(at) {
			continue
		}
		resolved, err := t.realPath(at)
		if err != nil {
			return "", "", err
		}
		// Managers leave empty folders behind. A linked folder of the user's needs no package.json.
		if files.Exists(resolved, "package.json") || !isInstalled(resolved) {
			return at, resolved, nil
		}
	}
	return "", "", nil
}

// attach leads an edge to the package in dir, which joins the tree.
func (t *Tree) attach(from *pkg, e *edge, dir string) error {
	if e.to = t.packages[dir]; e.to == nil {
		var err error
		if e.to, err = t.open(from, e, dir); err != nil {
			return err
		}
		t.packages[dir], t.order = e.to, append(t.order, e.to)
	}
	e.conflict = conflict(from, e)
	return nil
}

func (t *Tree) open(from *pkg, e *edge, dir string) (*pkg, error) {
	manifest, err := npm.ReadManifest(dir)
	bare := errors.Is(err, fs.ErrNotExist)
	if bare {
		manifest = &npm.Manifest{Name: e.name}
	} else if err != nil {
		return nil, err
	}
	p := &pkg{Manifest: manifest, dir: dir, source: dir, alias: e.name, lock: from.lock, locked: e.locked}
	// A project that itself lies below a node_modules folder can have folders of the user's beside it.
	besideProject := !files.Within(t.project.Root, dir) && isInstalled(t.project.Root) && lockfile.IsFolder(e.spec)
	if isInstalled(dir) && !besideProject {
		bundled := len(from.Bundled) > 0 && files.Within(from.dir, dir) && e.locked == nil
		p.inBundle = !from.own && (from.inBundle || bundled)
		if p.locked == nil && p.lock != nil {
			p.locked = p.lock.Find(p.Name, p.Version)
		}
		lockedAsFolder := p.locked != nil && p.locked.Local
		p.own = lockedAsFolder || from.own && lockfile.IsFolder(e.spec)
		if p.locked != nil {
			p.integrity = p.locked.Integrity
		}
		return p, nil
	}
	p.own = true
	if files.Within(t.project.Root, dir) && !strings.HasPrefix(e.spec, "link:") || bare {
		return p, t.useLock(p, t.project)
	}
	// The app's manager did not install this folder's dependencies.
	project, err := npm.FindProject(dir)
	if err != nil {
		return nil, err
	}
	return p, t.useLock(p, project)
}

// conflict says how an installed dependency disagrees with the lock file, if it does.
func conflict(from *pkg, e *edge) string {
	to, locked := e.to, e.locked
	if from.lock == nil || to.inBundle {
		return ""
	}
	if locked == nil {
		if locked = from.lock.Find(to.Name, to.Version); locked == nil && !to.own {
			return fmt.Sprintf("%s is installed, but is not in the lock file", to)
		}
	}
	edited := from.own && e.kind != peer && !from.lock.Covers(from.locked, e.name, e.spec)
	switch {
	case locked == nil || locked.Local:
	case to.own && e.locked != nil:
		return fmt.Sprintf("%s is linked to %s, but the lock file says version %s", e.name, to.dir, locked.Version)
	case locked.Version != "" && plainVersion(locked.Version) != plainVersion(to.Version):
		return fmt.Sprintf("%s is installed, but the lock file says %s", to, locked.Version)
	case locked.Stale:
		return fmt.Sprintf("%s was installed from another tarball, commit or patch than the lock file's", to)
	case edited && (outOfRange(to.Version, e.spec) || from.locked.HadOtherSource(e.name, e.spec)):
		return fmt.Sprintf("%s is installed and locked, but package.json now asks for %s", to, e.spec)
	}
	return ""
}

func plainVersion(version string) string {
	version, _, _ = strings.Cut(strings.TrimLeft(version, "=v "), "+")
	return version
}

// outOfRange is false for what is not a range, such as a tag or a URL.
func outOfRange(version, spec string) bool {
	if alias, ok := strings.CutPrefix(spec, "npm:"); ok {
		_, spec = npm.SplitSpec(alias)
	}
	versions, err := semver.NewConstraint(spec)
	v, versionErr := semver.NewVersion(version)
	return err == nil && versionErr == nil && !versions.Check(v)
}

// findHoisted notes the links through which packages import what they did not declare.
func (t *Tree) findHoisted() {
	root := filepath.Join(t.project.Root, "node_modules")
	for _, modules := range []string{root, filepath.Join(root, pnpmStore, "node_modules")} {
		folders := os.DirFS(modules)
		plain, _ := fs.Glob(folders, "[^.@]*")
		scoped, _ := fs.Glob(folders, "@*/*")
		for _, name := range append(plain, scoped...) {
			if at := filepath.Join(modules, name); t.packages[at] == nil {
				if dir, _ := t.realPath(at); t.packages[dir] != nil {
					t.hoisted = append(t.hoisted, edge{name: name, kind: weak, at: at, to: t.packages[dir]})
				}
			}
		}
	}
}
