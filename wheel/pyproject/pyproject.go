// Package pyproject reads a Python project without running Python, where it can do so exactly: a
// hatchling project with static metadata and no hooks, or a plain one that names no backend. Of any
// other project it reads little more than which backend must build it.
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
	"nodewheel/wheel/backend"
	"nodewheel/wheel/metadata"
)

// A Project is a folder with a pyproject.toml or a setup.py.
type Project struct {
	Dir, File   string
	Core        metadata.Core // without a version, which the release gives, or a readme or licence, which Contents adds
	EntryPoints metadata.EntryPoints

	// Backend is set if only it knows the wheel. Core then has at most a name and requirements.
	Backend           *backend.System
	HidesRequirements bool // only the backend knows them
	HasHooks          bool // the backend will run build hooks that could be skipped

	fields     projectTable
	selection  selection
	skipsHooks bool
}

type document struct {
	Project projectTable `toml:"project"`
	Tool    struct {
		Hatch hatchTable `toml:"hatch"`
	} `toml:"tool"`
}

// Load reads the project in dir, which may also name the pyproject.toml itself. It opens none of the files
// that the project names, which the app's build may still generate.
func Load(dir string, skipHooks bool) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if filepath.Base(dir) == "pyproject.toml" {
		dir = filepath.Dir(dir)
	}
	p := &Project{Dir: dir, File: filepath.Join(dir, "pyproject.toml")}
	var raw table
	var stated struct {
		System backend.System `toml:"build-system"`
	}
	err = cmp.Or(textfile.TOML(p.File, &raw), textfile.TOML(p.File, &stated))
	switch {
	case errors.Is(err, fs.ErrNotExist) && p.has("setup.py"):
		p.File = p.path("setup.py")
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; name a folder that holds a pyproject.toml or a setup.py", p.File)
	case err != nil:
		return nil, err
	}
	system := buildSystem(stated.System, raw.at("tool"))
	byHatchling := system.Backend == hatchlingBackend && len(system.Path) == 0
	isPlain := raw["build-system"] == nil && !p.hasSetuptoolsSettings(raw.at("tool"))

	exact := false
	switch {
	case !isStatic(raw.at("project")):
	case byHatchling:
		if exact, err = p.readHatchProject(raw, skipHooks); err != nil {
			return nil, err
		}
	case isPlain:
		exact = p.selectByLayout()
		if exact {
			if _, err := p.readProject(raw); err != nil {
				return nil, err
			}
		}
	}
	if !exact {
		p.leaveToBackend(system, raw)
	}
	return p, nil
}

// readProject reads [project]. Unlike most backends it refuses an unknown key, which is a typo.
func (p *Project) readProject(raw table) (doc document, err error) {
	for _, key := range slices.Sorted(maps.Keys(raw.at("project"))) {
		if !slices.Contains(projectKeys, key) {
			return doc, fmt.Errorf("%s: [project] has no key %q%s", p.File, key, suggest.Hint(key, projectKeys))
		}
	}
	if err := textfile.TOML(p.File, &doc); err != nil {
		return doc, err
	}
	p.fields = doc.Project
	if err := p.readMetadata(doc.Project); err != nil {
		return doc, fmt.Errorf("%s: %w", p.File, err)
	}
	return doc, nil
}

// Contents lists what the wheel of a project with no Backend holds.
// It neither enters nor lists a path for which skip, given its name in the wheel, is true.
func (p *Project) Contents(ctx context.Context, skip func(name string) bool) (archive.Contents, error) {
	c, t := archive.Contents{Core: p.Core, EntryPoints: p.EntryPoints}, p.fields
	err := errors.Join(p.readReadme(&c.Core, t.Readme), p.readLicense(&c.Core, t.License),
		p.findLicenseFiles(&c.Core, t.LicenseFiles), p.listFiles(ctx, &c, skip))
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

// path resolves a path as the project's file writes it.
func (p *Project) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(p.Dir, name)
}

func (p *Project) has(name string) bool { return files.Exists(p.path(name)) }

// UnmadeArtifacts lists the files that hatchling's `artifacts` names one by one, and that none of paths is.
// A pattern is not held to that: many a project lists *.so, and has none.
func (p *Project) UnmadeArtifacts(paths []string) (unmade []string) {
	if p.selection.asksGit || p.skipsHooks { // The patterns are ours, or the hooks may be what makes the files.
		return nil
	}
	for _, line := range p.selection.artifacts {
		artifact := compile([]string{line})
		isIt := func(path string) bool {
			name, err := filepath.Rel(p.Dir, path)
			return err == nil && artifact.match(filepath.ToSlash(name))
		}
		if !strings.ContainsAny(line, "*?[!") && !slices.ContainsFunc(paths, isIt) {
			unmade = append(unmade, filepath.Join(p.Dir, line))
		}
	}
	return unmade
}
