package pyproject

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/wheel/archive"
)

var (
	litterFolders = strings.Fields(`__pycache__ .venv .git .hg .hatch .tox .nox .pixi
		.ruff_cache .pytest_cache .mypy_cache`)
	litterFiles = []string{".DS_Store", ".git"}
)

// A lister applies a project's selection to its folder. The paths that patterns match are relative to the
// project, or for a mapped folder are where it is mapped to; a name is such a path after `sources`.
type lister struct {
	*Project
	include, exclude, artifacts patterns
	prefixes                    []string        // the keys of sources, sorted
	reserved                    map[string]bool // names that force-include moves or replaces
	leftOut                     map[string]bool // paths
	skip                        func(name string) bool
}

// A rule says whether a file that was found is taken.
type rule func(path string, inPackage bool) bool

func (p *Project) listFiles(ctx context.Context, c *archive.Contents, skip func(string) bool) error {
	l, err := p.newLister(skip)
	if err != nil {
		return err
	}
	s := p.selection
	if l.leftOut, err = p.ignoredFiles(ctx); err != nil {
		return err
	}
	sboms := map[string]string{}
	for _, file := range s.SBOMFiles {
		sboms[file] = path.Base(file)
	}

	c.Files, err = l.selected()
	problems := []error{err}
	list := func(prefix string, mapping map[string]string, take rule) []archive.File {
		files, err := l.mapped(mapping, take)
		problems = append(problems, err)
		for i := range files {
			files[i].Name = prefix + files[i].Name
		}
		return files
	}
	c.Files = append(c.Files, list("", s.forceInclude, nil)...)
	scripts := list("scripts/", s.SharedScripts, l.takesNamed)
	c.Data = append(list("data/", s.SharedData, l.takesNamed), scripts...)
	c.Info = append(list("sboms/", sboms, l.takesNamed), list("extra_metadata/", s.ExtraMetadata, l.takesNamed)...)
	if err := errors.Join(problems...); err != nil {
		return err
	}
	if len(c.Files)+len(c.Data) == 0 && !s.BypassSelection {
		return errors.New("its settings and .gitignore leave no file for the wheel; check packages, " +
			"include and exclude")
	}
	return usePythonShebang(c.Data[len(c.Data)-len(scripts):])
}

// selected lists the files that the settings select, without those that they force in.
func (l *lister) selected() ([]archive.File, error) {
	roots := l.selection.onlyInclude
	if len(roots) == 0 {
		roots = l.selection.packages
	}
	if len(roots) == 0 {
		return l.walk(l.Dir, "", l.takesFound, true, map[string]bool{})
	}
	named := map[string]string{}
	for _, root := range roots {
		if root = relative(root); !filepath.IsLocal(root) {
			return nil, fmt.Errorf("%q is outside the project; only force-include may name such a path", root)
		}
		named[root] = root
	}
	return l.mapped(named, l.takesNamed)
}

func (p *Project) newLister(skip func(string) bool) (*lister, error) {
	s := p.selection
	excluded := []string{"*.py[cdo]", "/dist"}
	if !s.ignoreVCS {
		ignored, err := vcsPatterns(p.Dir)
		if err != nil {
			return nil, err
		}
		excluded = append(excluded, ignored...)
	}
	l := &lister{
		Project: p, include: compile(s.include), artifacts: compile(s.artifacts),
		exclude:  compile(append(excluded, s.exclude...)),
		prefixes: slices.Sorted(maps.Keys(s.sources)), reserved: map[string]bool{}, skip: skip,
	}
	for source, target := range s.forceInclude {
		if inside, ok := strings.CutPrefix(p.path(source), p.Dir+string(filepath.Separator)); ok {
			l.reserved[l.name(filepath.ToSlash(inside))] = true
		} else if info, err := os.Stat(p.path(source)); err == nil && !info.IsDir() {
			l.reserved[l.name(relative(target))] = true
		}
	}
	return l, nil
}

func (l *lister) name(path string) string {
	for _, prefix := range l.prefixes {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			return l.selection.sources[prefix] + rest
		}
	}
	return path
}

// takesNamed judges a file in a folder that the settings name.
func (l *lister) takesNamed(file string, inPackage bool) bool {
	s := l.selection
	excluded := s.nothing || l.leftOut[file] || l.exclude.match(file)
	outsidePackages := s.onlyPackages && !inPackage
	return l.artifacts.match(file) || !excluded && !outsidePackages
}

// takesFound judges a file anywhere in the project.
func (l *lister) takesFound(file string, inPackage bool) bool {
	included := len(l.include) == 0 || l.include.match(file) || l.artifacts.match(file)
	return included && l.takesNamed(file, inPackage)
}

// mapped lists files and folders at the paths that they are mapped to. A nil rule forces them in.
func (l *lister) mapped(mapping map[string]string, take rule) ([]archive.File, error) {
	var files []archive.File
	for _, source := range slices.Sorted(maps.Keys(mapping)) {
		target := relative(mapping[source])
		info, err := os.Stat(l.path(source))
		switch name := l.name(target); {
		case l.skip(name):
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("its settings name %s, which does not exist; build it first, or correct the path",
				source)
		case err != nil:
			return nil, err
		case info.IsDir():
			found, err := l.walk(l.path(source), target, take, false, map[string]bool{})
			if err != nil {
				return nil, err
			}
			files = append(files, found...)
		case take == nil || !l.reserved[name]:
			files = append(files, archive.File{Name: name, Source: l.path(source)})
		}
	}
	return files, nil
}

// walk lists the files below dir, whose path is at. It follows links, and enters each real folder once.
func (l *lister) walk(dir, at string, take rule, wholeProject bool, seen map[string]bool) ([]archive.File, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || seen[resolved] {
		return nil, err
	}
	seen[resolved] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	inPackage := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "__init__.py" })
	var files []archive.File
	for _, entry := range entries {
		source, here := filepath.Join(dir, entry.Name()), path.Join(at, entry.Name())
		name := l.name(here)
		switch {
		case l.skip(name):
		case !isFolder(source, entry):
			passedOver := slices.Contains(litterFiles, entry.Name()) || l.reserved[name]
			if !passedOver && (take == nil || take(here, inPackage)) {
				files = append(files, archive.File{Name: name, Source: source})
			}
		case slices.Contains(litterFolders, entry.Name()):
		case wholeProject && l.reserved[here]:
		case wholeProject && l.selection.skipExcludedDirs && l.exclude.match(here+"/"):
		default:
			below, err := l.walk(source, here, take, wholeProject, seen)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		}
	}
	return files, nil
}

func isFolder(path string, entry fs.DirEntry) bool {
	if entry.Type() != fs.ModeSymlink {
		return entry.IsDir()
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

var pythonShebang = regexp.MustCompile(`^#!.*(?:pythonw?|pypyw?)[0-9.]*`)

// usePythonShebang starts each Python script with the line that installers replace with their interpreter.
func usePythonShebang(scripts []archive.File) error {
	for i, script := range scripts {
		data, err := os.ReadFile(script.Source)
		if err != nil {
			return err
		}
		if pythonShebang.Match(data) {
			scripts[i] = archive.File{Name: script.Name, Data: pythonShebang.ReplaceAll(data, []byte("#!python"))}
		}
	}
	return nil
}
