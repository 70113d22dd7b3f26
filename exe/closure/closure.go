package closure

import (
	"context"
	"iter"
	"path/filepath"
	"strings"
	"sync/atomic"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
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

	fileCount, byteCount atomic.Int64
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
			return nil, setting.Errorf("app.entry", "%s is not in %s; correct the path, or if an install script makes it, %s", entry, project.AppDir, allowScript)
		} else if err != nil {
			return nil, setting.Errorf("app.entry", "%s is not in %s; build the app first (build = \"%s run build\" under [app] in nodewheel.toml does it each time), or correct app.entry", entry, project.AppDir, project.Manager.Tool())
		}
		t.entries = append(t.entries, file)
	}
	type step = func(context.Context) error
	for _, step := range []step{t.resolve, t.checkPatches, t.addGenerated, t.addIncluded, t.addImported, t.followLinks} {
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
	if err == nil && files.Within(t.modules, resolved) {
		return filepath.Join(t.project.Root, "node_modules", resolved[len(t.modules):]), nil
	}
	return resolved, err
}

func (t *Tree) findBase() {
	t.base = t.project.Root
	cover := func(file string) {
		for !files.Within(t.base, file) {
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

const separator = string(filepath.Separator)

// upTo yields path and each folder above it, as far as top or else the root of the disk.
func upTo(top, path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && path != top && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}

// relative spells file from dir, with slashes. Both are absolute.
func relative(dir, file string) string {
	// This runs for every file, and Rel would add a twelfth to the time of a walk.
	rel, below := strings.CutPrefix(file, dir+separator)
	if !below {
		rel, _ = filepath.Rel(dir, file)
	}
	return filepath.ToSlash(rel)
}
