package closure

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"nodewheel/internal/files"
)

// A pathSet holds files, and the folders above them.
type pathSet map[string]bool

func (s pathSet) add(items []item) {
	for _, it := range items {
		for file := it.path; !s[file]; file = filepath.Dir(file) {
			s[file] = true
		}
	}
}

// present returns what has been found so far. With own, it leaves out the files of installed packages.
func (t *Tree) present(own bool) pathSet {
	s := pathSet{}
	s.add(t.extras)
	for _, p := range t.order {
		if p.own || !own {
			s.add(p.items)
		}
	}
	return s
}

// followLinks makes sure that each link ends in the payload. What a link of the user's leads to in the project ships
// too. What lies outside ships as a copy in the link's place, if `include` asks for it.
func (t *Tree) followLinks(ctx context.Context) error {
	present := sync.OnceValue(func() pathSet { return t.present(false) }) // Most apps have no links.
	copied := map[string]bool{}
	for _, p := range append(slices.Clone(t.order), nil) { // nil stands for the extras.
		items, owner := &t.extras, t.order[0]
		if p != nil {
			items, owner = &p.items, p
		}
		for i := 0; i < len(*items); i++ {
			it := (*items)[i]
			if !it.link {
				continue
			}
			at, near := it.target, t.isInProject(it.target)
			loops := copied[at] && files.Within(at, it.source)
			switch {
			case near && (present()[at] || !owner.own):
				continue
			case !near && (!t.rules.includes(it.path) || loops):
				name := relative(t.rules.appDir, it.path)
				t.ask(fmt.Sprintf("%s is a link to %s, outside the project, so only a copy can ship", name, at), name)
				continue
			case !near:
				at, copied[it.target] = it.path, true
				*items = slices.Delete(*items, i, i+1)
				i--
			}
			more, err := t.listTarget(ctx, owner, at, it.target)
			if err != nil {
				return err
			}
			if near && len(more) == 1 {
				if more, err = t.unlessNPMOmits(it, more[0]); err != nil {
					return err
				}
			}
			present()[at] = true
			present().add(more)
			*items = append(*items, more...)
		}
	}
	return nil
}

// unlessNPMOmits keeps a link from bringing back a file that .npmignore leaves out. In a folder, listOwn sees to that.
func (t *Tree) unlessNPMOmits(link, target item) ([]item, error) {
	omitted, err := t.npmOmits(target)
	if !omitted {
		return []item{target}, err
	}
	name := relative(t.rules.appDir, target.path)
	t.notef("the link %s does not ship, since .npmignore leaves out %s; to ship both, add %s under [app]",
		relative(t.rules.appDir, link.path), name, configLine("include", name))
	return nil, err
}

func (t *Tree) isInProject(file string) bool {
	holdsIt := func(p *pkg) bool { return files.Within(p.dir, file) }
	return files.Within(t.project.Root, file) || slices.ContainsFunc(t.order, holdsIt)
}

// leftOut reports whether a rule keeps out the file, or a folder above it that does not also hold the app.
func (t *Tree) leftOut(p *pkg, file string) bool {
	for file := range upTo("", file) {
		if files.Within(file, t.project.AppDir) {
			break
		}
		if t.rules.excludes(p, file) || t.rules.omit[file] || files.MatchAny(neverShipped, filepath.Base(file)) {
			return true
		}
	}
	return false
}

// listTarget lists the file or folder at source, which ships as at because a link or an import leads to it.
func (t *Tree) listTarget(ctx context.Context, p *pkg, at, source string) ([]item, error) {
	info, err := os.Stat(source)
	if err != nil || t.leftOut(p, at) {
		return nil, err
	}
	if info.IsDir() {
		items, found, err := t.listOwn(ctx, p, at, source)
		t.merge(found)
		return items, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil
	}
	it, c := item{path: at, source: source}, &chooser{Tree: t, pkg: p}
	if err := t.inspect(p, &it); err != nil {
		return nil, err
	}
	secret, err := c.withholds(it, true)
	t.merge(c.findings)
	if secret || it.ours {
		return nil, err
	}
	return []item{it}, err
}
