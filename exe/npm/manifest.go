// Package npm speaks to the Node package managers: it reads package.json, finds
// a project's root and manager, runs frozen installs and fetches single packages.
package npm

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/textfile"
)

// A Manifest is a package.json.
type Manifest struct {
	Name, Version, Description, License, Homepage string

	Main    string            // a clean slash path, or ""
	Bin     map[string]string // command -> clean slash path in the package
	Exports []string          // every path that "exports" and "imports" lead to
	Files   []string          // nil when there is no such field
	Scripts map[string]string
	Node    string // the range in "engines"
	NoGyp   bool   // "gypfile" is false, so managers do not compile its binding.gyp

	Dependencies, OptionalDependencies, PeerDependencies, DevDependencies map[string]string

	OptionalPeers map[string]bool
	Bundled       []string // dependencies that come inside the tarball
	Platforms     Platforms

	// These count only at the root of a project.
	Workspaces     []string
	PackageManager string
	DevNpm         string            // the range of npm in "devEngines"
	Resolutions    map[string]string // Yarn's overrides
	Patches        map[string]string // npm's "patchedDependencies"
	AllowScripts   map[string]bool   // npm's word on install scripts, by name, name@version or source
	Built          map[string]bool   // Yarn's, from "dependenciesMeta"
}

// ReadManifest reads dir's package.json. Published ones hold every shape that npm
// ever accepted, so a field of another type counts as absent, as it does for npm.
func ReadManifest(dir string) (*Manifest, error) {
	file := filepath.Join(dir, "package.json")
	var value any
	if err := textfile.JSON(file, &value); err != nil {
		return nil, err
	}
	raw, ok := value.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("%s:1: must hold a JSON object", file)
	}
	m := &Manifest{
		Name:                 text(raw["name"]),
		Version:              text(raw["version"]),
		Description:          text(raw["description"]),
		Homepage:             text(raw["homepage"]),
		License:              cmp.Or(license(raw["license"]), license(raw["licenses"])),
		Main:                 inside(text(raw["main"])),
		Exports:              append(leaves(raw["exports"]), leaves(raw["imports"])...),
		Files:                list(raw["files"]),
		Scripts:              table(raw["scripts"]),
		Dependencies:         table(raw["dependencies"]),
		OptionalDependencies: table(raw["optionalDependencies"]),
		PeerDependencies:     table(raw["peerDependencies"]),
		DevDependencies:      table(raw["devDependencies"]),
		OptionalPeers:        flags(raw["peerDependenciesMeta"], "optional"),
		Platforms:            Platforms{OS: list(raw["os"]), CPU: list(raw["cpu"]), Libc: list(raw["libc"])},
		Workspaces:           append(list(raw["workspaces"]), list(field(raw["workspaces"], "packages"))...),
		PackageManager:       text(raw["packageManager"]),
		DevNpm:               devNpm(raw["devEngines"]),
		Resolutions:          table(raw["resolutions"]),
		Patches:              table(raw["patchedDependencies"]),
		AllowScripts:         flags(raw["allowScripts"], ""),
		Built:                flags(raw["dependenciesMeta"], "built"),
		Node:                 text(field(raw["engines"], "node")),
		NoGyp:                raw["gypfile"] == false,
	}
	maps.DeleteFunc(m.OptionalPeers, func(_ string, optional bool) bool { return !optional })
	for _, key := range []string{"bundleDependencies", "bundledDependencies"} {
		m.Bundled = append(m.Bundled, list(raw[key])...)
		if raw[key] == true {
			m.Bundled = slices.Sorted(maps.Keys(m.Dependencies))
		}
	}
	m.Bin = commands(dir, m.Name, raw)
	return m, nil
}

// HasInstallScript reports whether installing the package runs a script of its own.
func (m *Manifest) HasInstallScript() bool {
	return m.Scripts["preinstall"]+m.Scripts["install"]+m.Scripts["postinstall"] != ""
}

// ProductionNames lists the package's dependencies and optional dependencies, in order.
func (m *Manifest) ProductionNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(m.Dependencies)), maps.Keys(m.OptionalDependencies))
	slices.Sort(names)
	return slices.Compact(names)
}

// ValidName reports whether name is safe as a folder below node_modules.
func ValidName(name string) bool {
	if scoped, ok := strings.CutPrefix(name, "@"); ok {
		scope, rest, _ := strings.Cut(scoped, "/")
		return plainName(scope) && plainName(rest)
	}
	return plainName(name)
}

func plainName(name string) bool {
	return name != "" && name[0] != '.' && !strings.ContainsAny(name, "/\\:@ \t\r\n\x00")
}

// commands reads "bin" in its three shapes, or else the folder in "directories".
func commands(dir, name string, raw map[string]any) map[string]string {
	declared := table(raw["bin"])
	switch bin := raw["bin"].(type) {
	case string:
		declared[name] = bin
	case []any:
		for _, file := range list(bin) {
			declared[file] = file
		}
	case nil:
		folder := inside(text(field(raw["directories"], "bin")))
		if folder != "" {
			_ = fs.WalkDir(os.DirFS(dir), folder, func(file string, item fs.DirEntry, err error) error {
				if err == nil && !item.IsDir() && item.Name()[0] != '.' {
					declared[file] = file
				}
				return nil
			})
		}
	}
	bin := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(declared)) {
		command, file := path.Base(inside(key)), inside(declared[key])
		if command != "." && file != "" {
			bin[command] = file
		}
	}
	return bin
}

// inside cleans a path so that it cannot leave its package.
func inside(file string) string { return path.Clean("/" + strings.ReplaceAll(file, `\`, "/"))[1:] }

// license also reads the old forms: an object with a "type", and a list of those.
func license(value any) string {
	items, ok := value.([]any)
	if !ok {
		return text(value) + text(field(value, "type"))
	}
	var names []string
	for _, item := range items {
		name := license(item)
		if name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, " OR ")
}

// leaves collects the paths in "exports" or "imports", under whatever conditions.
func leaves(value any) (paths []string) {
	switch value := value.(type) {
	case string:
		if strings.HasPrefix(value, "./") {
			paths = append(paths, inside(value))
		}
	case []any:
		for _, item := range value {
			paths = append(paths, leaves(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			paths = append(paths, leaves(value[key])...)
		}
	}
	return paths
}
