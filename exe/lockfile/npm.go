package lockfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/npm"
)

// words is a list, which old packages write as one string.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*w = words{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(w))
}

type npmPackage struct {
	Name, Version, Resolved, Integrity string
	Link, Dev                          bool
	OS, CPU, Libc                      words
	Dependencies, OptionalDependencies map[string]string

	// From npm 12 on:
	Patched                                       struct{ Integrity string }
	PackageExtensionsApplied, NPMExtensionApplied any
	PeerDependencies                              lenient[map[string]string]
	PeerDependenciesMeta                          lenient[map[string]struct{ Optional bool }]
}

// lenient is a field that npm copies from a package.json unchecked, so that it may have any shape.
type lenient[T any] struct{ value T }

func (l *lenient[T]) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, &l.value)
	return nil
}

// extended returns the dependencies that the lock file gives a package, if an extension has changed them.
func (p npmPackage) extended() *npm.Manifest {
	if p.PackageExtensionsApplied == nil && p.NPMExtensionApplied == nil {
		return nil
	}
	m := &npm.Manifest{
		Dependencies: p.Dependencies, OptionalDependencies: p.OptionalDependencies,
		PeerDependencies: p.PeerDependencies.value, OptionalPeers: map[string]bool{},
	}
	for name, meta := range p.PeerDependenciesMeta.value {
		if meta.Optional {
			m.OptionalPeers[name] = true
		}
	}
	return m
}

// npmNested is a package in version 1 of the format, which nests as node_modules does.
type npmNested struct {
	Version, Resolved, Integrity string
	Dev                          bool
	Dependencies                 map[string]npmNested
}

// maxLocation is the longest path that Linux takes. It also bounds what each package and each search can cost.
const maxLocation = 4096

func parseNPM(l *Lock, text []byte) error {
	var file struct {
		LockfileVersion int
		Packages        map[string]npmPackage
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return err
	}
	if file.LockfileVersion > 4 {
		return fmt.Errorf("lockfileVersion %d is newer than this nodewheel", file.LockfileVersion)
	}
	if file.Packages == nil {
		var root npmNested
		if err := json.Unmarshal(text, &root); err != nil {
			return err
		}
		l.KnowsPlatforms, file.Packages = false, map[string]npmPackage{}
		flatten(file.Packages, "", root.Dependencies)
	}
	// Two spellings can name one folder, and the same one must win each time.
	for _, spelling := range slices.Sorted(maps.Keys(file.Packages)) {
		p, location := file.Packages[spelling], path.Clean(spelling)
		if len(location) > maxLocation {
			return fmt.Errorf("the path %.60s... is too long for a package's folder", location)
		}
		e := &Entry{
			Name: p.Name, Version: p.Version, Integrity: p.Integrity, Dev: p.Dev, Location: location, key: location,
			Platforms: npm.Platforms{OS: p.OS, CPU: p.CPU, Libc: p.Libc}, Extended: p.extended(),
			Patched: p.Patched.Integrity != "", patch: p.Patched.Integrity, specs: map[string]string{},
		}
		maps.Copy(e.specs, p.Dependencies)
		maps.Copy(e.specs, p.OptionalDependencies)
		at := strings.LastIndex(location, "node_modules/")
		if at >= 0 && e.Name == "" {
			e.Name = location[at+len("node_modules/"):]
		}
		e.Local = at < 0 || p.Link || IsFolder(p.Resolved)
		if !e.Local {
			e.Tarball = l.tarball(p.Resolved, e.Name, e.Version)
		}
		l.entries[location], l.folders[location] = e, e
	}
	// Entries are by location, so a dependency is found as Node finds it.
	l.dependency = func(from *Entry, name, _ string) *Entry {
		for dir := from.key; ; dir = path.Dir(dir) {
			atTop := dir == path.Dir(dir) || path.Base(dir) == ".."
			e := l.entries[path.Join(dir, "node_modules", name)]
			if e != nil || atTop {
				return e
			}
		}
	}
	return nil
}

// flatten turns version 1 of the format into the later ones.
func flatten(packages map[string]npmPackage, parent string, nested map[string]npmNested) {
	for _, name := range slices.Sorted(maps.Keys(nested)) {
		n := nested[name]
		p := npmPackage{Version: n.Version, Resolved: n.Resolved, Integrity: n.Integrity, Dev: n.Dev}
		if alias, ok := strings.CutPrefix(n.Version, "npm:"); ok {
			p.Name, p.Version = npm.SplitSpec(alias)
		} else if strings.Contains(n.Version, ":") {
			p.Version, p.Resolved = "", n.Version
		}
		location := path.Join(parent, "node_modules", name)
		packages[location] = p
		if len(location) <= maxLocation { // The caller refuses a longer one.
			flatten(packages, location, n.Dependencies)
		}
	}
}
