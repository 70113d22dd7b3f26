// Package linkfree lays an app's files out without links, which an ordinary Windows account cannot make, and a
// wheel cannot hold.
//
// Node finds a package by looking for a slot, a path that ends in node_modules/NAME, in each folder above
// the importing file. pnpm and workspaces fill slots with links. Copies would not do in their place: a
// copy sees other slots than the original did, and two copies are loaded twice. So instead:
//
//   - Each linked package moves to one slot, its home: the one that it has in a folder of the user's, the app's
//     first, or else as high up as npm would put it.
//   - Its other paths in the user's folders get a mirror, and so does an importer that cannot see that home.
//     A mirror is a copy in which each script is a forwarder: a few lines that load the script at home.
//   - A workspace package that depends on where it lies stays there, and its slots are mirrors.
//   - A link in .bin becomes a shim, and for Windows the three that npm writes there. Any other link becomes a copy.
//
// A tree that npm installed has links only in .bin, so nothing in it moves.
package linkfree

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/closure"
)

// Options say where a layout will run.
type Options struct {
	Node    string // the path of node.exe, relative to the closure's top folder; "" if a variable names it
	Windows bool
}

// A Layout is a closure that has no links.
type Layout struct {
	closure.Closure

	*tree
	options    Options
	files      map[string]closure.File // by new path
	forwarders map[string]string       // the new path of each one's script
}

// Of lays out a closure.
func Of(c *closure.Closure, options Options) (*Layout, error) {
	t, err := readTree(c)
	if err != nil {
		return nil, err
	}
	l := &Layout{
		Closure: *c, tree: t, options: options,
		files: map[string]closure.File{}, forwarders: map[string]string{},
	}
	mirrors := placeUnits(t)
	for _, f := range c.Files {
		if f.Link == "" {
			l.copy(f, l.moved(f.Path))
		}
	}
	if err := l.addMirrors(mirrors); err != nil {
		return nil, err
	}
	if err := l.replaceLinks(); err != nil {
		return nil, err
	}
	if err := l.writeForwarders(); err != nil {
		return nil, err
	}
	l.Files = nil
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		l.Files = append(l.Files, l.files[name])
	}
	l.Packages = l.movedPackages()
	return l, nil
}

// Find returns the new path of what the closure had at name, which may lead through links.
func (l *Layout) Find(name string) string { return l.moved(l.resolve(name)) }

func (l *Layout) copy(f closure.File, to string) {
	f.Path = to
	l.files[to] = f
}

func (l *Layout) write(name, text string) {
	l.files[name] = closure.File{Path: name, Text: text, Size: int64(len(text))}
}

// replaceLinks stands in for the links that fill no slot.
func (l *Layout) replaceLinks() error {
	for _, f := range l.old {
		if f.Link == "" || isSlot(f.Path) {
			continue
		}
		if isCommand(f.Path) {
			if err := l.writeShims(l.moved(f.Path), l.resolve(f.Path)); err != nil {
				return err
			}
		} else if err := l.mirror(f.Path, l.moved(f.Path), l.importedThrough[f.Path], 0); err != nil {
			return err
		}
	}
	return nil
}

// maxFiles bounds the copies of links to folders, which multiply when such folders hold links too.
const maxFiles = 1_000_000

// mirror copies a file or folder of the old tree to a new path. Its scripts become forwarders only if Node
// imports them: a browser that is served them needs the text itself.
func (l *Layout) mirror(from, to string, forward bool, depth int) error {
	original := l.resolve(from)
	if depth > maxLinks || len(l.files) > maxFiles {
		return fmt.Errorf("the link %s leads round in a circle, which cannot be copied; "+
			"remove it, or add it to `exclude` under [app]", from)
	}
	for _, f := range l.below(original) {
		rest := strings.TrimPrefix(f.Path+"/", original+"/")
		at := path.Join(to, rest)
		switch {
		case slices.Contains(strings.Split(rest, "/"), modules): // Forwarders import no packages.
		case f.Link != "":
			if err := l.mirror(f.Path, at, forward, depth+1); err != nil {
				return err
			}
		case forward && canRun(f):
			l.forwarders[at] = l.moved(f.Path)
		default:
			l.copy(f, at)
		}
	}
	return nil
}

// addMirrors fills slots with mirrors, and the folders that workspace packages have left.
func (l *Layout) addMirrors(mirrors map[string]*unit) error {
	for _, slot := range slices.Sorted(maps.Keys(l.readByPath)) {
		u, at := l.slots[slot], path.Join(l.moved(slotOwner(slot)), modules, slotName(slot))
		// A script that reads the package's files there would get forwarders in place of their text.
		getsForwarders := mirrors[at] != nil && u.forwards() && slices.ContainsFunc(l.below(u.dir), canRun)
		if getsForwarders {
			return fmt.Errorf("%s reads %s by its path, but Windows gets no links, and that package must lie at %s "+
				"for those that import it; have only one of your packages depend on it, "+
				"or leave Windows out of the targets", l.readByPath[slot], slot, u.home)
		}
	}
	for _, u := range l.units {
		if u.home != u.dir && u.movable && !isInstalled(u.dir) {
			mirrors[u.dir] = u
		}
	}
	for _, at := range slices.Sorted(maps.Keys(mirrors)) {
		if err := l.mirror(mirrors[at].dir, at, mirrors[at].forwards(), 0); err != nil {
			return err
		}
	}
	return nil
}

// forwards is false for a package that is only searched for files, such as a site. Its mirrors keep its text.
func (u *unit) forwards() bool { return u.imported || !u.located }

func (l *Layout) movedPackages() []closure.Package {
	packages := slices.Clone(l.Packages)
	for i, p := range packages {
		packages[i].Path, packages[i].Dependencies = l.moved(p.Path), nil
		for _, dependency := range p.Dependencies {
			packages[i].Dependencies = append(packages[i].Dependencies, l.moved(dependency))
		}
		slices.Sort(packages[i].Dependencies)
	}
	slices.SortFunc(packages, func(a, b closure.Package) int { return strings.Compare(a.Path, b.Path) })
	return packages
}
