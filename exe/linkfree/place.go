package linkfree

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// A placer gives every unit a home. It serves units from the top down, and never fills a slot that would
// hide another from a unit that needs it, so an import that resolves rightly goes on doing so.
type placer struct {
	*tree
	children map[*unit][]*unit
	wants    map[string][]want // by name in lower case, since Windows ignores case
	filled   map[string]*unit  // the new slots, by path in lower case
	homes    map[string]bool
	mirrors  map[string]*unit
	queue    []*unit // settled, and yet to be served
	owners   []*unit // settled, and their own slots yet to be filled
}

// A want is one unit's need of another.
type want struct{ by, of *unit }

// placeUnits sets each unit's home. It returns the slots that must be mirrors, and of what.
func placeUnits(t *tree) map[string]*unit {
	p := &placer{
		tree: t, children: map[*unit][]*unit{}, wants: map[string][]want{},
		filled: map[string]*unit{}, homes: map[string]bool{}, mirrors: map[string]*unit{},
	}
	units := slices.SortedFunc(maps.Values(t.units), func(a, b *unit) int { return cmp.Compare(a.dir, b.dir) })
	for _, u := range units {
		p.children[u.parent] = append(p.children[u.parent], u)
		if isStoreFolder(u.dir) {
			continue // Nothing will be left in it.
		}
		for name, needed := range u.needs {
			key := strings.ToLower(name)
			p.wants[key] = append(p.wants[key], want{by: u, of: needed})
		}
	}
	p.settle(t.units["."], ".")
	p.owners = slices.Insert(p.owners, 0, t.app) // The app gets the packages themselves, and others their mirrors.
	p.serveQueue()
	// What no one is known to import may still be imported by a computed name, as far as npm would allow.
	for _, slot := range slices.Sorted(maps.Keys(t.slots)) {
		u, name := t.slots[slot], slotName(slot)
		if u.needsHome() && p.visibleSlot(".", name) == "" {
			p.fill(".", name, u)
			p.serveQueue()
		}
	}
	for _, u := range units {
		if u.home == "" {
			p.settle(u, u.inParent())
			p.serveQueue()
		}
	}
	// A loader that lies in the app's folder sees the app's own slots.
	liesOutside := func(u *unit) bool {
		return !within(t.app.dir, u.home) && !within(u.home, t.app.dir) && !isStoreFolder(u.dir)
	}
	for _, slot := range slices.Sorted(maps.Keys(t.forPlugins)) {
		if p.visibleSlot(".", slotName(slot)) == "" && slices.ContainsFunc(units, liesOutside) {
			p.fill(".", slotName(slot), t.slots[slot])
		}
	}
	return p.mirrors
}

// needsHome reports a unit that may move, and has not been placed yet.
func (u *unit) needsHome() bool { return u.home == "" && u.movable }

// inParent is the unit's new path if it keeps its place in its parent.
func (u *unit) inParent() string {
	return path.Join(u.parent.home, strings.TrimPrefix(u.dir, u.parent.dir+"/"))
}

// settle gives a home to a unit, and to those that keep their place in it.
func (p *placer) settle(u *unit, home string) {
	u.home, p.homes[home] = home, true
	if isSlot(home) {
		p.filled[strings.ToLower(home)] = u
	}
	if !isStoreFolder(u.dir) {
		p.queue = append(p.queue, u)
	}
	if u.namesModules {
		p.owners = append(p.owners, u)
	}
	for _, child := range p.children[u] {
		if !child.movable {
			p.settle(child, child.inParent())
		}
	}
}

func (p *placer) serveQueue() {
	for ; len(p.queue) > 0; p.queue = p.queue[1:] {
		u := p.queue[0]
		for _, name := range slices.Sorted(maps.Keys(u.needs)) {
			p.fillOwnSlots()
			needed, seen := u.needs[name], p.filled[p.visibleSlot(u.home, name)]
			if seen != needed {
				p.fill(p.bestFolder(u, name), name, needed)
			}
		}
	}
}

// fillOwnSlots keeps each package at the path that it has in the user's folders. It comes before anything below such
// a folder is served, so it hides nothing.
func (p *placer) fillOwnSlots() {
	for ; len(p.owners) > 0; p.owners = p.owners[1:] {
		u := p.owners[0]
		for _, name := range slices.Sorted(maps.Keys(u.own)) {
			if p.filled[strings.ToLower(path.Join(u.home, modules, name))] == nil {
				p.fill(u.home, name, u.own[name])
			}
		}
	}
}

// fill puts a unit in a slot of dir: the unit itself if it has no home yet, and else a mirror.
func (p *placer) fill(dir, name string, u *unit) {
	slot := path.Join(dir, modules, name)
	if u.needsHome() {
		p.settle(u, slot)
	} else {
		p.filled[strings.ToLower(slot)], p.mirrors[slot] = u, u
	}
}

// visibleSlot returns the key in filled of the slot that Node finds from dir, or "".
func (p *placer) visibleSlot(dir, name string) string {
	for ; ; dir = path.Dir(dir) {
		slot := strings.ToLower(path.Join(dir, modules, name))
		if p.filled[slot] != nil {
			return slot
		}
		if dir == "." {
			return ""
		}
	}
}

// bestFolder chooses the folder, at or above u, in whose slot the package that u needs will serve the most.
func (p *placer) bestFolder(u *unit, name string) string {
	needed, wants := u.needs[name], p.wants[strings.ToLower(name)]
	visible := p.visibleSlot(u.home, name)
	if visible == "" && mostWanted(wants) == needed {
		if within(p.app.dir, u.home) {
			return p.app.dir // From any higher, it could reach the app's dependencies only through mirrors.
		}
		return "."
	}
	best, mostServed := u.home, 0
	for dir := u.home; dir != "." && p.visibleSlot(path.Dir(dir), name) == visible; dir = path.Dir(dir) {
		if !p.homes[dir] {
			continue
		}
		served := 0
		for _, w := range wants {
			if w.by.home == "" || !within(dir, w.by.home) {
				continue
			}
			if w.of == needed {
				served++
			} else if dir != u.home {
				return best // The slot would hide that one's version.
			}
		}
		if served > mostServed {
			best, mostServed = dir, served
		}
	}
	return best
}

// mostWanted picks the version that gets the top slot, where it needs no mirrors however many import it.
func mostWanted(wants []want) (most *unit) {
	counts := map[*unit]int{}
	for _, w := range wants {
		counts[w.of]++
		if counts[w.of] > counts[most] {
			most = w.of
		}
	}
	return most
}
