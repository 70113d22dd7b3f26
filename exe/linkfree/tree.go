package linkfree

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/closure"
)

const (
	modules  = "node_modules"
	maxLinks = 40
)

// A unit is a folder that moves as a whole: a package, or any other folder that has a node_modules.
type unit struct {
	dir     string
	parent  *unit            // the nearest unit above; nil for the top folder
	movable bool             // otherwise it keeps its place in its parent
	needs   map[string]*unit // what it imports, by name
	// own holds the links in its node_modules, by name, if it is a folder of the user's. They keep their paths in the
	// app, and in a unit that namesModules, which may spell such a path. Elsewhere their mirrors would only take room.
	own  map[string]*unit
	home string // its new path, once it is placed
	// Scripts name it to import code, or to find its other files, as with require.resolve("web/index.html").
	imported, located bool
	namesModules      bool // one of its files has the word node_modules
}

// A tree is the closure as it was installed. All its paths are the old ones.
type tree struct {
	old   []closure.File
	links map[string]string // each one's target
	units map[string]*unit  // by dir
	slots map[string]*unit
	// importedThrough holds the links that a relative import leads through.
	importedThrough map[string]bool
	app             *unit
	forPlugins      map[string]bool   // the slots that only plugin loaders need
	readByPath      map[string]string // the slots whose path a script of the user's spells, and that script
}

var (
	slotPath = regexp.MustCompile(`(?:^|/)node_modules/((?:@[^/]+/)?[^@/][^/]*)$`)
	// A store, such as node_modules/.pnpm, is where a package manager keeps what its links lead to. The store
	// and the folders in it are no packages, and hold only slots.
	isStoreFolder = regexp.MustCompile(`(^|/)node_modules/\.(pnpm|store|bun|deno)(/[^/]+)?$`).MatchString
)

// slotName returns the NAME of a path that ends in node_modules/NAME, or "".
func slotName(file string) string {
	match := slotPath.FindStringSubmatch(file)
	if match != nil && match[1] != ".bin" {
		return match[1]
	}
	return ""
}

func isSlot(file string) bool { return slotName(file) != "" }

// slotOwner returns the folder whose node_modules holds a slot.
func slotOwner(slot string) string {
	return path.Clean(strings.TrimSuffix(slot, modules+"/"+slotName(slot)))
}

func isCommand(file string) bool { return strings.HasSuffix("/"+path.Dir(file), "/node_modules/.bin") }

func within(dir, file string) bool {
	return dir == "." || file == dir || strings.HasPrefix(file, dir+"/")
}

func readTree(c *closure.Closure) (*tree, error) {
	t := &tree{
		old: c.Files, links: map[string]string{}, units: map[string]*unit{}, slots: map[string]*unit{},
		importedThrough: map[string]bool{}, forPlugins: map[string]bool{}, readByPath: map[string]string{},
	}
	t.unit(".")
	folders := map[string]bool{".": true}
	for _, f := range c.Files {
		if f.Link != "" {
			t.links[f.Path] = path.Join(path.Dir(f.Path), f.Link)
		}
		if f.ForPlugins {
			t.forPlugins[f.Path] = true
		}
		for dir := path.Dir(f.Path); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for dir := range folders {
		if isSlot(dir) && !isStoreFolder(dir) {
			t.addSlot(dir, dir).movable = isStoreFolder(slotOwner(dir))
		}
	}
	for link := range t.links {
		if isSlot(link) {
			t.addSlot(link, t.resolve(link)).movable = true
		}
	}
	for _, p := range c.Packages {
		t.unit(p.Path)
	}
	for dir, u := range t.units {
		if dir != "." {
			u.parent = t.unitOf(path.Dir(dir))
		}
	}
	// The app is started by its path, so it stays.
	t.app = t.unitOf(c.AppDir)
	for u := t.app; u != nil; u = u.parent {
		u.movable = false
	}
	isLinkOutsideBin := func(f closure.File) bool { return f.Link != "" && !isCommand(f.Path) }
	if !slices.ContainsFunc(c.Files, isLinkOutsideBin) {
		return t, nil // Nothing will move, so no script need be read.
	}
	t.addDeclaredNeeds(c.Packages)
	return t, t.readScripts()
}

func (t *tree) unit(dir string) *unit {
	if t.units[dir] == nil {
		t.units[dir] = &unit{dir: dir, needs: map[string]*unit{}, own: map[string]*unit{}}
	}
	return t.units[dir]
}

func (t *tree) addSlot(slot, dir string) *unit {
	t.unit(slotOwner(slot))
	t.slots[slot] = t.unit(dir)
	return t.slots[slot]
}

// unitOf returns the nearest unit that is, or holds, a path.
func (t *tree) unitOf(file string) *unit {
	for t.units[file] == nil {
		file = path.Dir(file)
	}
	return t.units[file]
}

// moved returns the new path of a file that lies behind no link.
func (t *tree) moved(file string) string {
	u := t.unitOf(file)
	if u.dir == "." {
		return file
	}
	return u.home + file[len(u.dir):]
}

// resolve follows the links in a path.
func (t *tree) resolve(file string) string {
	for range maxLinks {
		link := t.firstLink(file)
		if link == "" {
			break
		}
		file = path.Join(t.links[link], file[len(link):])
	}
	return file
}

func (t *tree) firstLink(file string) (link string) {
	for ; file != "."; file = path.Dir(file) {
		if t.links[file] != "" {
			link = file
		}
	}
	return link
}

// below lists the file at a path, or the files in the folder there.
func (t *tree) below(dir string) []closure.File {
	from := func(name string) (int, bool) {
		return slices.BinarySearchFunc(t.old, name, func(f closure.File, name string) int {
			return strings.Compare(f.Path, name)
		})
	}
	if dir == "." {
		return t.old
	}
	if i, isFile := from(dir); isFile {
		return t.old[i : i+1]
	}
	start, _ := from(dir + "/")
	end, _ := from(dir + "0") // 0 follows the slash.
	return t.old[start:end]
}

// find is Node's search for a package, from a folder upwards.
func (t *tree) find(dir, name string) *unit { return t.slots[t.findSlot(dir, name)] }

func (t *tree) findSlot(dir, name string) string {
	for dir != "." && t.slots[path.Join(dir, modules, name)] == nil {
		dir = path.Dir(dir)
	}
	return path.Join(dir, modules, name)
}

// addDeclaredNeeds notes what each unit may import by a name that it computes: its dependencies, and
// whatever was put in its own node_modules, or beside it in a store.
func (t *tree) addDeclaredNeeds(packages []closure.Package) {
	names := map[*unit][]string{}
	for _, slot := range slices.Sorted(maps.Keys(t.slots)) {
		u, name := t.slots[slot], slotName(slot)
		if !t.forPlugins[slot] {
			owner := t.units[slotOwner(slot)]
			owner.needs[name] = u
			if t.links[slot] != "" && !isInstalled(owner.dir+"/") {
				owner.own[name] = u
			}
		}
		if !slices.Contains(names[u], name) {
			names[u] = append(names[u], name)
		}
	}
	for _, u := range t.units {
		if u.parent != nil && isStoreFolder(u.parent.dir) {
			for name, beside := range u.parent.needs {
				if beside != u {
					u.needs[name] = t.find(u.dir, name)
				}
			}
		}
	}
	for _, p := range packages {
		for _, dependency := range p.Dependencies {
			for _, name := range names[t.units[dependency]] {
				if t.find(p.Path, name) == t.units[dependency] {
					t.units[p.Path].needs[name] = t.units[dependency]
				}
			}
		}
	}
}
