package closure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/problems"
)

// A selection is the work of choosing one platform's closure. It never changes its Tree.
type selection struct {
	*Tree
	platform target.Platform
	members  map[*pkg]*member
	list     []*member       // in the order in which they were reached
	placed   map[string]*pkg // fetched packages, by folder
	pending  []pendingFetch
	result   Closure

	portable    bool   // the closure is for every platform, and platform is only this machine
	notPortable string // why it cannot be

	findings // this platform's; the Tree has those that all share
}

// A member is a package that ships.
type member struct {
	*pkg
	parent   *member
	uses     []edge // those of its edges that lead to members
	unusable []*pkg // platform packages that claim the platform, but whose binaries are for another
	needed   bool   // the app cannot do without it
	shipped  []item
}

// For returns what the app ships for a platform. It is safe to call concurrently.
func (t *Tree) For(ctx context.Context, p target.Platform) (*Closure, error) {
	app := t.order[0]
	if !app.Platforms.Allow(p) {
		return nil, fmt.Errorf("%s is only for %s, by its package.json; leave %s out of the targets",
			app, app.Platforms, p)
	}
	return t.newSelection(p).run(ctx)
}

func (t *Tree) newSelection(p target.Platform) *selection {
	return &selection{Tree: t, platform: p, members: map[*pkg]*member{}, placed: map[string]*pkg{}}
}

func (s *selection) run(ctx context.Context) (*Closure, error) {
	s.add(s.order[0], nil)
	// Each round follows all that is installed, and then fetches what it found absent in one go.
	for next := 0; next < len(s.list); {
		for ; next < len(s.list); next++ {
			for _, e := range s.list[next].edges {
				s.refuse(s.follow(s.list[next], e))
			}
		}
		s.fetchPending(ctx)
	}
	// What is wrong with the natives of a tree that lacks packages may be only a consequence.
	if len(s.problems) == 0 {
		s.markNeeded(s.list[0])
		for _, m := range s.list {
			s.refuse(s.fitNatives(ctx, m))
			s.refuse(s.checkPasswords(m))
		}
	}
	s.refuse(s.checkEngines())
	s.refuse(s.checkScripts())
	if err := problems.Join(slices.Concat(s.Tree.problems, s.problems)...); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return s.layOut()
}

func (s *selection) add(p *pkg, parent *member) {
	if s.members[p] == nil {
		s.members[p] = &member{pkg: p, parent: parent}
		s.list = append(s.list, s.members[p])
	}
}

// follow makes the package at the end of an edge a member, if the platform has it.
func (s *selection) follow(from *member, e edge) error {
	switch {
	case e.kind == weak, s.portable && s.staysOutOfPortable(from, e):
		return nil
	case e.to == nil:
		return s.followAbsent(from, e)
	case e.kind != required && !e.to.Platforms.Allow(s.platform):
		return nil
	case e.conflict != "":
		relock := strings.Contains(e.conflict, "package.json") || e.locked == nil && from.own
		return fmt.Errorf("node_modules disagrees with the lock file %s: %s (%s); run %s",
			s.project.LockFile, e.conflict, from.chain(e.name), s.installHint(relock))
	}
	if e.kind == optional && isPlatformPackage(e.to) && !s.isUsable(e.to) {
		from.unusable = append(from.unusable, e.to)
		for _, it := range e.to.items {
			if it.binary != nil {
				s.drop(it)
			}
		}
		return nil
	}
	from.uses = append(from.uses, e)
	s.add(e.to, from)
	return nil
}

// followAbsent deals with a dependency that is not installed: it is fetched, done without, or an error.
func (s *selection) followAbsent(from *member, e edge) error {
	cameInTarball := from.fetched() && slices.Contains(from.Bundled, e.name)
	if e.kind == required && cameInTarball {
		return nil
	}
	// A lock made for every platform holds the dependencies of packages that this machine skipped.
	if e.kind == optional || e.kind == required && from.fetched() {
		return s.queueFetch(from, e)
	}
	// Managers differ over installing peers, so only one that the lock file has is missed.
	dispensable := e.locked == nil || from.OptionalPeers[e.name] || e.spec == ""
	if e.kind == peer && (dispensable || from.fetched()) {
		return nil
	}
	return fmt.Errorf("the dependency %s is not installed: %s; run %s in %s, "+
		"or if the app never loads it, add %s under [app]",
		e.name, from.chain(e.name), s.installHint(e.locked == nil), s.project.Root,
		configLine("exclude", "node_modules/"+e.name))
}

// installHint is the command that mends an install, or with relock, a lock file that is out of date.
func (s *selection) installHint(relock bool) string {
	if relock {
		return "`" + s.project.Manager.Tool() + " install` (and commit the lock file)"
	}
	return "`" + s.project.InstallHint() + "`"
}

// markNeeded follows all but optional dependencies. A platform package is optional in name only.
func (s *selection) markNeeded(m *member) {
	if m.needed {
		return
	}
	m.needed = true
	for _, e := range m.uses {
		requiredPeer := e.kind == peer && !m.OptionalPeers[e.name]
		if e.kind == required || requiredPeer || isPlatformPackage(e.to) {
			s.markNeeded(s.members[e.to])
		}
	}
}

// chain spells the way from the app to the member, and on to any further names.
func (m *member) chain(further ...string) string {
	var names []string
	for ; m != nil; m = m.parent {
		names = append(names, m.String())
	}
	slices.Reverse(names)
	return strings.Join(append(names, further...), " > ")
}

func (s *selection) drop(it item) {
	s.result.Dropped++
	s.result.DroppedBytes += it.size
}
