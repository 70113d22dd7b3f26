package linkfree

import (
	"bytes"
	"cmp"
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
	if typeScript.MatchString(f.Path) && (isInstalled(f.Path) || jsimports.HasTypesName(f.Path)) {
		return false
	}
	return f.Source != "" && jsimports.HasScriptName(f.Path)
}

var (
	dataFile     = regexp.MustCompile(`\.(json|html|css|wasm|svg|txt)$`)
	settingsFile = regexp.MustCompile(`\.(json|ya?ml|toml)$`)
	typeScript   = regexp.MustCompile(`\.([mc]?)ts$`)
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
		isUsers := !isInstalled(f.Path) && f.Source != ""
		isSettings := isUsers && settingsFile.MatchString(f.Path) && path.Base(f.Path) != "package.json"
		if !canRun(f) && !isSettings {
			continue
		}
		code, err := os.ReadFile(f.Source)
		if err != nil {
			return err
		}
		if isUsers && bytes.Contains(code, []byte(modules)) {
			t.unitOf(f.Path).namesModules = true
		}
		if isSettings {
			continue
		}
		for _, specifier := range jsimports.Specifiers(code) {
			if err := t.noteImport(f.Path, specifier); err != nil {
				return err
			}
		}
		if isUsers {
			t.notePaths(f.Path, code, workspaces)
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
		if t.needsLinkToRun(u, specifier) {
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

// needsLinkToRun reports an import of a workspace's TypeScript file that runs on Linux, and for which a mirror has no
// stand-in. One that does not ship, or that "exports" cannot lead to, runs nowhere.
func (t *tree) needsLinkToRun(u *unit, specifier string) bool {
	if !typeScript.MatchString(specifier) || isInstalled(u.dir) {
		return false
	}
	exports := t.manifest(u).Exports
	mayLeadThere := exports == nil || bytes.Contains(exports, []byte("*"))
	isIt := func(f closure.File) bool { return path.Base(f.Path) == path.Base(specifier) && canRun(f) }
	return mayLeadThere && !typeScriptKey.Match(exports) && slices.ContainsFunc(t.below(u.dir), isIt)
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

var packageInPath = regexp.MustCompile(`(?:^|/)node_modules/((?:@[^/]+/)?[^@/][^/]*)`)

// notePaths reads the paths that one of the user's scripts spells. One into node_modules marks that package as read by
// its path. A workspace package keeps its place if a path leads into it from outside, or out of it. To pin too many
// costs only some forwarders.
func (t *tree) notePaths(script string, code []byte, workspaces []*unit) {
	if len(workspaces) == 0 && !bytes.Contains(code, []byte(modules)) {
		return
	}
	for _, match := range pathText.FindAllSubmatchIndex(code, -1) {
		named := path.Join(path.Dir(script), pathGap.ReplaceAllString(string(code[match[2]:match[3]]), "/"))
		at := packageInPath.FindStringSubmatchIndex(named)
		if at != nil && extendsFolder(code, match[2], match[3]) {
			// The path may start from any folder above the script, so Node's search stands in for that.
			slot := t.findSlot(cmp.Or(named[:at[0]], "."), named[at[2]:at[3]])
			if u := t.slots[slot]; u != nil {
				t.readByPath[slot], u.located, t.units[slotOwner(slot)].namesModules = script, true, true
			}
		}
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

// extendsFolder reports whether the string at code[from:to] is relative or is joined to what comes before it. Other
// strings with node_modules in them are tests of a path, or the keys that bundlers write.
func extendsFolder(code []byte, from, to int) bool {
	before := bytes.TrimSpace(code[:from-1])
	isJoined := code[from-1] == '}' || bytes.HasSuffix(before, []byte(",")) || bytes.HasSuffix(before, []byte("+"))
	isKey := bytes.HasPrefix(code[min(to+1, len(code)):], []byte("("))
	return (isJoined || code[from] == '.') && !isKey
}
