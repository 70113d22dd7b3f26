package closure

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/setting"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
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
			for _, dir := range t.generatedIn(modules) {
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

func (t *Tree) generatedIn(modules string) (dirs []string) {
	entries, _ := os.ReadDir(modules) // Most packages have none.
	for _, entry := range entries {
		dir := filepath.Join(modules, entry.Name())
		generated := entry.Name()[0] == '.' && entry.IsDir() && !files.MatchAny(toolState, entry.Name())
		if generated && !t.rules.omit[dir] && !t.rules.excludes(nil, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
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
			c.problems = append(c.problems, setting.Errorf("app.include", "%q matches no file that can ship; "+
				"correct or remove the pattern (it is relative to %s, and `exclude` wins over it), "+
				"or set app.build to the command that makes the files", pattern, t.rules.appDir))
		}
		for _, match := range matches {
			if err := c.include(ctx, pattern, match); err != nil {
				return err
			}
		}
	}
	t.merge(c.findings)
	return nil
}

// include adds a file that a pattern matches, or what a folder holds, less its secrets.
func (c *chooser) include(ctx context.Context, pattern string, match item) (err error) {
	items := []item{match}
	if match.dir {
		keep := func(it item) (bool, error) { return c.mayInclude(pattern, it), nil }
		items, err = c.walk(ctx, nil, match.path, match.source, keep)
	} else {
		err = c.inspect(nil, &items[0])
	}
	if err != nil {
		return err
	}
	for _, it := range items {
		secret, err := c.withholds(it, false)
		if err != nil {
			return err
		}
		if !secret && !it.ours && !it.dangles() {
			c.extras = append(c.extras, it)
		}
	}
	return nil
}

// glob returns the topmost files and folders that an include pattern matches.
func (t *Tree) glob(pattern string) (matches []item, err error) {
	base, rest := doublestar.SplitPattern(pattern)
	if rest == "**" && base != "." { // "data/**" matches data itself, which may be a link.
		base, rest = path.Dir(base), escapePattern(path.Base(base))
	}
	for _, named := range spellings(t.rules.appDir, base) {
		root, err := t.realPath(named)
		if err != nil {
			continue // A folder that is not there holds no match.
		}
		err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || file == root {
				return err
			}
			it, packable := newItem(file, entry)
			allowed := packable && !t.rules.excludes(nil, file) && t.mayInclude(pattern, it)
			matched := allowed && doublestar.MatchUnvalidated(rest, norm.NFC.String(relative(root, file)))
			if matched {
				matches = append(matches, it)
			}
			mayHoldMatch := allowed && !matched && isDeep(rest)
			if it.dir && !mayHoldMatch {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// mayInclude keeps a broad pattern such as "**/*.json" out of dependencies, .git and our outputs.
func (t *Tree) mayInclude(pattern string, it item) bool {
	name := filepath.Base(it.path)
	if name == "node_modules" {
		return strings.Contains(pattern, name)
	}
	return !t.isNoPartOfApp(it)
}
