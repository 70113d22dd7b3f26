package closure

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
)

// A pkg is one package folder.
type pkg struct {
	*npm.Manifest
	dir        string // where it is, or would be, installed
	source     string // where its bytes are: dir, unless it was fetched
	importedAs string // the name that it was first imported by
	spec       string // and the range or source that was asked for
	own        bool   // a folder of the user's, or a manager's copy of one
	inBundle   bool   // it came inside another package's tarball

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
	unpinned   bool   // any version in the lock file will do
	conflict   string // how it disagrees with the lock file
}

// declared lists a package's production dependencies, by name.
func (t *Tree) declared(p *pkg) (list []edge) {
	edges := p.dependencies()
	for _, name := range slices.Sorted(maps.Keys(edges)) {
		e := edges[name]
		if !npm.ValidName(name) || t.rules.excludesPackage(name) {
			continue
		}
		if p.lock != nil {
			_, isPeer := p.PeerDependencies[name]
			e.unpinned = !p.lock.Pins(name, isPeer)
			if !e.unpinned || e.kind != peer {
				e.locked = p.lock.Dependency(p.locked, name, e.spec)
			}
		}
		bundled := p.inBundle || !p.own && slices.Contains(p.Bundled, name)
		if !bundled && p.doesWithout(e) {
			e.kind = weak
		}
		list = append(list, e)
	}
	return list
}

// dependencies joins what a package declares with what its manager's settings add. A later kind outranks an earlier.
func (p *pkg) dependencies() map[string]edge {
	edges := map[string]edge{}
	add := func(specs map[string]string, kind edgeKind) {
		for name, spec := range specs {
			edges[name] = edge{name: name, spec: spec, kind: kind}
		}
	}
	unranged := slices.AppendSeq(slices.Collect(maps.Keys(p.locked.Needs())), maps.Keys(p.OptionalPeers))
	for _, name := range append(unranged, p.Bundled...) {
		edges[name] = edge{name: name, kind: peer}
	}
	if p.lock != nil {
		add(p.lock.Extensions[p.Name], peer)
	}
	add(p.PeerDependencies, peer)
	add(p.Dependencies, required)
	add(p.OptionalDependencies, optional)
	for name, spec := range p.Dependencies {
		if p.locked != nil && slices.Contains(p.locked.MayLack, name) && edges[name].kind == required {
			edges[name] = edge{name: name, spec: spec, kind: optional}
		}
	}
	return edges
}

// doesWithout reports whether a production install would not give the package this dependency for its own sake.
func (p *pkg) doesWithout(e edge) bool {
	switch {
	case e.kind == peer && e.locked != nil:
		return e.locked.Dev
	case e.kind == peer:
		return p.OptionalPeers[e.name]
	case e.kind == required && e.locked == nil && p.locked.Needs() != nil:
		// pnpm's lock file lists all that it installs, so an override or a hook has removed this. But the user may
		// also have added it to a package.json since.
		return !p.own || p.lock.Covers(p.locked, p.Name, e.name, e.spec)
	}
	return false
}

// extend gives the package the dependencies that npm's package extensions leave it with.
func (p *pkg) extend() {
	if p.locked != nil && p.locked.Extended != nil {
		with := p.locked.Extended
		p.Dependencies, p.OptionalDependencies = with.Dependencies, with.OptionalDependencies
		p.PeerDependencies, p.OptionalPeers = with.PeerDependencies, with.OptionalPeers
	}
}
