package closure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/npm"
	"nodewheel/exe/packlist"
	"nodewheel/internal/files"
)

// A chooser picks the files of one of the user's own folders. It heeds, in this order: `exclude`, what is no part of
// any app, `include` and the entry points, .npmignore, and then "files" or, without that, git.
type chooser struct {
	*Tree
	findings // its own, since packages are listed side by side

	pkg       *pkg
	dir       string
	files     packlist.Files // nil leaves the choice to git
	npmignore *packlist.Ignores
	entries   []string
	git       ignores
	outputs   []string // the folders that git ignores and that hold entry points
}

// listOwn lists the user's folder at source, which ships as dir: a package, or what a link in it leads to.
func (t *Tree) listOwn(ctx context.Context, p *pkg, dir, source string) ([]item, findings, error) {
	c := &chooser{Tree: t, pkg: p, dir: dir, entries: t.entryPoints(p)}
	if dir == p.dir {
		c.files, c.npmignore = packlist.ParseFiles(p.Files), t.newIgnores(dir, p.Manifest)
	}
	if c.files == nil && dir == source {
		if err := c.git.start(ctx, t.project.Root, dir); err != nil {
			return nil, findings{}, err
		}
	}
	found, err := t.walk(ctx, p, dir, source, func(it item) (bool, error) { return c.keep(ctx, it) })
	if err != nil {
		return nil, findings{}, err
	}
	items, err := c.settle(found)
	return items, c.findings, err
}

// settle drops secrets, and asks about the git-ignored files that nothing has spoken for or against.
func (c *chooser) settle(found []item) (items []item, err error) {
	undecided := map[string]bool{}
	for _, it := range found {
		secret, err := c.withholds(it, false)
		if err != nil {
			return nil, err
		}
		unlistedFolder := it.dir && c.files != nil && !c.listed(it)
		top := c.git.top(it.path)
		switch {
		case it.ours || secret || unlistedFolder:
		case top == "" || c.isAskedFor(it.path) || slices.Contains(c.outputs, top):
			items = append(items, it)
		case top != it.path:
			undecided[relative(c.rules.appDir, top)+"/"] = true
		case !it.dir:
			undecided[relative(c.rules.appDir, top)] = true
		}
	}
	if len(undecided) > 0 {
		names := slices.Sorted(maps.Keys(undecided))
		c.ask(fmt.Sprintf("git ignores %s, which may be private or may be generated code that %s needs",
			strings.Join(names, ", "), c.pkg), names...)
	}
	return items, nil
}

// entryPoints lists the files by which a package is run or imported. One from "exports" may hold a *.
func (t *Tree) entryPoints(p *pkg) []string {
	entries := slices.Clone(t.entries)
	named := slices.Collect(maps.Values(p.Bin))
	// Node falls back on index.js, but that counts only for a package that names no other way in.
	usesMain := p.Main != "" || len(p.Bin)+len(p.Exports) == 0
	if usesMain {
		main := cmp.Or(p.Main, "index")
		named = append(named, main, main+".js", main+"/index.js")
	}
	if p.Files == nil { // npm packs "main" and "bin" whatever "files" says, but not "exports".
		named = append(named, p.Exports...)
	}
	for _, file := range named {
		entries = append(entries, filepath.Join(p.dir, file))
	}
	return entries
}

// keep decides whether the walk takes a file, or enters a folder.
func (c *chooser) keep(ctx context.Context, it item) (bool, error) {
	omitted, err := c.isKeptFromNPM(it)
	if omitted || err != nil {
		return false, err
	}
	switch {
	case c.isNoPartOfApp(it) && !c.holdsEntry(it.path):
		return false, nil
	case filepath.Base(it.path) == "node_modules" && c.isInstall(it):
		return false, nil
	case it.dir && c.packages[it.path] != nil && !c.holdsEntry(it.path):
		return false, nil // It ships by its own rules.
	case c.files != nil:
		onTheWay := it.dir && (c.holdsEntry(it.path) || c.files.Reaches(relative(c.dir, it.path)))
		return onTheWay || c.listed(it) || c.rules.includes(it.path), nil
	}
	return c.keepByGit(ctx, it)
}

