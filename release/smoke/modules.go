package smoke

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/sys"
	"nodewheel/wheel/metadata"
)

// installs is what some wheels put into an environment.
type installs struct {
	modules  []string
	commands []string // their Python entry points
	programs []string // the other files among the commands, which may be sidecars
}

func readWheels(paths []string) (found installs, err error) {
	for _, path := range paths {
		if err := found.add(path); err != nil {
			return found, fmt.Errorf("%s: %w", path, err)
		}
	}
	return found, nil
}

func (in *installs) add(wheel string) error {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return err
	}
	defer archive.Close()
	has := map[string]bool{}
	for _, file := range archive.File {
		has[file.Name] = true
		if ok, _ := path.Match("*.data/scripts/*", file.Name); ok {
			in.programs = append(in.programs, strings.TrimSuffix(path.Base(file.Name), sys.ExeSuffix))
		}
		if ok, _ := path.Match("*.dist-info/entry_points.txt", file.Name); ok {
			if err := in.addCommands(archive, file.Name); err != nil {
				return err
			}
		}
	}
	in.modules = append(in.modules, modulesOf(has)...)
	return nil
}

func (in *installs) addCommands(archive fs.FS, name string) error {
	text, err := fs.ReadFile(archive, name)
	if err != nil {
		return err
	}
	points, err := metadata.ParseEntryPoints(text)
	for command, object := range points[metadata.ConsoleScripts] {
		needsExtra := strings.Contains(object, "[")
		if !needsExtra {
			in.commands = append(in.commands, command)
		}
	}
	return err
}

// modulesOf lists the outermost packages and modules among a wheel's files, looking through namespace packages.
func modulesOf(has map[string]bool) []string {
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
	return slices.Compact(modules)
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
	source := fmt.Appendf(nil, installedFirst, strings.Join(names, " "))
	return errors.Join(
		os.WriteFile(filepath.Join(packages, hook+".py"), source, 0o600),
		os.WriteFile(filepath.Join(packages, hook+".pth"), []byte("import "+hook+"\n"), 0o600),
	)
}
