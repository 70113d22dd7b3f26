package closure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
	"nodewheel/exe/packlist"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/problems"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
)

// An App is an installed Node application.
type App struct {
	Dir              string                     // holds package.json
	Entries          []string                   // relative to Dir; they may lie in node_modules
	Preloaded        []string                   // files that Node's flags name, relative to Dir; they ship as imported files do
	Include, Exclude []string                   // doublestar globs, relative to Dir
	Omit             []string                   // absolute paths that never ship: our config and outputs, Python projects
	OptionalNative   []string                   // packages that work on a target for which they have no native code
	NodeVersion      string                     // of the Node that ships, such as 24.18.1
	OtherNodes       map[target.Platform]string // the versions of the platforms that get another
	// Fresh says that Dir is in a fresh checkout. A file that git neither tracks nor ignores then stops the build, and
	// so does an install that left out a locked package, or the work of a script that the commit allows.
	Fresh bool
}

// A Closure is what an app ships for one platform.
type Closure struct {
	AppDir       string // the app's folder among Files: "." unless it is in a workspace
	Files        []File // sorted by path
	Packages     []Package
	Dropped      int // other platforms' binaries
	DroppedBytes int64
	Notes        []string // warnings for the user
}

// A File is a file, a link or an empty folder.
type File struct {
	Path       string // with slashes
	Source     string // on disk
	Text       string // the content of a file that is made up, and so has no Source
	Size       int64
	Executable bool
	Link       string // a link's relative target
	Dir        bool
	PerTarget  bool // a native binary, or part of a package for certain platforms
	NodeABI    int  // of an addon that does not use Node-API
	ForPlugins bool // a link that no install has, by which plugin loaders find one of the app's dependencies
}

// A Package is one folder's worth of a Closure.
type Package struct {
	Name, Version, License, Path, Integrity string

	Own          bool     // the app, or another folder of the user's
	Dependencies []string // their Paths
}

// A Tree is an app's installed production dependencies. [Tree.For] does not change it.
type Tree struct {
	// NodeABI is process.versions.modules of the Node that ships, or 0 to take any addon. The walk does not need it.
	NodeABI int

	app           App
	cache         *cache.Cache
	project       *npm.Project
	rules         rules
	modules       string // where the root's node_modules really is, if that is a link
	base          string // the folder that holds everything
	packages      map[string]*pkg
	order         []*pkg // breadth first, from the app
	locks         map[string]*lockfile.Lock
	extras        []item // what belongs to no package: generated code, and included or imported files
	imported      []imported
	hoisted       []edge                           // links that managers make for undeclared imports
	entries       []string                         // absolute, without links
	ignores       map[string]*packlist.Ignores     // by package folder, for files that no walk has met
	scripts       func() (npm.ScriptPolicy, error) // read once, and only if a package has an install script
	omitsOptional func() bool                      // likewise, only if an optional package is absent
	findings

	fileCount, byteCount atomic.Int64
}

// Walk reads the app's installed tree. It fails only if there is no tree to speak of. What is wrong with the tree comes
// from [Tree.For], along with what is wrong on that platform.
func Walk(ctx context.Context, c *cache.Cache, app App) (*Tree, error) {
	defer progress.Start(ctx, "find the app's files", 0).End()
	t, err := newTree(app)
	if err != nil {
		return nil, err
	}
	t.cache = c
	t.scripts = sync.OnceValues(func() (npm.ScriptPolicy, error) { return t.project.ScriptPolicy(ctx) })
	t.omitsOptional = sync.OnceValue(func() bool { return t.project.OmitsOptional(ctx) })
	if err := cmp.Or(t.project.RefusePnP(), t.checkEntries()); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{
		t.resolve, t.checkPatches, t.addGenerated, t.addIncluded, t.addImported, t.followLinks,
		t.checkInCheckout, t.checkUntracked, t.checkCredentials,
	} {
		if err := step(ctx); err != nil {
			return nil, problems.Join(append(t.problems, err)...)
		}
	}
	t.findHoisted()
	return t, t.findBase()
}

// newTree returns a tree that holds only the app's package, with nothing listed yet.
func newTree(app App) (*Tree, error) {
	project, err := npm.FindProject(app.Dir)
	if err != nil {
		return nil, err
	}
	root := &pkg{Manifest: project.App, dir: project.AppDir, source: project.AppDir, own: true}
	t := &Tree{
		app: app, project: project, packages: map[string]*pkg{root.dir: root}, order: []*pkg{root},
		locks: map[string]*lockfile.Lock{}, ignores: map[string]*packlist.Ignores{},
	}
	if t.modules, err = filepath.EvalSymlinks(filepath.Join(project.Root, "node_modules")); err != nil {
		t.modules = filepath.Join(project.Root, "node_modules")
	}
	for _, entry := range app.Entries {
		named := filepath.Join(project.AppDir, entry)
		resolved, _ := t.realPath(named) // checkEntries reports one that is not there.
		t.entries = append(t.entries, cmp.Or(resolved, named))
	}
	t.rules, err = newRules(project.AppDir, app)
	return t, err
}

// ErrNoEntry is in the error for an entry that is not there.
var ErrNoEntry = errors.New("is not in")

func (t *Tree) checkEntries() error {
	for _, entry := range t.app.Entries {
		if files.Exists(t.project.AppDir, entry) {
			continue
		}
		remedy := fmt.Sprintf("build the app first (build = \"%s run build\" under [app] does it each time)",
			t.project.Manager.Tool())
		if isInstalled(filepath.Join(separator, entry)) {
			remedy = "if an install script makes it, " + allowScript
		}
		err := fmt.Errorf("%s %w %s; correct the path, or %s", entry, ErrNoEntry, t.project.AppDir, remedy)
		if slices.Contains(slices.Collect(maps.Values(t.project.App.Bin)), entry) {
			return fmt.Errorf(`"bin" in package.json: %w`, err)
		}
		return &setting.Error{Key: "app.entry", Err: err}
	}
	return nil
}

// realPath resolves links, but keeps a root node_modules that is itself a link in its place.
func (t *Tree) realPath(file string) (string, error) {
	resolved, err := filepath.EvalSymlinks(file)
	if err == nil && files.Within(t.modules, resolved) {
		return filepath.Join(t.project.Root, "node_modules", resolved[len(t.modules):]), nil
	}
	return resolved, err
}

// findBase widens the project's root until it holds all that ships, such as a folder beside it.
func (t *Tree) findBase() error {
	var paths []string
	for _, p := range t.order {
		paths = append(paths, p.dir)
		for _, e := range p.edges {
			if e.to != nil {
				paths = append(paths, e.at)
			}
		}
	}
	for _, it := range t.extras {
		paths = append(paths, it.path)
	}
	t.base = t.project.Root
	for _, path := range paths {
		for ; !files.Within(t.base, path); t.base = filepath.Dir(t.base) {
			if t.base == filepath.Dir(t.base) {
				return fmt.Errorf("%s is on another drive than the app; move one of them", path)
			}
		}
	}
	return nil
}
