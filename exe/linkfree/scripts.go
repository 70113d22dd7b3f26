package linkfree

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/jsimports"
	"nodewheel/internal/textfile"
)

// canRun reports whether a file is a script that Node would load. It runs no TypeScript under node_modules.
func canRun(f closure.File) bool {
	if typeScript.MatchString(f.Path) && (isInstalled(f.Path) || typesOnly.MatchString(f.Path)) {
		return false
	}
	return f.Source != "" && jsimports.HasScriptName(f.Path)
}

var (
	dataFile   = regexp.MustCompile(`\.(json|html|css|wasm|svg|txt)$`)
	typesOnly  = regexp.MustCompile(`\.d\.[mc]?ts$`)
	typeScript = regexp.MustCompile(`\.([mc]?)ts$`)
)

// isInstalled tells a dependency's files from the user's own.
func isInstalled(file string) bool { return strings.Contains("/"+file, "/"+modules+"/") }

// readScripts learns what no manifest says: which packages are imported without being declared, which
// links are imported through, and which workspace packages depend on where they lie.
func (t *tree) readScripts() error {
	var workspaces []*unit
	for _, u := range t.units {
		if u.movable && !isInstalled(u.dir) {
			workspaces = append(workspaces, u)
			u.movable = t.mayLieInModules(u)
		}
	}
	for _, f := range t.old {
		if !canRun(f) {
			continue
		}
		code, err := os.ReadFile(f.Source)
		if err != nil {
			return err
		}
		for _, specifier := range jsimports.Specifiers(code) {
			if err := t.noteImport(f.Path, specifier); err != nil {
				return err
			}
		}
		if !isInstalled(f.Path) && len(workspaces) > 0 {
			t.pinByPaths(f.Path, code, workspaces)
		}
	}
	return nil
}

func (t *tree) noteImport(script, specifier string) error {
	importer, name := t.unitOf(script), jsimports.PackageOf(specifier)
	target := path.Join(path.Dir(script), specifier)
	if name != "." && name != ".." {
		u := t.find(importer.dir, name)
		if u == nil {
			return nil
		}
		importer.needs[name], target = u, path.Join(u.dir, specifier[len(name):])
		namesData := dataFile.MatchString(specifier[len(name):])
		u.located, u.imported = u.located || namesData, u.imported || !namesData
		if typeScript.MatchString(specifier) && !isInstalled(u.dir) && !typeScriptKey.Match(t.manifest(u).Exports) {
			return fmt.Errorf("%s imports %q, a TypeScript file that Node reaches only through a link, and Windows "+
				"gets no links; list the file in the \"exports\" of %s/package.json", script, specifier, u.dir)
		}
	}
	// require adds the extension.
	for _, file := range []string{target, target + ".js", target + "/index.js"} {
		t.importedThrough[t.firstLink(file)] = true
	}
	if typeScript.MatchString(target) && !isInstalled(target) {
		t.unitOf(target).movable = false
	}
	return nil
}

// entryFields are the parts of a package.json that name its scripts.
type entryFields struct {
	Main, Exports, Imports, Bin json.RawMessage
	exists                      bool
}

func (t *tree) manifest(u *unit) (fields entryFields) {
	found := t.below(path.Join(u.dir, "package.json"))
	fields.exists = len(found) == 1 && textfile.JSON(found[0].Source, &fields) == nil
	return fields
}

// mayLieInModules reports whether a workspace package would work the same under node_modules, where Node
// runs no TypeScript, and where no package.json above it would say how to read its scripts.
func (t *tree) mayLieInModules(u *unit) bool {
	manifest := t.manifest(u)
	entries := slices.Concat(manifest.Main, manifest.Exports, manifest.Imports, manifest.Bin)
	return manifest.exists && !typeScriptEntry.Match(typesEntry.ReplaceAll(entries, nil))
}

var (
	typeScriptEntry = regexp.MustCompile(`\.([mc]?)ts"(\s*(?:[^\s:]|$))`) // a value, not a key
	typeScriptKey   = regexp.MustCompile(`\.[mc]?ts"\s*:`)
	typesEntry      = regexp.MustCompile(`"(types|source)"\s*:\s*"[^"]*"|\.d\.[mc]?ts"`)

	// pathText matches a string that may be a path, or the run of them in join(__dirname, "..", "data").
	pathText = regexp.MustCompile("[\"'`}]([\\w@./-]+(?:[\"'`]\\s*,\\s*[\"'`][\\w@./-]+)*)")
	pathGap  = regexp.MustCompile("[\"'`]\\s*,\\s*[\"'`]")
)

// pinByPaths keeps a workspace package in its place if one of the user's scripts spells a path that
// leads into it from outside, or out of it. To pin too many costs only some forwarders.
func (t *tree) pinByPaths(script string, code []byte, workspaces []*unit) {
	for _, match := range pathText.FindAllSubmatch(code, -1) {
		named := path.Join(path.Dir(script), pathGap.ReplaceAllString(string(match[1]), "/"))
		for _, u := range workspaces {
			leadsOut := within(u.dir, script) && !within(u.dir, named)
			// A script may also list a folder of packages, such as its plugins.
			lists := within(named, u.dir) && !within(named, script)
			leadsIn := !within(u.dir, script) && (within(u.dir, named) || lists)
			if leadsOut || leadsIn {
				u.movable = false
			}
		}
	}
}
