package linkfree

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"nodewheel/internal/textfile"
)

// The getter keeps up with a script that replaces its exports in the middle of a circular import. The
// assignment, which it ignores, is the form in which Node finds the names that an `import` may ask for.
const commonJSForwarder = `if (require.main === module) {
  require("node:module").runMain((process.argv[1] = require.resolve(%[1]s)));
} else {
  Object.defineProperty(module, "exports", { get: () => require(%[1]s), set() {} });
  module.exports = require(%[1]s);
}
`

// The values of "type" in a package.json.
const (
	esModule = "module"
	commonJS = "commonjs"
)

func (l *Layout) writeForwarders() error {
	redirected := map[string]bool{}
	for at, script := range l.forwarders {
		code, err := os.ReadFile(l.files[script].Source)
		if err != nil {
			return err
		}
		bySyntax, hasDefault := readExports(script, code)
		format := cmp.Or(l.statedFormat(script), bySyntax)
		relative := relativeTo(at, script)
		text := fmt.Sprintf(commonJSForwarder, quote(relative))
		if cmp.Or(l.statedFormat(at), format) == esModule {
			address := quote((&url.URL{Path: relative}).EscapedPath())
			text = "export * from " + address + ";\n"
			if hasDefault || format == commonJS {
				text += "export { default } from " + address + ";\n"
			}
		}
		if isInstalled(at) && typeScript.MatchString(at) {
			at, redirected[l.manifestOf(at)] = typeScript.ReplaceAllString(at, ".${1}ts.${1}js"), true
		}
		l.write(at, text)
	}
	// Node refuses TypeScript under node_modules, so a mirror has x.ts.js for x.ts, and its manifest says so.
	delete(redirected, "")
	for manifest := range redirected {
		text, err := os.ReadFile(l.files[manifest].Source)
		if err != nil {
			return err
		}
		l.write(manifest, typeScriptEntry.ReplaceAllString(string(text), `.${1}ts.${1}js"${2}`))
	}
	return nil
}

// manifestOf returns the new path of the package.json that governs a file, or "".
func (l *Layout) manifestOf(file string) string {
	for file != "." && path.Base(file) != modules {
		file = path.Dir(file)
		if manifest := path.Join(file, "package.json"); l.files[manifest].Source != "" {
			return manifest
		}
	}
	return ""
}

// statedFormat is the format that a script's name or manifest gives it, or "" if Node goes by its syntax.
func (l *Layout) statedFormat(script string) string {
	switch path.Ext(script) {
	case ".mjs", ".mts":
		return esModule
	case ".cjs", ".cts":
		return commonJS
	}
	var manifest struct{ Type string }
	_ = textfile.JSON(l.files[l.manifestOf(script)].Source, &manifest) // One that cannot be read states nothing.
	return manifest.Type
}

var (
	moduleLine  = regexp.MustCompile(`(?m)^(export|import)\s[^(]`)
	defaultLine = regexp.MustCompile(`(?m)^export\s+(default\s|\{[^}]*\bdefault\s*[,}])`)
)

// readExports tells a script's format from its syntax, and whether it has a default export, which
// `export *` leaves out.
func readExports(name string, code []byte) (format string, hasDefault bool) {
	format = commonJS
	if typeScript.MatchString(name) { // The parser knows no types, but source code starts its lines tidily.
		if moduleLine.Match(code) {
			format = esModule
		}
		return format, defaultLine.Match(code) && !strings.Contains(string(code), "export default interface")
	}
	parsed, err := js.Parse(parse.NewInputBytes(code), js.Options{})
	if err != nil { // such as CommonJS that returns early
		return format, false
	}
	for _, statement := range parsed.List {
		switch s := statement.(type) {
		case *js.ImportStmt:
			format = esModule
		case *js.ExportStmt:
			format, hasDefault = esModule, hasDefault || s.Default || slices.ContainsFunc(s.List, isDefault)
		}
	}
	return format, hasDefault
}

func isDefault(a js.Alias) bool { return strings.Trim(string(a.Binding), `"'`) == "default" }

// relativeTo spells the way from one file's folder to another file.
func relativeTo(from, to string) string {
	// to may start with "..", which Rel takes only below some root.
	relative, _ := filepath.Rel(path.Dir("/top/"+from), "/top/"+to)
	return "./" + filepath.ToSlash(relative)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
