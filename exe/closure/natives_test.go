package closure_test

import (
	"os"
	"slices"
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/registry"
)

// dependingOn is an app whose one dependency, n, holds the files.
func dependingOn(field string, content files) files {
	all := files{"package.json": `{"name":"app","` + field + `":{"n":"1"}}`, "node_modules/n/package.json": `{"name":"n","version":"1.0.0"}`}
	for name, text := range content {
		all["node_modules/n/"+name] = text
	}
	return all
}

func TestNativeFiles(t *testing.T) {
	needing := func(content files) files { return dependingOn("dependencies", content) }
	forABI := func(abi string) string { return string(fakebin.Addon(linuxX64, "node_register_module_v"+abi)) }
	const n, bare = "node_modules/n/", "node_modules/n/package.json package.json"
	compiled := files{
		"binding.gyp": "", "build/config.gypi": "", "build/Makefile": "", "build/n.target.mk": "", "build/node_gyp_bins/python3": "-> /usr/bin/env",
		"build/Release/n.node": addon(linuxX64), "build/Release/obj.target/n.node": addon(linuxX64), "build/Release/.deps/a": "", "build/index.js": "",
	}
	prebuilt := files{
		"prebuilds/linux-x64/node.abi115.node": forABI("115"), "prebuilds/linux-x64/node.abi137.node": forABI("137"),
		"prebuilds/linux-x64/node.musl.node": string(fakebin.Musl(target.X64)), "prebuilds/darwin-arm64/node.napi.node": addon(macARM64),
		"prebuilds/darwin-arm64/helper": program(macARM64), "prebuilds/win32-x64/win.node": string(fakebin.PE()), "build/Release/n.node": forABI("115"),
	}
	host, err := target.Host()
	must(t, err)
	runScenarios(t, []scenario{
		{
			name: "not compiled here",
			files: needing(files{
				"binding.gyp":                "",
				"prebuilds/win32-x64/n.node": string(fakebin.PE()),
				"prebuilds/n.node":           string(fakebin.Musl(host.Arch)),
			}),
			platform: host,
			fails:    []string{"allow that script"},
		},
		{name: "compiled here", files: needing(compiled), want: n + "binding.gyp " + n + "build/Release/n.node " + n + "build/index.js " + bare},
		{
			name:     "compiled here, wanted there",
			files:    needing(compiled),
			platform: macARM64,
			fails:    []string{"n@1.0.0 has no native addon for macos-arm64", "app > n@1.0.0", `optional-native = ["n"]`},
		},
		{
			name:     "declared to work without",
			files:    needing(compiled),
			platform: macARM64,
			app:      closure.App{OptionalNative: []string{"n"}},
			not:      []string{n + "build/Release/n.node"},
		},
		{name: "known to work without", files: needing(files{"package.json": `{"name":"ssh2"}`, "build/Release/n.node": forABI("115")}), want: bare},
		{
			name:     "an optional dependency",
			files:    dependingOn("optionalDependencies", compiled),
			platform: linuxARM64,
			has:      []string{n + "build/index.js"},
			not:      []string{n + "build/Release/n.node"},
		},
		{name: "another ABI", files: needing(files{"build/Release/n.node": forABI("115")}), fails: []string{"n@1.0.0", "ABI 115", "ABI 137"}},
		{name: "one prebuild fits", files: needing(prebuilt), want: n + "package.json " + n + "prebuilds/linux-x64/node.abi137.node package.json"},
		{
			name:     "no prebuild fits",
			files:    needing(prebuilt),
			platform: linuxARM64,
			fails:    []string{"no native addon for linux-arm64", "is a linux-x64", "Use a version that has one"},
		},
		{name: "musl only", files: needing(files{"n.node": string(fakebin.Musl(target.X64))}), fails: []string{"musl"}},
		{
			name:     "one of two addons",
			files:    needing(files{"a-linux-arm64.node": addon(linuxARM64), "a-linux-x64.node": addon(linuxX64), "b.node": addon(linuxX64)}),
			platform: linuxARM64,
			fails:    []string{"b.node"},
		},
		{name: "another name on Windows", platform: target.WindowsX64, want: n + "conpty.node " + bare, files: needing(files{
			"linux/pty.node": addon(linuxX64), "mac/pty.node": addon(macX64), "conpty.node": addon(target.WindowsX64),
		})},
		{name: "no addon for Windows", platform: target.WindowsX64, fails: []string{"no native addon for win-x64"}, files: needing(files{
			"linux/pty.node": addon(linuxX64), "mac/pty.node": addon(macX64), "helper.exe": program(target.WindowsX64),
		})},
		{
			name:  "helpers for other systems",
			files: needing(files{"vendor/notifier": program(macX64), "vendor/toast.exe": string(fakebin.PE()), "dist/clone.darwin-x64.node": addon(macX64)}),
			want:  bare,
		},
		{name: "a sandbox for Linux", files: needing(files{"x64/jail": program(linuxX64), "arm64/jail": program(linuxARM64)}), platform: macX64, want: bare},
		{
			name:     "a downloaded program",
			files:    needing(files{"bin/rg": program(linuxX64)}),
			platform: macX64,
			fails:    []string{"no native program", "bin/rg is a linux-x64 program"},
		},
		{name: "fixtures", files: needing(files{"test/a.node": addon(linuxARM64)}), want: bare},
		{
			name:  "the app's own, included or not",
			files: files{"package.json": `{"name":"app"}`, "t.exe": string(fakebin.PE())},
			app:   closure.App{Include: []string{"t.exe"}},
			want:  "package.json",
		},
		{name: "another's platform package does not stand in", files: files{
			"package.json": `{"name":"app","optionalDependencies":{"rg-darwin":"1"}}`, "own.node": addon(linuxX64),
			"node_modules/rg-darwin/package.json": `{"os":["darwin"]}`, "node_modules/rg-darwin/rg": program(macX64),
		}, platform: macX64, fails: []string{"app has no native addon"}},
		{
			name:  "a required package for another system",
			files: needing(files{"package.json": `{"name":"n","os":["darwin"]}`}),
			fails: []string{"n is only for darwin"},
		},
		{name: "a platform package for two systems", files: needing(files{
			"package.json":               `{"name":"n","optionalDependencies":{"n-linux-64":"1.0.0","n-linux-arm64":"1.0.0"}}`,
			"../n-linux-64/package.json": `{"os":["android","linux"],"cpu":["x64"]}`, "../n-linux-64/n": program(linuxX64),
		}), has: []string{"node_modules/n-linux-64/n"}},
		{name: "part of another's family", files: needing(files{
			"package.json":                 `{"dependencies":{"p":"1"},"optionalDependencies":{"p-darwin-arm64":"1.0.0","p-win32-x64":"1.0.0"}}`,
			"../p/package.json":            `{"optionalDependencies":{"p-darwin-arm64":"1.0.0","p-win32-x64":"1.0.0","p-darwin-x64":"1.0.0"}}`,
			"../p-darwin-x64/package.json": `{"os":["darwin"],"cpu":["x64"]}`,
		}), platform: macX64, has: []string{"node_modules/p-darwin-x64/package.json"}},
		{
			name:     "an app that forces packages into its lock file",
			files:    files{"package.json": `{"optionalDependencies":{"@a/a-linux-x64-gnu":"1.0.0","b-linux-x64-gnu":"1.0.0"}}`},
			platform: macX64,
			want:     "package.json",
		},
		{name: "a family without the platform", files: needing(files{
			"package.json": `{"name":"n","optionalDependencies":{"n-darwin-arm64":"1.0.0","n-win32-x64":"1.0.0"}}`,
		}), platform: macX64, fails: []string{"no platform package for macos-x64"}},
	})
}

