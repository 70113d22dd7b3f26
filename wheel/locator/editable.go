package locator

import (
	"github.com/pelletier/go-toml/v2"

	"nodewheel/exe/target"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/metadata"
)

// EditableSources is the folder of an editable project that goes on Python's path.
const EditableSources = "src"

// EditableProject is a project that `pip install -e` installs offline, as this version of the runtime package.
func (s Settings) EditableProject(version metadata.Version, host target.Platform) ([]archive.File, error) {
	const backend = "editable_backend"
	files, commands := append(s.ModuleFiles(), s.Console(host)), s.EntryPoints()
	for i := range files {
		files[i].Name = EditableSources + "/" + files[i].Name
	}
	// uv installs again only when pyproject.toml changes, so it repeats what the backend knows.
	pyproject, err := toml.Marshal(map[string]map[string]any{
		"build-system": {"requires": []string{}, "build-backend": backend, "backend-path": []string{"."}},
		"project":      {"name": s.Project, "version": version.String(), "requires-python": RequiresPython, "scripts": commands},
	})
	core := metadata.Core{MetadataVersion: "2.4", Name: s.Project, Version: version.String(), RequiresPython: RequiresPython}
	wheel := metadata.WheelFile{WheelVersion: "1.0", Generator: "nodewheel", RootIsPurelib: "true", Tags: []string{"py3-none-any"}}
	source := render(backend+".py", map[string]string{
		"_STEM": quote(metadata.EscapeName(s.Project) + "-" + version.String()),
		"_DIST_INFO": dict(map[string]string{
			"METADATA":         quote(string(core.Bytes())),
			"WHEEL":            quote(string(wheel.Bytes())),
			"entry_points.txt": quote(string(metadata.EntryPoints{metadata.ConsoleScripts: commands}.Bytes())),
		}),
	})
	return append(files, archive.File{Name: backend + ".py", Data: source}, archive.File{Name: "pyproject.toml", Data: pyproject}), err
}
