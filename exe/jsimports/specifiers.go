// Package jsimports finds what JavaScript and TypeScript code imports, from its tokens and without running it.
package jsimports

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// HasScriptName reports whether a file's extension is one that Node runs.
func HasScriptName(file string) bool {
	return slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}, filepath.Ext(file))
}

// HasTypesName reports a file of TypeScript's declarations, which holds no code to run.
func HasTypesName(file string) bool {
	return strings.HasSuffix(file, ".d.ts") || strings.HasSuffix(file, ".d.mts") || strings.HasSuffix(file, ".d.cts")
}

// Specifiers lists the literal names that code imports, requires or resolves. Types' imports are left out.
func Specifiers(code []byte) []string {
	r := &importReader{tokens: readTokens(code), requires: map[string]bool{}}
	for !r.done {
		r.step()
	}
	return slices.DeleteFunc(r.specs, func(spec string) bool { return spec == "" })
}

// Strings lists the text of every string in code, whatever it is used for.
func Strings(code []byte) (texts []string) {
	for tokens := readTokens(code); !tokens.done; tokens.next() {
		if tokens.isString() {
			texts = append(texts, tokens.value())
		}
	}
	return texts
}

type importReader struct {
	*tokens
	specs     []string
	requires  map[string]bool // the names under which the code keeps what createRequire gave it
	assigned  []byte          // the name before the last "=" of this statement
	typesOnly bool            // the last import or export was of types, which Node strips
}

// step reads one token, and the import that it starts.
func (r *importReader) step() {
	first, before := r.token, r.previous
	r.next()
	switch {
	case first.is("="):
		r.assigned = before.text
	case first.is(";"):
		r.assigned = nil
	case first.is("import") && !before.is(".") && !before.is("typeof"):
		r.afterImport()
	case first.is("export"):
		r.typesOnly = r.accept("type")
	case first.is("from") && r.kind == js.StringToken && !r.typesOnly:
		r.specs = append(r.specs, r.value())
	case js.IsIdentifier(first.kind) && isCreateRequire(first.text) && r.assigned != nil:
		r.requires[string(r.assigned)] = true
		r.assigned = nil
	case r.isRequire(first):
		dotted := r.accept(".") || r.accept("?.")
		if !dotted || r.is("(") || r.accept("resolve") {
			r.readCall()
		}
	}
}

func (r *importReader) afterImport() {
	switch {
	case r.kind == js.StringToken:
		r.specs = append(r.specs, r.value())
	case r.is("("):
		r.readCall()
	case r.accept("."):
		if r.accept("meta") && r.accept(".") && r.accept("resolve") {
			r.readCall()
		}
	default:
		// In `import type from "a"`, type is only a name.
		r.typesOnly = r.accept("type") && !r.is("from") && !r.is(",")
	}
}

// isRequire also knows the names that bundlers give it, such as __require and require$1.
func (r *importReader) isRequire(t token) bool {
	if !js.IsIdentifier(t.kind) {
		return isCreateRequire(t.callee)
	}
	return string(bytes.Trim(t.text, "_$0123456789")) == "require" || r.requires[string(t.text)]
}

func isCreateRequire(name []byte) bool { return bytes.Contains(name, []byte("createRequire")) }

// readCall notes a call's first argument if it is a string, or strings joined by +, in any number of parentheses.
func (r *importReader) readCall() {
	if !r.accept("(") {
		return
	}
	var spec strings.Builder
	open := 0
	for more := true; more; more = r.accept("+") {
		for r.accept("(") {
			open++
		}
		if !r.isString() {
			return
		}
		spec.WriteString(r.value())
		r.next()
		if r.accept("as") { // TypeScript's way to keep a name from its own checks
			r.next()
		}
		for open > 0 && r.accept(")") {
			open--
		}
	}
	if r.is(")") || r.is(",") {
		r.specs = append(r.specs, spec.String())
	}
}

// PackageOf drops the path from a name such as @scope/name/file.js.
func PackageOf(spec string) string {
	parts := strings.Split(spec, "/")
	if strings.HasPrefix(spec, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}
