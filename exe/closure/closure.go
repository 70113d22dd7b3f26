// Package closure finds the files that an app needs on a target.
//
// Walk follows the installed tree as Node would resolve it, and reads what all targets
// share. Tree.For then picks one target's packages, fetches those that this machine did
// not install, drops other platforms' binaries and lays the result out.
package closure

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
)

// An App is an installed Node application.
type App struct {
	Dir              string   // holds package.json
	Entries          []string // relative to Dir; they may lie in node_modules
	Include, Exclude []string // doublestar globs, relative to Dir
	Omit             []string // absolute paths that never ship: our config and outputs, Python projects
	OptionalNative   []string // packages that work on a target for which they have no native code
	NodeABI          int      // process.versions.modules of the Node that ships
}

// A Closure is what an app ships for one platform.
type Closure struct {
	AppDir       string // the app's folder among Files: "." unless it is in a workspace
	Files        []File // sorted by path
	Packages     []Package
	Dropped      int // other platforms' binaries
	DroppedBytes int64
	Notes        []string // what was left out that the user may expect
}

// A File is a file, a link or an empty folder.
type File struct {
	Path       string // with slashes
	Source     string // on disk
	Size       int64
	Executable bool
	Link       string // a link's relative target
	Dir        bool
	PerTarget  bool // a native binary, or part of a package for certain platforms
}

// A Package is one folder's worth of a Closure.
type Package struct {
	Name, Version, License, Path, Integrity string

	Own          bool     // the app, or another folder of the user's
	Dependencies []string // their Paths
}

// A Tree is an app's installed production dependencies. It does not change once walked.
type Tree struct {
	app      App
	cache    *cache.Cache
	project  *npm.Project
	rules    rules
	modules  string // where the root's node_modules really is, if that is a link
	base     string // the folder that holds everything
	packages map[string]*pkg
	order    []*pkg // breadth first, from the app
	locks    map[string]*lockfile.Lock
	extras   []item // what belongs to no package: generated code, and included or imported files
	imported []imported
	hoisted  []edge   // links that managers make for undeclared imports
	entries  []string // absolute, without links
	notes    []string

	files, bytes atomic.Int64
}

// Walk reads the app's installed tree.
func Walk(ctx context.Context, c *cache.Cache, app App) (*Tree, error) {
	defer progress.Start(ctx, "find the app's files", 0).End()
	project, err := npm.FindProject(app.Dir)
	if err != nil {
		return nil, err
	}
	if err := project.RefusePnP(); err != nil {
		return nil, err
	}
	t := &Tree{app: app, cache: c, project: project, packages: map[string]*pkg{}, locks: map[string]*lockfile.Lock{}}
	if t.rules, err = newRules(project.AppDir, app); err != nil {
		return nil, err
	}
	if t.modules, err = filepath.EvalSymlinks(filepath.Join(project.Root, "node_modules")); err != nil {
		t.modules = filepath.Join(project.Root, "node_modules")
	}
	for _, entry := range app.Entries {
		file, err := t.realPath(filepath.Join(project.AppDir, entry))
		if err != nil && isInstalled("/"+entry) {
			return nil, fmt.Errorf("the entry %s is not in %s; correct the path, or if an install script makes it, %s", entry, project.AppDir, allowScript)
		} else if err != nil {
			return nil, fmt.Errorf("the entry %s is not in %s; build the app first (build = \"%s run build\" under [app] in nodewheel.toml does it each time), or correct app.entry", entry, project.AppDir, project.Manager.Tool())
		}
		t.entries = append(t.entries, file)
	}
	for _, step := range []func(context.Context) error{t.resolve, t.checkPatches, t.addGenerated, t.addIncluded, t.addImported, t.followLinks} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	t.findHoisted()
	t.findBase()
	return t, nil
}

// realPath resolves links, but keeps a root node_modules that is itself a link in its place.
func (t *Tree) realPath(file string) (string, error) {
	resolved, err := filepath.EvalSymlinks(file)
	if err == nil && within(t.modules, resolved) {
		return filepath.Join(t.project.Root, "node_modules", resolved[len(t.modules):]), nil
	}
	return resolved, err
}

func (t *Tree) findBase() {
	t.base = t.project.Root
	cover := func(file string) {
		for !within(t.base, file) {
			t.base = filepath.Dir(t.base)
		}
	}
	for _, p := range t.order {
		cover(p.dir)
		for _, e := range p.edges {
			if e.to != nil {
				cover(e.at)
			}
		}
	}
	for _, it := range t.extras {
		cover(it.path)
	}
}

// within reports whether file is dir or lies below it. Both are clean and absolute.
func within(dir, file string) bool {
	return strings.HasPrefix(file, dir) && (len(file) == len(dir) || file[len(dir)] == '/' || dir == "/")
}

// relative is filepath.Rel for clean, absolute paths, where it cannot fail.
func relative(dir, file string) string {
	if len(file) > len(dir) && file[len(dir)] == '/' && strings.HasPrefix(file, dir) {
		return file[len(dir)+1:]
	}
	rel, _ := filepath.Rel(dir, file)
	return rel
}