func TestDroppedAreCountedAndProgramsRun(t *testing.T) {
	dir := tree(t, dependingOn("dependencies", files{"darwin/h": program(macX64), "linux/h": program(linuxX64)}))
	got, err := closureOf(t, openCache(t), closure.App{Dir: dir}, macX64)
	must(t, err)
	if helper := got.Files[0]; got.Dropped != 1 || got.DroppedBytes != int64(len(program(linuxX64))) || !helper.Executable || !helper.PerTarget {
		t.Errorf("got %+v", got)
	}
}

func TestInstallScriptsAreUndone(t *testing.T) {
	r := registry.New(t)
	r.Use()
	c := openCache(t)
	const shim = "#!/usr/bin/env node\n"
	r.Publish(`{"name":"n-darwin-arm64","version":"1.0.0","os":["darwin"],"cpu":["arm64"]}`, files{"n": program(macARM64)})
	for version, s := range map[string]struct{ file, published, onMac, onLinux string }{
		"1.0.0": {"bin/n", shim, program(macARM64), program(linuxX64)},
		"2.0.0": {"bin/other", shim, shim, shim},
		"3.0.0": {"bin/other", "echo the install script did not run", program(macARM64), program(linuxX64)},
	} {
		manifest := `{"name":"n","version":"` + version + `","bin":"` + s.file + `","scripts":{"postinstall":"x"},
			"optionalDependencies":{"n-darwin-arm64":"1.0.0","n-linux-x64":"1.0.0"}}`
		r.Publish(manifest, files{s.file: s.published})
		dir := tree(t, dependingOn("dependencies", files{
			"package.json": manifest, s.file: program(linuxX64),
			"../n-linux-x64/package.json": `{"name":"n-linux-x64","version":"1.0.0","os":["linux"],"cpu":["x64"]}`, "../n-linux-x64/n": program(linuxX64),
		}))
		for p, want := range map[target.Platform]string{macARM64: s.onMac, linuxX64: s.onLinux} {
			got, err := closureOf(t, c, closure.App{Dir: dir}, p)
			must(t, err)
			f := got.Files[slices.Index(listing(got), "node_modules/n/"+s.file)]
			if data, _ := os.ReadFile(f.Source); string(data) != want || !f.Executable || f.Size != int64(len(want)) {
				t.Errorf("%s on %s: got %+v", version, p, f)
			}
		}
	}
}

