package wheel

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/pyproject"
)

// An OwnProject is a team's own runtime package.
type OwnProject struct {
	Dir        string // holds its pyproject.toml
	RuntimeDir string // the runtime/ folder of its module

	project *pyproject.Project
	module  string
}

func loadOwnProject(r Runtime) (*OwnProject, error) {
	project, err := loadProject(r.Project, r.SkipHooks, "[runtime]",
		"state it in [project] and hatchling's settings, or remove runtime.project to get a generated package")
	if err != nil {
		return nil, setting.Errorf("runtime.project", "%w", err)
	}
	if r.Name != "" && metadata.NormalizeName(r.Name) != metadata.NormalizeName(project.Core.Name) {
		return nil, setting.Errorf("runtime.name", "it is %s, but %s names the project %s; remove runtime.name", r.Name, project.File, project.Core.Name)
	}
	folders, err := project.Packages(func(name string) bool { return strings.Contains(name, "/"+locator.RuntimeFolder+"/") })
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
		return nil, setting.Errorf("runtime.module", "it must name the package, with an __init__.py, that gets the executable; "+
			"%s ships %q", project.File, outermost)
	}
	runtimeDir := filepath.Join(folders[r.Module], locator.RuntimeFolder)
	return &OwnProject{Dir: filepath.Dir(project.File), RuntimeDir: runtimeDir, project: project, module: r.Module}, nil
}

// ownContents lists the team's files, less what any build has put among them.
func (r *RuntimePackage) ownContents(ctx context.Context) (archive.Contents, error) {
	products, err := r.Products(ctx, r.Own.RuntimeDir)
	if err != nil {
		return archive.Contents{}, err
	}
	omitted := slices.Concat(products.Names, products.Stale, []string{r.Settings.DefaultConfig})
	c, err := r.Own.project.Contents(ctx, func(name string) bool {
		name, inside := strings.CutPrefix(name, r.inWheel(""))
		top, _, _ := strings.Cut(name, "/")
		return inside && (slices.Contains(omitted, top) || strings.HasPrefix(top, files.PartialPrefix))
	})
	// Where the .gitignore is the team's, nothing records a sidecar that the config no longer has.
	for _, f := range c.Files {
		for _, p := range target.Supported() {
			name := strings.TrimPrefix(f.Name, r.inWheel(""))
			if strings.HasPrefix(name, r.Settings.Executable(p)) && IsIgnored(ctx, r.Own.RuntimeDir, name) {
				return c, fmt.Errorf("%s is ignored by git and named like a sidecar, but no [[exe.sidecar]] has its "+
					"suffix on %s; remove the file, or add the sidecar", f.Source, p)
			}
		}
	}
	return c, err
}
