package wheel

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
	"nodewheel/wheel/metadata"
)

// An OwnProject is a team's own runtime package.
type OwnProject struct {
	Dir        string // holds its pyproject.toml
	RuntimeDir string // the runtime/ folder of its module
}

// loadOwnProject returns the module that gets the executable.
func (r *RuntimePackage) loadOwnProject(config Runtime) (module string, err error) {
	if err := r.loadProject(config.Project, config.SkipHooks, config.Tree); err != nil {
		return "", err
	}
	if config.Name != "" && !metadata.SameName(config.Name, r.core.Name) {
		return "", setting.Errorf("runtime.name", "it is %s, but %s names the project %s; remove runtime.name",
			config.Name, r.origin, r.core.Name)
	}
	folders, err := r.project.Packages(func(name string) bool {
		return strings.Contains(name, "/"+locator.RuntimeFolder+"/")
	})
	if err != nil {
		return "", err
	}
	var outermost []string
	for module := range folders {
		parent := strings.TrimSuffix(module, path.Ext(module)) // acme, for acme.runtime
		if parent == module || folders[parent] == "" {
			outermost = append(outermost, module)
		}
	}
	slices.Sort(outermost)
	module = cmp.Or(config.Module, metadata.EscapeName(r.core.Name))
	if config.Module == "" && len(outermost) == 1 {
		module = outermost[0]
	}
	if folders[module] == "" {
		return "", setting.Errorf("runtime.module", "it must name the package, with an __init__.py, that gets the "+
			"executable; %s ships %q", r.origin, outermost)
	}
	r.Own = &OwnProject{Dir: r.project.Dir, RuntimeDir: filepath.Join(folders[module], locator.RuntimeFolder)}
	return module, nil
}

// ownContents lists the team's files, less what any build has put among them.
func (r *RuntimePackage) ownContents(ctx context.Context) (archive.Contents, error) {
	products, err := r.Products(ctx, r.Own.RuntimeDir)
	if err != nil {
		return archive.Contents{}, err
	}
	omitted := slices.Concat(products.Names, products.Stale, []string{r.Settings.DefaultConfig})
	c, err := r.listFiles(ctx, func(name string) bool {
		name, inside := strings.CutPrefix(name, r.inWheel(""))
		top, _, _ := strings.Cut(name, "/")
		return inside && (slices.Contains(omitted, top) || strings.HasPrefix(top, files.PartialPrefix))
	})
	if err != nil {
		return c, err
	}
	init := r.Settings.Folder() + "/__init__.py"
	if !hasFile(c.Files, init) {
		return c, setting.Errorf("runtime.module", "the project's wheel has no %s; name a package that it ships", init)
	}
	// Where the .gitignore is the team's, nothing records a sidecar that the config no longer has.
	for _, f := range c.Files {
		for _, p := range target.Supported() {
			name := strings.TrimPrefix(f.Name, r.inWheel(""))
			if strings.HasPrefix(name, p.SidecarName(r.Settings.Executable(p), "")) &&
				git.WouldIgnore(ctx, filepath.Join(r.Own.RuntimeDir, name)) {
				return c, fmt.Errorf("%s is ignored by git and named like a sidecar, but no [[exe.sidecar]] has its "+
					"suffix on %s; remove the file, or add the sidecar", filepath.Join(r.Own.RuntimeDir, name), p)
			}
		}
	}
	return c, nil
}
