package closure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
)

// A chooser picks the files of one of the user's own folders.
type chooser struct {
	*Tree
	pkg     *pkg
	dir     string
	files   []filesRule // nil leaves the choice to git
	entries []string
	ignores *ignores
	outputs []string // the ignored folders that hold entry points
	notes   []string
}

// listOwn lists the user's folder at source, which ships as dir: a package, or what a link in it leads to.
func (t *Tree) listOwn(ctx context.Context, p *pkg, dir, source string) ([]item, []string, error) {
	c := &chooser{Tree: t, pkg: p, dir: dir, entries: t.entryPoints(p), ignores: &ignores{}}
	if dir == p.dir && p.Files != nil {
		c.files = parseFiles(p.Files)
	}
	if c.files == nil && dir == source {
		if err := c.ignores.start(ctx, t.project.Root, dir); err != nil {
			return nil, nil, err
		}
	}
	found, err := t.walk(ctx, p, dir, source, func(it item) (bool, error) { return c.keep(ctx, it) })
	if err != nil {
		return nil, nil, err
	}
	var items []item
	undecided := map[string]bool{}
	for _, it := range found {
		secret, err := c.withholds(it)
		if err != nil {
			return nil, nil, err
		}
		unlistedFolder := it.dir && c.files != nil && !c.listed(it.path)
		switch top := c.ignores.top(it.path); {
		case it.ours || secret || unlistedFolder:
		case top == "" || c.wanted(it.path):
			items = append(items, it)
		case top != it.path:
			undecided[relative(t.rules.appDir, top)+"/"] = true
		case !it.dir:
			undecided[relative(t.rules.appDir, top)] = true
		}
	}
	if len(undecided) > 0 {
		names := slices.Sorted(maps.Keys(undecided))
		return nil, nil, question(fmt.Sprintf("git ignores %s, which may be generated code that %s needs, or private", strings.Join(names, ", "), p), names)
	}
	return items, c.notes, nil
}

// question stops the build until the user has said whether the named files ship.
func question(doubt string, names []string) error {
	return fmt.Errorf("%s. Decide under [app] in nodewheel.toml:\n  to ship:      %s\n  to leave out: %s", doubt, configLine("include", names...), configLine("exclude", names...))
}

// entryPoints lists the files by which a package is run or imported. One from "exports" may hold a *.
func (t *Tree) entryPoints(p *pkg) []string {
	entries := slices.Clone(t.entries)
	named := slices.Collect(maps.Values(p.Bin))
	if main := cmp.Or(p.Main, "index"); p.Main != "" || len(p.Bin)+len(p.Exports) == 0 {
		named = append(named, main, main+".js", main+"/index.js")
	}
	if p.Files == nil { // npm adds the others to "files", but not these.
		named = append(named, p.Exports...)
	}
	for _, file := range named {
		entries = append(entries, filepath.Join(p.dir, file))
	}
	return entries
}

func (c *chooser) keep(ctx context.Context, it item) (bool, error) {
	name := filepath.Base(it.path)
	switch {
	case c.isNoPartOfApp(it) && !c.holdsEntry(it.path):
		return false, nil
	case name == "node_modules" && c.isInstall(it):
		return false, nil
	case it.dir && c.packages[it.path] != nil && !c.holdsEntry(it.path):
		return false, nil // It ships by its own rules.
	case c.files != nil:
		onTheWay := it.dir && c.mayHoldListed(it.path)
		return onTheWay || c.listed(it.path) || c.rules.includes(it.path), nil
	}
	if it.dir && it.path == it.source {
		if err := c.ignores.enter(ctx, it.path); err != nil {
			return false, err
		}
		if c.holdsEntry(it.path) {
			c.ignores.ignoreIfOnlyGitkeep(it.path)
		}
	}
	top := c.ignores.top(it.path)
	switch {
	case top == it.path && it.dir && c.holdsEntry(top):
		c.outputs = append(c.outputs, top)
		return true, nil
	case top == "" || c.rules.includes(it.path) || slices.Contains(c.entries, it.path):
		return true, nil
	case slices.Contains(c.outputs, top):
		return !matchAny(buildLitter, name), nil
	}
	return !isLitter(it), nil
}

// isNoPartOfApp reports what belongs to tools, or to the release, unless `include` names it.
func (t *Tree) isNoPartOfApp(it item) bool {
	foreign := t.rules.omit[it.path] || matchAny(neverShipped, filepath.Base(it.path)) || isToolOutput(it)
	return foreign && !t.rules.includesByName(it.path)
}

// wanted reports whether an ignored file ships.
func (c *chooser) wanted(file string) bool {
	return c.rules.includes(file) || slices.Contains(c.entries, file) || slices.Contains(c.outputs, c.ignores.top(file))
}

func (c *chooser) holdsEntry(dir string) bool {
	return slices.ContainsFunc(c.entries, func(entry string) bool { return files.Within(dir, entry) })
}

// isInstall tells a manager's node_modules from one that a build wrote, or that is checked in.
func (c *chooser) isInstall(it item) bool {
	if filepath.Dir(it.path) == c.dir {
		return true
	}
	top := c.ignores.top(it.path)
	besideManifest := c.files == nil && files.Exists(it.source, "../package.json")
	return !slices.Contains(c.outputs, top) && (top != "" || besideManifest)
}

// withholds reports whether a file is a secret that `include` does not name.
func (c *chooser) withholds(it item) (bool, error) {
	if it.dir || c.rules.includesByName(it.path) {
		return false, nil
	}
	secret, err := isSecret(it)
	if secret && !matchAny(managerSettings, filepath.Base(it.path)) {
		name := c.rules.name(c.pkg, it.path)
		c.notes = append(c.notes, fmt.Sprintf("left out %s, which looks private; %s ships it", name, configLine("include", relative(c.rules.appDir, it.path))))
	}
	return secret, err
}
