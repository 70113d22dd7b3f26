package closure

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
	"nodewheel/exe/packlist"
	"nodewheel/internal/files"
	"nodewheel/internal/git"
)

// Sources are what the user's own packages ask to have shipped.
type Sources struct {
	Files    []string // what they would ship or import, whatever git thinks of it
	Included []string // those of Files that `include` matches
	// Unmade is what "files", "main", "bin" or app.entry names, git would ignore, and nothing has made.
	Unmade []string
	// Unmatched holds the patterns of "files" for git-ignored files that match none. Many lists have one to spare.
	Unmatched []string
	// Generated lists the folders of generated code in node_modules, which a fresh install lacks.
	Generated []string
}

// ListSources needs no install, and does not look at dependencies. What a build would only ask about is not listed.
func ListSources(ctx context.Context, app App) (Sources, error) {
	t, err := newTree(app)
	if err != nil {
		return Sources{}, err
	}
	for _, step := range []func(context.Context) error{t.resolveOwn, t.addIncluded, t.addAllImported, t.followLinks} {
		if err := step(ctx); err != nil {
			return Sources{}, err
		}
	}
	sources := Sources{Files: t.ownPaths()}
	for _, path := range sources.Files {
		if t.rules.includes(path) {
			sources.Included = append(sources.Included, path)
		}
	}
	isUnignored := func(path string) bool { return !git.WouldIgnore(ctx, path) }
	missing, unmatched := t.missingPaths()
	sources.Unmade, sources.Unmatched = slices.DeleteFunc(missing, isUnignored), slices.DeleteFunc(unmatched, isUnignored)
	for _, home := range slices.Compact([]string{t.project.Root, t.project.AppDir}) {
		sources.Generated = append(sources.Generated, t.generatedIn(filepath.Join(home, "node_modules"))...)
	}
	return sources, nil
}

// IsBuildLitter reports what compilers leave among their outputs, and no app misses.
func IsBuildLitter(path string) bool { return files.MatchAny(buildLitter, filepath.Base(path)) }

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
			isUndeclared := !p.declares(im.name) && p.DevDependencies[im.name] == ""
			if namesPackage(im.name) && isUndeclared {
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
	alias, _ := npm.SplitSpec(rest)
	switch {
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

// missingPaths lists the paths and the patterns that the config and the own packages name, and the disk lacks.
func (t *Tree) missingPaths() (paths, patterns []string) {
	paths = slices.Clone(t.entries)
	for _, p := range t.order {
		names := slices.Collect(maps.Values(p.Bin))
		for _, entry := range p.Files {
			if strings.HasPrefix(entry, "!") || selectsAny(p.dir, entry) {
				continue
			}
			folder, rest := doublestar.SplitPattern(entry)
			if globSyntax.MatchString(rest) {
				patterns, entry = append(patterns, filepath.Join(p.dir, entry)), folder
			}
			names = append(names, entry)
		}
		// Nothing imports the app itself.
		if p != t.order[0] && t.resolveFile(filepath.Join(p.dir, p.Main)) == nil {
			names = append(names, p.Main)
		}
		for _, name := range names {
			paths = append(paths, filepath.Join(p.dir, name))
		}
	}
	tidy := func(list []string) []string {
		slices.Sort(list)
		return slices.DeleteFunc(slices.Compact(list), func(path string) bool {
			return files.Exists(path) || t.isInModules(path) || t.leftOut(nil, path)
		})
	}
	return tidy(paths), tidy(patterns)
}

// selectsAny reports whether an entry of "files" matches anything on disk, even if another rule keeps that from shipping.
func selectsAny(dir, entry string) (found bool) {
	list := packlist.ParseFiles([]string{entry})
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, it fs.DirEntry, _ error) error {
		switch {
		case it == nil || name == ".": // The search for the app's files reports what cannot be read.
		case list.Matches(name):
			found = true
			return fs.SkipAll
		case it.IsDir() && (it.Name() == "node_modules" || !list.Reaches(name)):
			return fs.SkipDir
		}
		return nil
	})
	return found
}