// keepByGit lets through all but litter, so that settle can ask about the rest of what git ignores.
func (c *chooser) keepByGit(ctx context.Context, it item) (bool, error) {
	if it.dir && it.path == it.source {
		if err := c.git.enter(ctx, it.path); err != nil {
			return false, err
		}
		if c.holdsEntry(it.path) {
			c.git.ignoreIfOnlyGitkeep(it.path)
		}
	}
	top := c.git.top(it.path)
	switch {
	case top == it.path && it.dir && c.holdsEntry(top):
		c.outputs = append(c.outputs, top)
		return true, nil
	case top == "" || c.isAskedFor(it.path):
		return true, nil
	case slices.Contains(c.outputs, top):
		return !files.MatchAny(buildLitter, filepath.Base(it.path)), nil
	}
	return !isLitter(it), nil
}

// isKeptFromNPM applies .npmignore. Only nodewheel.toml outranks it, by `include` or by naming an entry.
func (c *chooser) isKeptFromNPM(it item) (omitted bool, err error) {
	if c.npmignore != nil {
		omitted, err = c.npmignore.Omits(relative(c.dir, it.path), it.dir)
	} else if it.path == it.source {
		omitted, err = c.npmOmits(it)
	}
	return omitted && !holdsAny(it.path, c.Tree.entries) && !c.rules.includes(it.path), err
}

func (c *chooser) listed(it item) bool {
	return c.files.Lists(relative(c.dir, it.path)) || !it.dir && slices.Contains(c.entries, it.path)
}

func (c *chooser) isAskedFor(file string) bool {
	return c.rules.includes(file) || slices.Contains(c.entries, file)
}

func (c *chooser) holdsEntry(dir string) bool { return holdsAny(dir, c.entries) }

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return files.Within(dir, path) })
}

// isInstall tells a manager's node_modules from one that a build wrote, or that is checked in.
func (c *chooser) isInstall(it item) bool {
	if filepath.Dir(it.path) == c.dir {
		return true
	}
	top := c.git.top(it.path)
	besideManifest := c.files == nil && files.Exists(it.source, "../package.json")
	return !slices.Contains(c.outputs, top) && (top != "" || besideManifest)
}

// isNoPartOfApp reports what belongs to tools, or to the release, unless `include` names it.
func (t *Tree) isNoPartOfApp(it item) bool {
	foreign := t.rules.omit[it.path] || files.MatchAny(neverShipped, filepath.Base(it.path)) || isToolOutput(it)
	return foreign && !t.rules.includesByName(it.path)
}

func (t *Tree) newIgnores(dir string, manifest *npm.Manifest) *packlist.Ignores {
	workspace := "" // npm knows only the workspaces in package.json, not pnpm's.
	if t.project.IsNPMMember(dir) {
		workspace = t.project.Root
	}
	return packlist.NewIgnores(dir, workspace, manifest)
}

// npmOmits applies .npmignore to what a link or an import leads to, which may lie in any of the user's packages.
// Unlike a chooser, it must not run beside others.
func (t *Tree) npmOmits(it item) (bool, error) {
	dir := t.packageAround(it.path)
	if dir == "" {
		return false, nil
	}
	if t.ignores[dir] == nil {
		manifest, err := npm.ReadManifest(dir)
		if err != nil {
			return false, err
		}
		t.ignores[dir] = t.newIgnores(dir, manifest)
	}
	return t.ignores[dir].Omits(relative(dir, it.path), it.dir)
}

// packageAround returns the folder of the user's package that holds a file, or "". A package.json that only sets
// "type" for a folder makes no package.
func (t *Tree) packageAround(file string) string {
	for dir := range upTo(t.project.Root, filepath.Dir(file)) {
		if t.isPackageDir(dir) && files.Exists(dir, "package.json") && !isInstalled(file) {
			return dir
		}
	}
	return ""
}

func (t *Tree) isPackageDir(dir string) bool {
	return t.packages[dir] != nil || dir == t.project.Root || t.project.IsMember(dir)
}
