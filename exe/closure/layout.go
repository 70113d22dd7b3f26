package closure

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/setting"
)

// A layout is the payload's tree, by absolute path.
type layout struct {
	base    string
	files   map[string]*File
	folders map[string]bool
}

func (l layout) holds(path string) bool { return l.files[path] != nil || l.folders[path] }

// add puts a file at path, unless something is there or a file is in the way.
func (l layout) add(path string, f File) {
	if l.holds(path) {
		return
	}
	known := filepath.Dir(path)
	for ; !l.folders[known]; known = filepath.Dir(known) {
		above := l.files[known]
		if above != nil && !above.Dir {
			return
		}
	}
	for dir := filepath.Dir(path); dir != known; dir = filepath.Dir(dir) {
		l.folders[dir] = true
		delete(l.files, dir)
	}
	f.Path = relative(l.base, path)
	l.files[path] = &f
}

// link adds a link, if what it leads to ships.
func (l layout) link(path, to string) {
	if l.holds(to) && files.Within(l.base, path) {
		l.add(path, File{Link: relative(filepath.Dir(path), to)})
	}
}

// layOut places files before links, so that a link is made only if what it leads to ships.
func (s *selection) layOut() (*Closure, error) {
	l := layout{base: s.base, files: make(map[string]*File, s.fileCount.Load()), folders: map[string]bool{}}
	l.folders[s.base] = true
	for _, m := range s.list {
		for _, it := range m.shipped {
			if it.dir {
				l.add(it.path, File{Dir: true})
			} else if !it.link {
				// Some tarballs lose a program's mode, and managers differ over a library's.
				executable := it.isBinary() && it.binary.Kind != native.Object
				// Windows has no modes, and its payload must not depend on the machine that builds it.
				executable = executable || it.executable && s.platform.OS != target.Windows
				perTarget := it.isBinary() || m.Platforms.Limited()
				f := File{Source: it.source, Size: it.size, Executable: executable, PerTarget: perTarget}
				if it.isBinary() {
					f.NodeABI = it.binary.NodeABI
				}
				l.add(it.path, f)
			}
		}
	}
	for _, m := range s.list {
		for _, it := range m.shipped {
			if it.link {
				l.link(it.path, it.target)
			}
		}
	}
	s.linkPackages(l)
	s.linkForApp(l)
	for i, entry := range s.entries {
		if !l.holds(entry) {
			return nil, setting.Errorf("app.entry", "%s would not ship for %s: it is excluded, is another "+
				"platform's program, or belongs to no production dependency; check `exclude`, and \"dependencies\" "+
				"in package.json", s.app.Entries[i], s.platform)
		}
	}

	c := s.result
	c.AppDir = relative(s.base, s.project.AppDir)
	c.Notes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Tree.notes, s.notes))))
	c.Packages = s.describe()
	var bytes int64
	sorted := slices.SortedFunc(maps.Values(l.files), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	c.Files = make([]File, len(sorted))
	for i, f := range sorted {
		c.Files[i], bytes = *f, bytes+f.Size
	}
	if err := checkLimits(int64(len(l.files)+len(l.folders)), bytes); err != nil {
		return nil, err
	}
	if s.platform.OS == target.MacOS {
		if err := s.checkCase(l); err != nil {
			return nil, err
		}
	}
	return &c, nil
}

// linkPackages makes the links by which packages find each other and their commands.
// Those in .bin are made afresh, since managers write this machine's paths into theirs.
func (s *selection) linkPackages(l layout) {
	root := filepath.Join(s.project.Root, "node_modules")
	hoist := filepath.Join(root, pnpmStore, "node_modules")
	for _, m := range s.list {
		for _, e := range m.edges {
			if e.kind == weak && s.members[e.to] != nil {
				m.uses = append(m.uses, e)
			}
		}
		for _, e := range m.uses {
			l.link(e.at, e.to.dir)
			for _, command := range slices.Sorted(maps.Keys(e.to.Bin)) {
				bin := filepath.Join(modulesOf(e.at), ".bin")
				if files.Within(filepath.Dir(hoist), m.dir) {
					bin = filepath.Join(m.dir, "node_modules", ".bin")
				}
				l.link(filepath.Join(bin, command), filepath.Join(e.to.dir, e.to.Bin[command]))
			}
		}
		for _, file := range m.Bin {
			f := l.files[filepath.Join(m.dir, file)]
			if f != nil && f.Source != "" {
				f.Executable = true // Managers make every command so.
			}
		}
	}
	for _, e := range s.hoisted {
		if s.members[e.to] != nil {
			l.link(e.at, e.to.dir)
		}
	}
	for _, m := range s.list {
		fetchedToStore := m.fetched() && files.Within(filepath.Dir(hoist), m.dir)
		if fetchedToStore && m.parent.dir != s.project.Root && files.Exists(hoist) {
			l.link(filepath.Join(hoist, m.importedAs), m.dir)
		}
	}
}

// linkForApp makes the links that serve the app's plugins, commands and entries.
func (s *selection) linkForApp(l layout) {
	// Plugin loaders import the app's dependencies by name from their own folders.
	for _, e := range s.list[0].uses {
		top := filepath.Join(s.base, "node_modules", e.name)
		if l.holds(e.to.dir) {
			l.add(top, File{Link: relative(filepath.Dir(top), e.to.dir), ForPlugins: true})
		}
	}
	// The app's further names for one of its commands can be told apart only by a link of that name.
	app := s.list[0]
	first := map[string]string{app.Bin[path.Base(app.Name)]: path.Base(app.Name)}
	for _, command := range slices.Sorted(maps.Keys(app.Bin)) {
		file := app.Bin[command]
		first[file] = cmp.Or(first[file], command)
		if first[file] != command {
			l.link(filepath.Join(app.dir, "node_modules", ".bin", command), filepath.Join(app.dir, file))
		}
	}
	// An entry may be named through a link that nothing else needs.
	for i, entry := range s.app.Entries {
		named := filepath.Join(s.project.AppDir, entry)
		if named != s.entries[i] {
			l.link(named, s.entries[i])
		}
	}
}

func (s *selection) describe() []Package {
	packages := make([]Package, len(s.list))
	for i, m := range s.list {
		p := Package{
			Name: m.Name, Version: m.Version, License: m.License,
			Path: relative(s.base, m.dir), Integrity: m.integrity, Own: m.own,
		}
		for _, e := range m.uses {
			p.Dependencies = append(p.Dependencies, relative(s.base, e.to.dir))
		}
		p.Dependencies = slices.Compact(slices.Sorted(slices.Values(p.Dependencies)))
		packages[i] = p
	}
	slices.SortFunc(packages, func(a, b Package) int { return cmp.Compare(a.Path, b.Path) })
	return packages
}

// checkCase refuses names that macOS takes for one: it ignores case and Unicode forms.
func (s *selection) checkCase(l layout) error {
	seen := make(map[string]string, len(l.files))
	for _, path := range append(slices.Sorted(maps.Keys(l.folders)), slices.Sorted(maps.Keys(l.files))...) {
		key, name := files.FoldName(path), relative(s.project.AppDir, path)
		if first, taken := seen[key]; taken {
			return fmt.Errorf("%s and %s differ only in case or accents' encoding, so one would overwrite the other "+
				"on %s; rename one, add %s under [app], or leave that target out",
				first, name, s.platform, configLine("exclude", name))
		}
		seen[key] = name
	}
	return nil
}
