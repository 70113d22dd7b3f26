package closure

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// HasScriptName reports whether a file's extension is one that Node runs.
func HasScriptName(file string) bool {
	return slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}, filepath.Ext(file))
}

// readCode returns nil for what Node does not run. The walk reports a file that cannot be read.
func readCode(file string) []byte {
	name := filepath.Base(file)
	if strings.Contains(name, ".") && !HasScriptName(name) || matchAny([]string{"*.d.{ts,mts,cts}"}, name) {
		return nil
	}
	code, _ := os.ReadFile(file)
	return code
}

const quoted = `\s*["']([^"'\n]+)["']`

var (
	// Each starts with plain text, which lets the search skip through a large bundle.
	importForms = []*regexp.Regexp{
		regexp.MustCompile(`require(?:\.resolve)?\(` + quoted + `\s*\)`),
		regexp.MustCompile(`import(?:\.meta\.resolve)?\s*\(?` + quoted),
		regexp.MustCompile(`from` + quoted),
	}
	notRun = regexp.MustCompile(`^\s*(//|/?\*|(import|export) type )`)
)

// specifiers lists the literal names that code imports. It is no parser, so it may take a string for an import.
func specifiers(code []byte) (specs []string) {
	const lookBack = 200 // A minified file is one line, which may start with a comment.
	for _, form := range importForms {
		for _, at := range form.FindAllSubmatchIndex(code, -1) {
			before := code[max(0, at[0]-lookBack):at[0]]
			line := bytes.LastIndexByte(before, '\n') + 1
			if line == 0 && at[0] > lookBack || !notRun.Match(before[line:]) {
				specs = append(specs, string(code[at[2]:at[3]]))
			}
		}
	}
	return specs
}

// packageOf drops the path from a name such as @scope/name/file.js.
func packageOf(spec string) string {
	parts := strings.Split(spec, "/")
	if spec[0] == '@' && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

// builtins are the modules that Node prefers to an installed package of the same name.
var builtins = strings.Fields(`assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel
	dns domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl
	stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib`)
