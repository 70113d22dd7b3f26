package pyproject

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/git"
	"nodewheel/wheel/metadata"
)

// A plain project names no backend and has no settings for one. Installers would give it to
// setuptools, which leaves data files behind. The project never chose that, so its wheel holds
// the code that setuptools would find, and also the data files beside it that git does not ignore.

var setupSections = regexp.MustCompile(`(?m)^\[(options|metadata)`)

func (p *Project) hasSetuptoolsSettings(tool table) bool {
	config, _ := os.ReadFile(p.path("setup.cfg"))
	hasTable := tool["setuptools"] != nil || tool["setuptools_scm"] != nil
	return hasTable || setupSections.Match(config) || slices.ContainsFunc([]string{"setup.py", "MANIFEST.in"}, p.has)
}

// selectByLayout selects all of src/, or else the packages at the top. It reports whether
// setuptools would too: at the top it takes only one.
func (p *Project) selectByLayout() bool {
	s := &p.selection
	code := []string{"*.py", "*.pyi", "py.typed"} // It ships even if git ignores it, as generated code often is.
	*s = selection{packages: p.discover(), artifacts: code, ignoreVCS: true, asksGit: true}
	_ = s.setSources(nil) // only a setting can be wrong
	return len(s.packages) == 1 || len(s.packages) > 1 && p.has("src")
}

// notPackages are the top-level names that setuptools passes over.
var notPackages = strings.Fields(`bench benchmark benchmarks bin build ci conftest dist doc docs documentation
	example examples manage noxfile scripts setup tasks test tests tools util utils venv env`)

// discover lists the packages and modules in src/, or else at the top.
func (p *Project) discover() []string {
	folder, inSrc := "", p.has("src")
	if inSrc {
		folder = "src/"
	}
	var packages, modules []string
	hasFolders := false
	entries, _ := os.ReadDir(p.path(folder)) // an unreadable folder holds no package
	for _, entry := range entries {
		name, isModule := strings.CutSuffix(entry.Name(), ".py")
		importable := metadata.CheckModule(name) == nil && !strings.Contains(name, ".") && name != "__pycache__"
		switch {
		case !importable:
		case !inSrc && (slices.Contains(notPackages, name) || name[0] == '_'):
		case isModule:
			modules = append(modules, folder+entry.Name())
		case p.has(folder+name+"/__init__.py") || inSrc && entry.IsDir():
			packages = append(packages, folder+name)
		case entry.IsDir():
			hasFolders = true
		}
	}
	// At the top, any folder may be a namespace package, which setuptools prefers to modules.
	if !inSrc && (len(packages) > 0 || hasFolders) {
		return packages
	}
	return append(packages, modules...)
}

// ignoredFiles lists what git ignores in the selected packages. Unlike for hatchling, every .gitignore counts.
func (p *Project) ignoredFiles(ctx context.Context) (map[string]bool, error) {
	if !p.selection.asksGit || git.Root(p.Dir) == "" {
		return nil, nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
	listed, err := git.List(ctx, p.Dir, append(args, p.selection.packages...)...)
	ignored := map[string]bool{}
	for _, file := range listed {
		ignored[file] = true
	}
	return ignored, err
}
