package smoke

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/wheel/metadata"
)

// modulesOf lists a wheel's outermost packages and modules, looking through namespace packages.
func modulesOf(wheel string) ([]string, error) {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", wheel, err)
	}
	defer archive.Close()
	has := map[string]bool{}
	for _, file := range archive.File {
		has[file.Name] = true
	}
	var modules []string
	for name := range has {
		stem, isSource := strings.CutSuffix(name, ".py")
		parts := strings.Split(stem, "/")
		for depth := 1; depth < len(parts); depth++ {
			if has[path.Join(parts[:depth]...)+"/__init__.py"] {
				parts = parts[:depth]
			}
		}
		// A dot in a folder's name, as in NAME.data, puts it out of import's reach.
		module := strings.Join(parts, ".")
		importable := isSource && !strings.Contains(stem, ".") && metadata.CheckModule(module) == nil
		if importable && path.Base(stem) != "__main__" {
			modules = append(modules, module)
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules), nil
}

const installedFirst = `import os, sys
from importlib.machinery import PathFinder

class InstalledFirst:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in %q.split():
            return PathFinder.find_spec(name, [os.path.dirname(__file__)])

sys.meta_path.insert(0, InstalledFirst)
`

// preferInstalled has a venv's Python take these modules from its packages. It would look in the
// working folder first, and the project's sources there would pass for a broken wheel.
func preferInstalled(packages string, modules []string) error {
	var names []string
	for _, module := range modules {
		name, _, _ := strings.Cut(module, ".")
		names = append(names, name)
	}
	const hook = "_nodewheel_smoke"
	return errors.Join(
		os.WriteFile(filepath.Join(packages, hook+".py"), fmt.Appendf(nil, installedFirst, strings.Join(names, " ")), 0o600),
		os.WriteFile(filepath.Join(packages, hook+".pth"), []byte("import "+hook+"\n"), 0o600),
	)
}
