// Package pyproject reads a Python project as its build backend would, without running Python.
// A project whose wheel only its backend can know is refused.
package pyproject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/suggest"
	"nodewheel/internal/textfile"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/metadata"
)

// A Project is a pyproject.toml that can be built without its backend.
type Project struct {
	File        string        // the pyproject.toml
	Core        metadata.Core // without a version, which the release gives, or a readme or licence, which Contents adds
	EntryPoints metadata.EntryPoints

	root      string
	fields    projectTable
	selection selection
}

// A BackendError says that a project's wheel depends on something that only its backend can do.
type BackendError struct {
	File, Reason string
	Hook         bool // the wheel can be built without it, if the user says so
}

func (e *BackendError) Error() string { return e.File + ": " + e.Reason }

type document struct {
	BuildSystem struct {
		Requires []string `toml:"requires"`
		Backend  string   `toml:"build-backend"`
	} `toml:"build-system"`
	Project projectTable `toml:"project"`
	Tool    struct {
		Hatch hatchTable `toml:"hatch"`
	} `toml:"tool"`
}

// Load reads the project in dir, which may also name the pyproject.toml itself. It opens none of the files
// that the project names, which the app's build may still generate.
func Load(dir string, skipHooks bool) (*Project, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if filepath.Base(root) == "pyproject.toml" {
		root = filepath.Dir(root)
	}
	p := &Project{File: filepath.Join(root, "pyproject.toml"), root: root}
	var (
		doc document
		raw table
	)
	switch err := cmp.Or(textfile.TOML(p.File, &raw), textfile.TOML(p.File, &doc)); {
	case errors.Is(err, fs.ErrNotExist) && p.has("setup.py"):
		return nil, p.needsBackend("it is missing, and setup.py is a program that only setuptools can run")
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; `project` must name a folder that holds a pyproject.toml", p.File)
	case err != nil:
		return nil, err
	}
	if err := p.checkKeys(raw.at("project"), doc.Project.Dynamic); err != nil {
		return nil, err
	}
	p.fields = doc.Project
	if err := p.readMetadata(doc.Project); err != nil {
		return nil, fmt.Errorf("%s: %w", p.File, err)
	}
	hooks, err := p.readBackend(doc, raw.at("tool"))
	if err != nil {
		return nil, err
	}
	if len(hooks) > 0 && !skipHooks {
		return nil, &BackendError{p.File, "it has a build hook, which nodewheel cannot run: " + hooks[0], true}
	}
	return p, nil
}

func (p *Project) checkKeys(project table, dynamic []string) error {
	if project == nil {
		return p.needsBackend("it has no [project] table, so only its backend knows its metadata")
	}
	for _, key := range project.keys() {
		if !slices.Contains(projectKeys, key) {
			return fmt.Errorf("%s: [project] has no key %q%s", p.File, key, suggest.Hint(key, projectKeys))
		}
	}
	for _, key := range dynamic {
		if key != "version" {
			return p.needsBackend(fmt.Sprintf("project.dynamic lists %q, which only its backend can fill in", key))
		}
	}
	return nil
}

// Contents lists what the project's wheel holds. It neither enters nor lists a path for which skip,
// given its name in the wheel, is true.
func (p *Project) Contents(ctx context.Context, skip func(name string) bool) (archive.Contents, error) {
	c, t := archive.Contents{Core: p.Core, EntryPoints: p.EntryPoints}, p.fields
	err := errors.Join(p.readReadme(&c.Core, t.Readme), p.readLicense(&c.Core, t.License), p.findLicenseFiles(&c.Core, t.LicenseFiles),
		p.listFiles(ctx, &c, skip))
	if err != nil {
		return c, fmt.Errorf("%s: %w", p.File, err)
	}
	for _, name := range c.Core.LicenseFiles {
		c.Info = append(c.Info, archive.File{Name: "licenses/" + name, Source: p.path(name)})
	}
	return c, nil
}

// Packages gives the folder of each Python package that the project ships, by the name that imports it.
// skip is as for Contents. Files that are not generated yet are no error.
func (p *Project) Packages(skip func(name string) bool) (map[string]string, error) {
	l, err := p.newLister(skip)
	if err != nil {
		return nil, err
	}
	selected, err := l.selected()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.File, err)
	}
	folders := map[string]string{}
	for _, f := range selected {
		if path.Base(f.Name) == "__init__.py" {
			folders[strings.ReplaceAll(path.Dir(f.Name), "/", ".")] = filepath.Dir(f.Source)
		}
	}
	return folders, nil
}

func (p *Project) needsBackend(reason string) error {
	return &BackendError{File: p.File, Reason: reason}
}

// path resolves a path as the project's file writes it.
func (p *Project) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(p.root, name)
}

func (p *Project) has(name string) bool { return files.Exists(p.path(name)) }

// A table is TOML whose keys matter more than its values.
type table map[string]any

// at is the table at a path of keys, or nil.
func (t table) at(keys ...string) table {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t)) }
