package closure

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"nodewheel/internal/files"

	"github.com/bmatcuk/doublestar/v4"
)

// addGenerated adds what scripts wrote beside the packages, such as node_modules/.prisma.
func (t *Tree) addGenerated(ctx context.Context) error {
	seen := map[string]bool{}
	for _, p := range t.order {
		for modules := range t.searchPath(p.dir) {
			if seen[modules] {
				break
			}
			seen[modules] = true
			entries, _ := os.ReadDir(modules) // Most packages have none.
			for _, entry := range entries {
				dir := filepath.Join(modules, entry.Name())
				generated := entry.Name()[0] == '.' && entry.IsDir() && !matchAny(toolState, entry.Name())
				if !generated || t.rules.omit[dir] || t.rules.excludes(nil, dir) {
					continue
				}
				items, err := t.listInstalled(ctx, nil, dir, dir)
				if err != nil {
					return err
				}
				t.extras = append(t.extras, items...)
			}
		}
	}
	return nil
}

// addIncluded adds what `include` matches, wherever it is.
func (t *Tree) addIncluded(ctx context.Context) error {
	c := &chooser{Tree: t}
	for _, pattern := range t.rules.include {
		matches, err := t.glob(pattern)
		if err != nil {
			return err
		}
		if len(matches) == 0 {
			t.notes = append(t.notes, fmt.Sprintf("app.include: %q matches nothing", pattern))
		}
		for _, it := range matches {
			items := []item{it}
			if it.dir {
				items, err = t.walk(ctx, nil, it.path, it.source, func(it item) (bool, error) { return t.mayInclude(pattern, it), nil })
			} else {
				err = t.inspect(nil, &items[0])
			}
			if err != nil {
				return err
			}
			for _, it := range items {
				if secret, err := c.withholds(it); err != nil {
					return err
				} else if !secret && !it.ours && !it.dangles() {
					t.extras = append(t.extras, it)
				}
			}
		}
	}
	t.notes = append(t.notes, c.notes...)
	return nil
}

// glob returns the topmost files and folders that an include pattern matches.
func (t *Tree) glob(pattern string) (matches []item, err error) {
	base, rest := doublestar.SplitPattern(pattern)
	if rest == "**" && base != "." {
		base, rest = filepath.Dir(base), globSyntax.Replace(filepath.Base(base))
	}
	root, err := t.realPath(filepath.Join(t.rules.appDir, base))
	if err != nil {
		return nil, nil //nolint:nilerr // A folder that is not there holds no match.
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		file := filepath.Join(root, name)
		it, packable := newItem(file, entry)
		allowed := packable && !t.rules.excludes(nil, file) && t.mayInclude(pattern, it)
		matched := allowed && doublestar.MatchUnvalidated(rest, name)
		if matched {
			matches = append(matches, it)
		}
		mayHoldMatch := allowed && !matched && isDeep(rest)
		if it.dir && !mayHoldMatch {
			return fs.SkipDir
		}
		return nil
	})
	return matches, err
}

// mayInclude keeps a broad pattern such as "**/*.json" out of dependencies, .git and our outputs.
func (t *Tree) mayInclude(pattern string, it item) bool {
	name := filepath.Base(it.path)
	if name == "node_modules" {
		return strings.Contains(pattern, name)
	}
	return !t.isNoPartOfApp(it)
}

// A pathSet holds files, and the folders above them.
type pathSet map[string]bool

func (s pathSet) add(items []item) {
	for _, it := range items {
		for file := it.path; !s[file]; file = filepath.Dir(file) {
			s[file] = true
		}
	}
}

// present returns what has been found so far, outside installed packages if own is set.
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

// followLinks makes sure that each link ends in the payload. What a link of the
// user's leads to in the project ships too. What lies outside ships as a copy, if asked for.
func (t *Tree) followLinks(ctx context.Context) error {
	present, copied := sync.OnceValue(func() pathSet { return t.present(false) }), map[string]bool{}
	for _, p := range append(slices.Clone(t.order), nil) {
		items, owner := &t.extras, t.order[0]
		if p != nil {
			items, owner = &p.items, p
		}
		for i := 0; i < len(*items); i++ {
			it := (*items)[i]
			if !it.link {
				continue
			}
			near := files.Within(t.project.Root, it.target) || slices.ContainsFunc(t.order, func(p *pkg) bool { return files.Within(p.dir, it.target) })
			at, name := it.target, t.rules.name(p, it.path)
			loops := copied[at] && files.Within(at, it.source)
			switch {
			case near && (present()[at] || !owner.own):
				continue
			case !near && (!t.rules.includes(it.path) || loops):
				return fmt.Errorf("%s is a link to %s, outside the project. Decide under [app] in nodewheel.toml:\n  to ship a copy: %s\n  to leave out:   %s",
					name, at, configLine("include", relative(t.rules.appDir, it.path)), configLine("exclude", name))
			case !near:
				at, copied[it.target] = it.path, true
				*items = slices.Delete(*items, i, i+1)
				i--
			}
			more, err := t.listTarget(ctx, owner, at, it.target)
			if err != nil {
				return err
			}
			present()[at] = true
			present().add(more)
			*items = append(*items, more...)
		}
	}
	return nil
}

// leftOut reports whether a rule keeps out the file, or a folder above it that does not also hold the app.
func (t *Tree) leftOut(p *pkg, file string) bool {
	for ; !files.Within(file, t.project.AppDir); file = filepath.Dir(file) {
		if t.rules.excludes(p, file) || t.rules.omit[file] || matchAny(neverShipped, filepath.Base(file)) {
			return true
		}
	}
	return false
}

// listTarget lists the file or folder at source, which ships as at.
func (t *Tree) listTarget(ctx context.Context, p *pkg, at, source string) ([]item, error) {
	info, err := os.Stat(source)
	if err != nil || t.leftOut(p, at) {
		return nil, err
	}
	if info.IsDir() {
		items, notes, err := t.listOwn(ctx, p, at, source)
		t.notes = append(t.notes, notes...)
		return items, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil
	}
	it, c := item{path: at, source: source}, &chooser{Tree: t, pkg: p}
	if err := t.inspect(p, &it); err != nil {
		return nil, err
	}
	secret, err := c.withholds(it)
	if t.notes = append(t.notes, c.notes...); secret || it.ours {
		return nil, err
	}
	return []item{it}, err
}
