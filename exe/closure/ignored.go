package closure

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
	"nodewheel/internal/files"
	"nodewheel/internal/git"
)

// An Ignored is a file of the app's that git ignores, so that a fresh checkout lacks it.
type Ignored struct {
	Path     string
	Included bool // `include` matches it
	// Missing marks a file or folder that is not there, though "files", "main", "bin" or app.entry names it.
	// It also marks generated code in node_modules, which a fresh install would wipe out.
	Missing bool
}

// IgnoredFiles lists, by path, the git-ignored files that the app and its other own packages would ship or import.
// It needs no install, and does not look at dependencies. What a build would only ask about is not listed.
func IgnoredFiles(ctx context.Context, app App) ([]Ignored, error) {
	t, err := newTree(app)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{t.resolveOwn, t.addIncluded, t.addAllImported, t.followLinks} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	standings, err := git.Standings(ctx, t.ownPaths())
	if err != nil {
		return nil, err
	}
	var all []Ignored
	for _, path := range standings[git.IsIgnored] {
		all = append(all, Ignored{Path: path, Included: t.rules.includes(path)})
	}
	for _, path := range t.missingPaths() {
		if git.WouldIgnore(ctx, path) {
			all = append(all, Ignored{Path: path, Included: t.rules.includes(path), Missing: true})
		}
	}
	for _, home := range slices.Compact([]string{t.project.Root, t.project.AppDir}) {
		for _, dir := range t.generatedIn(filepath.Join(home, "node_modules")) {
			all = append(all, Ignored{Path: dir, Missing: true})
		}
	}
	slices.SortFunc(all, func(a, b Ignored) int { return strings.Compare(a.Path, b.Path) })
	return all, nil
}

// resolveOwn is resolve without node_modules: it finds the user's packages as a manager would link them.
func (t *Tree) resolveOwn(ctx context.Context) error {
	members, err := t.project.Members()
	if err != nil {
		return err
	}
	for i := 0; i < len(t.order); i++ {
		p := t.order[i]
		p.edges = t.declared(p)
		for _, e := range p.edges {
			t.addFolder(e.name, folderOf(p.dir, e, members))
		}
		if err := t.scan(ctx, t.order[i:i+1]); err != nil {
			return err
		}
		for _, im := range t.readImports(p) {
			if !p.declares(im.name) && p.DevDependencies[im.name] == "" {
				t.addFolder(im.name, members[im.name])
			}
		}
	}
	return nil
}

// folderOf returns the folder of the user's that a dependency stands for, or "".
func folderOf(dir string, e edge, members map[string]string) string {
	protocol, rest, found := strings.Cut(e.spec, ":")
	if !found {
		rest = e.spec
	}
	switch alias, _ := npm.SplitSpec(rest); {
	case e.kind == weak:
		return ""
	case protocol == "workspace" && !strings.HasPrefix(rest, "."):
		return cmp.Or(members[alias], members[e.name])
	case lockfile.IsFolder(e.spec) && filepath.IsAbs(rest):
		return rest
	case lockfile.IsFolder(e.spec):
		return filepath.Join(dir, rest)
	}
	return members[e.name]
}

func (t *Tree) addFolder(name, dir string) {
	if dir == "" || t.rules.excludesPackage(name) {
		return
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || t.packages[dir] != nil {
		return // The install reports a folder that is not there.
	}
	manifest, _ := npm.ReadManifest(dir) // A linked folder needs none, and the install reports a broken one.
	t.packages[dir] = &pkg{Manifest: cmp.Or(manifest, &npm.Manifest{}), dir: dir, source: dir, importedAs: name, own: true}
	t.order = append(t.order, t.packages[dir])
}

// addAllImported is addImported without its questions: an app needs what it imports, whether or not that may ship.
func (t *Tree) addAllImported(ctx context.Context) error {
	present := t.present(true)
	for _, im := range t.imported {
		if present[im.name] {
			continue
		}
		items, err := t.listTarget(ctx, im.pkg, im.name, im.name)
		if err != nil {
			return err
		}
		t.extras = append(t.extras, items...)
	}
	return nil
}

// missingPaths lists what the config and the own packages name, and the disk lacks.
func (t *Tree) missingPaths() []string {
	paths := slices.Clone(t.entries)
	for _, p := range t.order {
		names := slices.Collect(maps.Values(p.Bin))
		for _, item := range p.Files {
			if base, rest := doublestar.SplitPattern(item); globSyntax.MatchString(rest) {
				item = base
			}
			if !strings.HasPrefix(item, "!") {
				names = append(names, item)
			}
		}
		if t.resolveFile(filepath.Join(p.dir, p.Main)) == nil {
			names = append(names, p.Main)
		}
		for _, name := range names {
			paths = append(paths, filepath.Join(p.dir, name))
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return files.Exists(path) || t.isInModules(path) || t.leftOut(nil, path)
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}
