package packlist

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"nodewheel/exe/npm"
	"nodewheel/internal/textfile"
)

// IgnoreFile is the name of npm's ignore files.
const IgnoreFile = ".npmignore"

// Ignores answers for the .npmignore files of one package. They look like .gitignore files, but git cannot judge them:
// npm ignores case, expands braces, and lets "!a/b" bring a file back from a folder that is left out.
// It is not safe for concurrent use.
type Ignores struct {
	dir      string
	manifest *npm.Manifest
	above    []string           // the workspace's folders whose .npmignore reaches the package
	folders  map[string]*folder // by path; nil for one that npm does not enter
}

// NewIgnores is for the package in dir. workspace is the root of the npm workspace that it is a member of, or "".
func NewIgnores(dir, workspace string, manifest *npm.Manifest) *Ignores {
	g := &Ignores{dir: dir, manifest: manifest, folders: map[string]*folder{}}
	for above := dir; workspace != "" && len(above) > len(workspace); {
		above = filepath.Dir(above)
		g.above = slices.Insert(g.above, 0, above)
	}
	return g
}

// Omits reports whether an .npmignore keeps a file out of npm's tarball, or all that a folder holds.
func (g *Ignores) Omits(name string, isDir bool) (bool, error) {
	if isDir {
		f, err := g.enter(name)
		return f == nil, err
	}
	f, err := g.enter(path.Dir(name))
	return f == nil || !f.takes(split(path.Base(name)), false, false), err
}

// A folder is one that npm enters.
type folder struct {
	parent *folder
	name   string
	rules  []rule
	// open is false if npm enters only to look for what a "!" above brings back. Its own rules then add nothing.
	open bool
}

func (g *Ignores) enter(dir string) (*folder, error) {
	if f, known := g.folders[dir]; known {
		return f, nil
	}
	if dir == "." {
		rules, err := g.topRules()
		g.folders[dir] = &folder{rules: rules}
		return g.folders[dir], err
	}
	parent, err := g.enter(path.Dir(dir))
	name := split(path.Base(dir))
	if err != nil || parent == nil || !parent.takes(name, true, false) {
		g.folders[dir] = nil
		return nil, err
	}
	f := &folder{parent: parent, name: name[0]}
	f.open = parent.takes(name, false, false) || parent.takes(append(name, ""), false, false)
	f.rules, err = readRules(filepath.Join(g.dir, dir))
	// A file that "files" names outranks the .npmignore beside it, though only one folder down.
	for _, listed := range g.manifest.Files {
		listed = path.Clean("/" + listed)[1:]
		if path.Dir(listed) == dir && parent.parent == nil && g.isFile(listed) {
			f.rules = append(f.rules, parseRule("!"+path.Base(listed)))
		}
	}
	g.folders[dir] = f
	return f, err
}

func (g *Ignores) isFile(name string) bool {
	info, err := os.Stat(filepath.Join(g.dir, name))
	return err == nil && !info.IsDir()
}

// topRules are those of the package's own folder, where "files" takes the place of every .npmignore.
func (g *Ignores) topRules() (rules []rule, err error) {
	if g.manifest.Files != nil {
		return nil, nil
	}
	for _, dir := range append(g.above, g.dir) {
		more, err := readRules(dir)
		if err != nil {
			return nil, err
		}
		rules = append(rules, more...)
	}
	if rules == nil {
		return nil, nil
	}
	kept := []string{"package.json", "{readme,copying,license,licence}{,.*[^~$]}", g.manifest.Main}
	for _, file := range slices.AppendSeq(kept, maps.Values(g.manifest.Bin)) {
		if file != "" {
			rules = append(rules, parseRule("!/"+file))
		}
	}
	return rules, nil
}

// takes judges a path below the folder by the rules from the top of the package down. The last that matches decides.
func (f *folder) takes(parts []string, isDir, deeper bool) bool {
	taken := true
	if f.parent != nil {
		taken = f.parent.takes(append([]string{f.name}, parts...), isDir, true)
		if !taken && !f.open {
			return false
		}
	}
	for _, r := range f.rules {
		if r.negated != taken && r.matches(parts, isDir, deeper) {
			taken = r.negated
		}
	}
	return taken
}

// A rule is one line of an .npmignore.
type rule struct {
	globs   []glob
	negated bool
	floats  bool // it is a lone name, with or without a final slash, so it matches folders at any depth
}

func readRules(dir string) (rules []rule, err error) {
	text, err := textfile.Read(filepath.Join(dir, IgnoreFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			rules = append(rules, parseRule(line))
		}
	}
	return rules, err
}

func parseRule(line string) rule {
	text := strings.TrimLeft(line, "!")
	r := rule{globs: compile(text, pattern.NoGlobCase), negated: (len(line)-len(text))%2 == 1}
	r.floats = slices.ContainsFunc(r.globs, func(g glob) bool {
		endsInSlash := len(g) == 2 && g[1] != nil && g[1]("")
		return len(g) == 1 || endsInSlash
	})
	return r
}

// matches tries the spellings of a path that npm tries: with and without a slash in front, and for a folder also with
// one behind. A "!" also matches the folders on the way to what it names.
func (r rule) matches(parts []string, isDir, deeper bool) bool {
	spellings := [][]string{parts}
	if isDir && deeper && r.floats {
		spellings = append(spellings, parts[len(parts)-1:])
	}
	for _, relative := range spellings {
		for _, parts := range [][]string{relative, append([]string{""}, relative...)} {
			fitsAsFolder := isDir && r.fits(append(slices.Clip(parts), ""), false)
			if fitsAsFolder || r.fits(parts, isDir && r.negated) {
				return true
			}
		}
	}
	return false
}

func (r rule) fits(parts []string, orBelow bool) bool {
	return slices.ContainsFunc(r.globs, func(g glob) bool {
		parts := parts
		if len(g) == 1 { // A pattern without a slash is held to the last name alone.
			last := len(parts) - 1
			if parts[last] == "" {
				last--
			}
			parts = parts[last : last+1]
		}
		whole, below := g.match(parts)
		return whole || orBelow && below
	})
}
