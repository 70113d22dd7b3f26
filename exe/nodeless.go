package exe

import (
	"slices"

	"nodewheel/exe/closure"
	"nodewheel/exe/jsimports"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/internal/shebang"
)

// needsNoNode reports an app whose commands and sidecars are all native programs, and that ships no script. Any script
// counts, since a native program may start it, and one for a shell may call `node`.
func needsNoNode(app *closure.Closure, commands []payload.Command, sidecars map[string]string) bool {
	if slices.ContainsFunc(commands, func(c payload.Command) bool { return !c.Direct }) {
		return false
	}
	for _, sidecar := range sidecars {
		if !native.SniffFile(sidecar) {
			return false
		}
	}
	return !slices.ContainsFunc(app.Files, func(f closure.File) bool {
		if f.Source == "" || jsimports.HasTypesName(f.Path) {
			return false
		}
		line, _ := shebang.Read(f.Source) // Packing reports a file that cannot be read.
		return line.IsScript() || jsimports.HasScriptName(f.Path)
	})
}
