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

	Dependencies, OptionalDependencies, PeerDependencies, DevDependencies map[string]string

	OptionalPeers map[string]bool
	Bundled       []string // dependencies that come inside the tarball
	Platforms     Platforms

	Workspaces     []string
	PackageManager string
	Resolutions    map[string]string // Yarn's overrides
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
		OptionalPeers:        map[string]bool{},
		Platforms:            Platforms{list(raw["os"]), list(raw["cpu"]), list(raw["libc"])},
		Workspaces:           append(list(raw["workspaces"]), list(field(raw["workspaces"], "packages"))...),
		PackageManager:       text(raw["packageManager"]),
		Resolutions:          table(raw["resolutions"]),
	}
	peers, _ := raw["peerDependenciesMeta"].(map[string]any)
	for name, meta := range peers {
		if field(meta, "optional") == true {
			m.OptionalPeers[name] = true
		}
	}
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

// SplitSpec splits name@range. The range is "" when there is none.
func SplitSpec(spec string) (name, versions string) {
	if i := strings.IndexByte(spec[min(1, len(spec)):], '@'); i >= 0 {
		return spec[:i+1], spec[i+2:]
	}
	return spec, ""
}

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
		if folder := inside(text(field(raw["directories"], "bin"))); folder != "" {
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
		if command, file := path.Base(inside(key)), inside(declared[key]); command != "." && file != "" {
			bin[command] = file
		}
	}
	return bin
}

// inside cleans a path so that it cannot leave its package.
func inside(file string) string { return path.Clean("/" + strings.ReplaceAll(file, `\`, "/"))[1:] }

func license(value any) string {
	items, ok := value.([]any)
	if !ok {
		return text(value) + text(field(value, "type"))
	}
	var names []string
	for _, item := range items {
		if name := license(item); name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, " OR ")
}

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

func text(value any) string {
	s, _ := value.(string)
	return s
}

func field(value any, key string) any {
	object, _ := value.(map[string]any)
	return object[key]
}

func list(value any) []string {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		items := []string{}
		for _, item := range value {
			if s := text(item); s != "" {
				items = append(items, s)
			}
		}
		return items
	}
	return nil
}

func table(value any) map[string]string {
	object, _ := value.(map[string]any)
	items := make(map[string]string, len(object))
	for key, item := range object {
		if s, ok := item.(string); ok {
			items[key] = s
		}
	}
	return items
}
