// Package lockfile reads the lock files of npm, pnpm and Yarn as one kind of dependency graph.
//
// A lock file serves two ends here. It shows an install that has drifted, by version and source but not by content.
// And it says which platform packages other targets get, with their hashes.
package lockfile

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/npm"
	"nodewheel/internal/textfile"
)

// An Entry is a locked package, or one of the project's own folders.
type Entry struct {
	Name, Version, Integrity string

	Tarball   string // a URL or an absolute path, when it is not from the registry
	Platforms npm.Platforms
	Location  string // where npm installs it, from the project's root; "" for other managers
	Local     bool   // a folder of the user's, whose version the lock does not fix
	Dev       bool   // npm leaves it out of a production install
	Patched   bool
	Stale     bool // the manager's record of its last install shows other content
	// Extended holds the dependencies that npm's package extensions have left it with, in place of its package.json's.
	Extended *npm.Manifest
	// MayLack names the "dependencies" that Yarn treats as optional.
	MayLack []string

	key   string
	patch string            // the hash of npm's or pnpm's patch
	specs map[string]string // the ranges that it asked for, where the format keeps them
	deps  map[string]*Entry // pnpm only
}

// Release is what to download for the entry.
func (e *Entry) Release() npm.Release {
	return npm.Release{Name: e.Name, Version: e.Version, Integrity: e.Integrity, Tarball: e.Tarball}
}

// HadOtherSource reports whether spec names a tarball or a repository, and e was locked with another.
// Managers spell a source's front in their own ways, so only its end counts.
func (e *Entry) HadOtherSource(name, spec string) bool {
	isSource := strings.Contains(spec, "/") && !strings.HasPrefix(spec, "npm:")
	if !isSource || e == nil || e.specs[name] == "" {
		return false
	}
	end := func(spec string) string { return strings.Replace(path.Base(spec), ".git", "", 1) }
	return end(e.specs[name]) != end(spec)
}

// A Lock is a project's lock file.
type Lock struct {
	// KnowsPlatforms is false for Yarn 1 and npm 6, which record no "os" or "cpu".
	KnowsPlatforms bool
	// Extensions holds, by package, the dependencies that Yarn's settings add. Its lock file does not show them.
	Extensions map[string]map[string]string

	root            string
	isYarn, isBerry bool
	entries         map[string]*Entry // by the format's own key
	folders         map[string]*Entry // by path from the root
	releases        map[string]*Entry // by name@version
	overrides       []override
	dependency      func(from *Entry, name, spec string) *Entry
}

// Read reads the project's lock file, which must exist.
func Read(p *npm.Project) (*Lock, error) {
	// npm and pnpm leave a record of their last install, in the format of their lock file.
	parse, record := parseYarn, ""
	switch p.Manager {
	case npm.NPM:
		parse, record = parseNPM, "node_modules/.package-lock.json"
	case npm.PNPM:
		parse, record = parsePNPM, "node_modules/.pnpm/lock.yaml"
	case npm.Berry:
		parse = parseBerry
	}
	text, err := textfile.Read(p.LockFile)
	if err != nil {
		return nil, err
	}
	l := newLock(p.Root)
	if err := parse(l, text); err != nil {
		return nil, fmt.Errorf("%s: %w; restore it from git, or write it again with `%s install`",
			p.LockFile, err, p.Manager.Tool())
	}
	if p.Manager == npm.Berry {
		if l.Extensions, err = p.YarnExtensions(); err != nil {
			return nil, err
		}
	}
	l.isYarn = p.Manager.Tool() == "yarn"
	if l.isYarn { // pnpm copies "resolutions" into its lock file, and npm ignores them.
		for _, selector := range slices.Sorted(maps.Keys(p.RootManifest.Resolutions)) {
			l.overrides = append(l.overrides, yarnOverride(selector, p.RootManifest.Resolutions[selector]))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(l.entries)) {
		e := l.entries[key]
		id := e.Name + "@" + e.Version
		if l.releases[id] == nil {
			l.releases[id] = e
		}
	}
	installed := newLock(p.Root)
	recorded, err := textfile.Read(filepath.Join(p.Root, record))
	switch {
	case bytes.Equal(recorded, text):
	case err == nil && parse(installed, recorded) == nil:
		l.markStale(installed)
	case p.Manager == npm.NPM:
		// An install is valid without a record, but nothing else shows that an npm with patches has made it.
		for _, e := range l.entries {
			e.Stale = e.Patched
		}
	}
	return l, nil
}

func newLock(root string) *Lock {
	return &Lock{
		KnowsPlatforms: true, root: root,
		entries: map[string]*Entry{}, folders: map[string]*Entry{}, releases: map[string]*Entry{},
	}
}

// markStale finds what versions cannot show: another commit, tarball or patch of the same version.
func (l *Lock) markStale(installed *Lock) {
	content := func(e *Entry) string { return e.Location + " " + e.Name + "@" + e.Version }
	last := map[string]*Entry{}
	for _, e := range installed.entries {
		last[content(e)] = e
	}
	for key, e := range l.entries {
		was := cmp.Or(installed.entries[key], last[content(e)])
		if was == nil || e.Local {
			continue
		}
		// Two hashes by different algorithms may be of the same bytes.
		algorithm, _, _ := strings.Cut(e.Integrity, "-")
		oneEach := !strings.Contains(e.Integrity+was.Integrity, " ")
		comparable := algorithm != "" && strings.HasPrefix(was.Integrity, algorithm) && oneEach
		_, wasCommit, _ := strings.Cut(was.Tarball, "#")
		_, commit, _ := strings.Cut(e.Tarball, "#")
		otherBytes := comparable && was.Integrity != e.Integrity
		e.Stale = otherBytes || was.patch != e.patch || wasCommit != commit
	}
}

// Folder returns the entry of the project's root (".") or of a workspace folder. It is never nil.
func (l *Lock) Folder(rel string) *Entry {
	if e := l.folders[rel]; e != nil {
		return e
	}
	return &Entry{Local: true, key: rel}
}

// Dependency returns what from's dependency on name@spec is locked to, or nil.
func (l *Lock) Dependency(from *Entry, name, spec string) *Entry {
	if from == nil {
		return nil
	}
	return l.dependency(from, name, spec)
}

// Find returns an entry for that version of a package, or nil.
func (l *Lock) Find(name, version string) *Entry { return l.releases[name+"@"+version] }

// tarball says where a release comes from, given its recorded source. The registry's own
// URLs give "", so that the user's registry and credentials apply.
func (l *Lock) tarball(source, name, version string) string {
	file, _, _ := strings.Cut(source, "#")
	if local, ok := strings.CutPrefix(file, "file:"); ok {
		if filepath.IsAbs(local) {
			return local
		}
		return filepath.Join(l.root, local)
	}
	isOfRegistry := strings.Contains(file, "/-/") && strings.HasSuffix(file, "/"+path.Base(name)+"-"+version+".tgz")
	if isOfRegistry {
		return ""
	}
	return source
}

func isTarball(source string) bool {
	return strings.HasSuffix(source, ".tgz") || strings.HasSuffix(strings.TrimSuffix(source, ".gz"), ".tar")
}

// Dependencies returns what an entry's dependencies are locked to, by the names that it imports them by.
func (l *Lock) Dependencies(e *Entry) map[string]*Entry {
	locked := map[string]*Entry{}
	for name, spec := range e.specs {
		to := l.dependency(e, name, spec)
		if to != nil {
			locked[name] = to
		}
	}
	return locked
}
