package wheel

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/pyproject"
)

// runtimeFolder, in the runtime's module, holds the executable and all that goes with it.
const runtimeFolder = "runtime"

// An ownProject is a team's own runtime package.
type ownProject struct {
	project *pyproject.Project
	module  string
	dir     string // the module's folder on disk
}

func loadOwnProject(r Runtime) (*ownProject, error) {
	project, err := loadProject(r.Project, r.SkipHooks, "[runtime]",
		"state it in [project] and hatchling's settings, or remove runtime.project to get a generated package")
	if err != nil {
		return nil, err
	}
	if r.Name != "" && metadata.NormalizeName(r.Name) != metadata.NormalizeName(project.Core.Name) {
		return nil, fmt.Errorf("runtime.name is %s, but %s names the project %s; remove runtime.name", r.Name, project.File, project.Core.Name)
	}
	folders, err := project.Packages(func(name string) bool { return strings.Contains(name, "/"+runtimeFolder+"/") })
	if err != nil {
		return nil, err
	}
	var outermost []string
	for module := range folders {
		if parent := strings.TrimSuffix(module, path.Ext(module)); parent == module || folders[parent] == "" {
			outermost = append(outermost, module)
		}
	}
	slices.Sort(outermost)
	if r.Module == "" && len(outermost) == 1 {
		r.Module = outermost[0]
	}
	if folders[r.Module] == "" {
		return nil, fmt.Errorf("%s: runtime.module must name the package, with an __init__.py, that gets the executable; the project ships %q", project.File, outermost)
	}
	return &ownProject{project, r.Module, folders[r.Module]}, nil
}

// ownContents lists the team's files, less what any build has put among them.
func (r *runtimePackage) ownContents(ctx context.Context) (archive.Contents, error) {
	dir := filepath.Join(r.own.dir, runtimeFolder)
	products, _, err := syncedNames(dir)
	if err != nil {
		return archive.Contents{}, err
	}
	if _, err := r.configIsProduct(ctx, dir, products); err != nil {
		return archive.Contents{}, err
	}
	programs, prefix := r.programNames(), r.settings.Folder()+"/"+runtimeFolder+"/"
	c, err := r.own.project.Contents(ctx, func(name string) bool {
		name, inside := strings.CutPrefix(name, prefix)
		top, _, _ := strings.Cut(name, "/")
		return inside && (top == carrierFolder || programs[top] || slices.Contains(products, top) ||
			name == r.settings.DefaultConfig || strings.HasPrefix(top, partialPrefix))
	})
	for _, f := range c.Files {
		for _, p := range target.Supported() {
			if strings.HasPrefix(f.Name, prefix+r.settings.Executable(p)) {
				return c, fmt.Errorf("%s is named like a sidecar, but no [[exe.sidecar]] has its suffix on %s; remove the file, or add the sidecar", f.Source, p)
			}
		}
	}
	return c, err
}

// configIsProduct reports whether the default config in dir is a build's copy, and not a source that the
// team keeps there. It refuses a default config that would replace a different source.
func (r *runtimePackage) configIsProduct(ctx context.Context, dir string, synced []string) (bool, error) {
	name := r.settings.DefaultConfig
	switch held := filepath.Join(dir, name); {
	case name == "" || sameFile(held, r.defaultConfig):
		return false, nil
	// Where the .gitignore is the team's own, it is the only record of what was synced.
	case !exists(held) || slices.Contains(synced, name) || len(synced) == 0 && exists(filepath.Join(dir, ignoreFile)) && askGit(ctx, dir, name) == ignored:
		return true, nil
	case archive.File{Source: held}.Equal(archive.File{Source: r.defaultConfig}):
		return false, nil
	default:
		return false, fmt.Errorf("runtime.default-config names %s, but the project has another %s; point the setting there, or remove that file", r.defaultConfig, held)
	}
}