func TestPlaceholdersAreFilled(t *testing.T) {
	const command, shell = "node_modules/n/bin/n", "#!/bin/sh\nexec other"
	skipped := func(text string, optional string) files {
		return dependingOn("dependencies", files{
			"package.json": `{"name":"n","bin":"bin/n","scripts":{"postinstall":"x"},"optionalDependencies":{` + optional + `}}`, "bin/n": text,
			"../n-linux-x64/package.json": `{"name":"n-linux-x64","os":["linux"],"cpu":["x64"]}`, "../n-linux-x64/n": program(linuxX64) + "AVX2",
			"../n-linux-x64-baseline/package.json": `{"name":"n-linux-x64-baseline","os":["linux"],"cpu":["x64"]}`,
			"../n-linux-x64-baseline/n":            program(linuxX64),
		})
	}
	for text, want := range map[string]string{"Replaced on install.": program(linuxX64), "": program(linuxX64), shell: shell} {
		dir := tree(t, skipped(text, `"n-linux-x64":"1","n-linux-x64-baseline":"1"`))
		got, err := closureOf(t, openCache(t), closure.App{Dir: dir}, linuxX64)
		must(t, err)
		f := got.Files[slices.Index(listing(got), command)]
		if data, _ := os.ReadFile(f.Source); string(data) != want {
			t.Errorf("%q: got %+v", text, f)
		}
	}
	runScenarios(t, []scenario{
		{
			name:  "nothing to fill it with",
			files: skipped("Replaced on install.", ""),
			app:   closure.App{Entries: []string{command}},
			fails: []string{"placeholder", "allow that script"},
		},
		{
			name:  "not even a placeholder",
			files: skipped("", ""),
			app:   closure.App{Entries: []string{command + "2"}},
			fails: []string{"if an install script makes it"},
		},
		{name: "nor any need to", files: skipped("Replaced on install.", ""), has: []string{command}},
	})
}
