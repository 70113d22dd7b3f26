package develop

import (
	"context"
	_ "embed"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"nodewheel/exe/target"
	"nodewheel/wheel"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
	"nodewheel/wheel/metadata"
)

// editableSources is the folder of the generated project that goes on Python's path.
const editableSources = "src"

//go:embed editable_backend.py
var backendSource []byte

// editableProject lists the files of a project in dir that `pip install -e` installs offline, as the runtime package.
func editableProject(ctx context.Context, set *wheel.Set, dir string) ([]archive.File, error) {
	const backend = "editable_backend"
	version, err := editableVersion(set.RuntimeSpecifiers(ctx))
	if err != nil {
		return nil, err
	}
	s := set.Runtime().Settings
	// The checkout may be shared with another machine, such as a container, whose executable is built here too.
	var layouts []locator.Layout
	for _, p := range target.Supported() {
		layouts = append(layouts, s.InPackage(p))
	}
	texts := append(slices.Concat(s.ModuleFiles(), s.SupportFiles(layouts...)),
		s.Main(s.ConsoleScripts()[s.Commands[0]]))
	commands := set.ConsoleScripts()
	points := metadata.EntryPoints{metadata.ConsoleScripts: commands, locator.PyInstallerGroup: s.PyInstallerHook()}
	for i, text := range texts {
		texts[i].Name = filepath.Join(dir, editableSources, text.Name)
	}
	// uv installs again only when pyproject.toml changes, so it repeats what the backend knows.
	pyproject, err := toml.Marshal(map[string]map[string]any{
		"build-system": {"requires": []string{}, "build-backend": backend, "backend-path": []string{"."}},
		"project": {
			"name": s.Project, "version": version.String(),
			"requires-python": locator.RequiresPython, "scripts": commands,
		},
	})
	core := metadata.Core{
		MetadataVersion: "2.4", Name: s.Project, Version: version.String(), RequiresPython: locator.RequiresPython,
	}
	tags := metadata.WheelFile{
		WheelVersion: "1.0", Generator: "nodewheel", RootIsPurelib: "true", Tags: []string{"py3-none-any"},
	}
	source := locator.Render(backendSource, map[string]any{
		"_STEM": metadata.EscapeName(s.Project) + "-" + version.String(),
		"_DIST_INFO": map[string]string{
			"METADATA":         string(core.Bytes()),
			"WHEEL":            string(tags.Bytes()),
			"entry_points.txt": string(points.Bytes()),
		},
	})
	return append(texts,
		archive.File{Name: filepath.Join(dir, backend+".py"), Data: source},
		archive.File{Name: filepath.Join(dir, "pyproject.toml"), Data: pyproject}), err
}

var releasePart = regexp.MustCompile(`(\d+!)?\d+(\.\d+)*`)

// editableVersion is a version of the runtime that the SDKs' sources accept, whose pins no release has rewritten.
func editableVersion(clauses []metadata.Specifier) (metadata.Version, error) {
	version := "0.0.0"
	for _, clause := range clauses {
		switch clause.Operator {
		case "==", "===":
			return metadata.ParseVersion(strings.TrimSuffix(clause.Version, ".*"))
		case ">=", "~=":
			version = clause.Version
		case ">":
			version = releasePart.FindString(clause.Version) + ".0.0.1"
		}
	}
	return metadata.ParseVersion(version)
}
