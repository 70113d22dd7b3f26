package closure_test

import (
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
)

func TestEngines(t *testing.T) {
	tool := dependingOn("dependencies", files{"package.json": `{"name":"n","engines":{"node":"^20 || >=26"}}`, "cli.js": ""})
	runScenarios(t, []scenario{
		{name: "the app's", files: files{"package.json": `{"engines":{"node":">=26"}}`}, fails: []string{"exe.node", ">=26", "24.18.1"}},
		{name: "one that admits it", files: files{"package.json": `{"engines":{"node":">= 18.x"}}`}, quiet: true},
		{name: "no range", files: files{"package.json": `{"engines":["node >=0.4"]}`}, quiet: true},
		{
			name:  "a wrapped tool's",
			files: tool,
			app:   closure.App{Entries: []string{"node_modules/n/cli.js"}},
			fails: []string{"exe.node", "n needs Node ^20 || >=26"},
		},
		{name: "a dependency's", files: tool, notes: []string{"n asks for Node ^20 || >=26"}},
	})
}

func TestWhatWouldFailForUsers(t *testing.T) {
	sources := files{"binding.gyp": "", "test/helper": program(linuxARM64)}
	unsigned := string(fakebin.MachO{Arch: target.ARM64, Library: true, Unsigned: true}.Bytes())
	edited := []byte(addon(macARM64))
	edited[2000]++
	needing := func(content files) files { return dependingOn("dependencies", content) }
	const bare = "node_modules/n/package.json package.json"
	runScenarios(t, []scenario{
		{name: "sources alone", files: needing(sources), fails: []string{"n@1.0.0 has an addon's sources", `optional-native = ["n"]`}},
		{name: "the app's own", files: files{"package.json": `{}`, "binding.gyp": ""}, fails: []string{"app.build"}},
		{name: "in an optional dependency", files: dependingOn("optionalDependencies", sources), notes: []string{"optional n@1.0.0"}},
		{name: "declared optional", files: needing(sources), app: closure.App{OptionalNative: []string{"n"}}, quiet: true},
		{name: "never compiled", files: needing(files{"binding.gyp": "", "package.json": `{"gypfile":false}`}), quiet: true},
		{
			name:     "an unsigned addon",
			files:    needing(files{"a.node": unsigned}),
			platform: macARM64,
			fails:    []string{"will not load the addon node_modules/n/a.node", "no code signature"},
		},
		{
			name:     "an unsigned library",
			files:    needing(files{"a.dylib": unsigned}),
			platform: macARM64,
			fails:    []string{"will not load the library node_modules/n/a.dylib"},
		},
		{
			name:     "an unsigned program",
			files:    needing(files{"a": string(fakebin.MachO{Arch: target.ARM64, Unsigned: true}.Bytes())}),
			platform: macARM64,
			fails:    []string{"will not load the program node_modules/n/a"},
		},
		{name: "one edited since", files: needing(files{"a.node": string(edited)}), platform: macARM64, fails: []string{"will not load"}},
		{name: "an optional one", files: dependingOn("optionalDependencies", files{"a.node": string(edited)}), platform: macARM64, want: bare},
		{name: "a fixture", files: needing(files{"test/a.node": unsigned}), platform: macARM64, want: bare},
		{
			name:     "x64 needs none",
			files:    needing(files{"a.node": string(fakebin.MachO{Library: true, Unsigned: true}.Bytes())}),
			platform: macX64,
			has:      []string{"node_modules/n/a.node"},
		},
		{
			name:  "an include without a match",
			files: files{"package.json": `{}`, "assets/a": ""},
			app:   closure.App{Include: []string{"asset/**"}},
			fails: []string{"app.include", `"asset/**" matches no file`},
		},
	})
}

func TestWindowsBinaries(t *testing.T) {
	win := target.WindowsX64
	const n = "node_modules/n/"
	prebuilt := files{
		"prebuilds/win32-x64/n.node": addon(win), "prebuilds/linux-x64/n.node": addon(linuxX64),
		"prebuilds/darwin-arm64/n.node": addon(macARM64), "prebuilds/darwin-arm64/spawn-helper": program(macARM64),
		"jail/x64/jail": program(linuxX64), "jail/arm64/jail": program(linuxARM64),
	}
	needing := func(content files) files { return dependingOn("dependencies", content) }
	runScenarios(t, []scenario{
		{name: "its prebuild alone", files: needing(prebuilt), platform: win, want: n + "package.json " + n + "prebuilds/win32-x64/n.node package.json"},
		{
			name:     "no prebuild",
			files:    needing(files{"prebuilds/linux-x64/n.node": addon(linuxX64)}),
			platform: win,
			fails:    []string{"no native addon for win-x64"},
		},
		{name: "a program downloaded for Linux", files: needing(files{"bin/rg": program(linuxX64)}), platform: win, fails: []string{"no native program"}},
		{
			name:     "one of each system",
			files:    needing(files{"linux/rg": program(linuxX64), "win32/rg.exe": program(win)}),
			platform: win,
			want:     n + "package.json " + n + "win32/rg.exe package.json",
		},
		{name: "a family without it", files: needing(files{
			"package.json": `{"name":"n","optionalDependencies":{"n-darwin-arm64":"1.0.0","n-linux-x64":"1.0.0","n-linux-arm64":"1.0.0"}}`,
		}), platform: win, fails: []string{"no platform package for win-x64"}},
	})
}
