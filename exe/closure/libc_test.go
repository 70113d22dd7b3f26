package closure_test

import (
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
)

func TestMuslAndWindowsOnArm(t *testing.T) {
	musl, winARM := target.LinuxX64Musl, target.WindowsARM64
	forMusl := string(fakebin.Musl(target.X64))
	forGlibc := string(fakebin.ELF{Library: true, Needed: []string{"libc.so.6"}}.Bytes())
	hybrid := string(fakebin.Windows{Library: true, Hybrid: true}.Bytes())
	needing := func(content files) files { return dependingOn("dependencies", content) }
	const n, bare = "node_modules/n/", "node_modules/n/package.json package.json"
	// Neither package has "libc", so a manager installs both.
	family := needing(files{
		"package.json":                     `{"name":"n","optionalDependencies":{"n-linux-x64-gnu":"1.0.0","n-linux-x64-musl":"1.0.0"}}`,
		"../n-linux-x64-gnu/package.json":  `{"os":["linux"],"cpu":["x64"]}`,
		"../n-linux-x64-gnu/n.node":        forGlibc,
		"../n-linux-x64-musl/package.json": `{"os":["linux"],"cpu":["x64"]}`,
		"../n-linux-x64-musl/n.node":       forMusl,
	})
	runScenarios(t, []scenario{
		{name: "its prebuild alone", files: needing(files{"n.glibc.node": forGlibc, "n.musl.node": forMusl}), platform: musl, want: n + "n.musl.node " + bare},
		{
			name:     "glibc only",
			files:    needing(files{"arm64/n.node": addon(linuxARM64), "x64/n.node": forGlibc, "binding.gyp": ""}),
			platform: musl,
			fails:    []string{"no native addon for linux-x64-musl", "linux-x64 (glibc) library", "such as Alpine"},
		},
		{name: "a static program", files: needing(files{"rg": program(linuxX64)}), platform: musl, has: []string{n + "rg"}},
		{
			name:     "a family, on musl",
			files:    family,
			platform: musl,
			has:      []string{"node_modules/n-linux-x64-musl/n.node"},
			not:      []string{"node_modules/n-linux-x64-gnu/package.json"},
		},
		{
			name:  "a family, on glibc",
			files: family,
			has:   []string{"node_modules/n-linux-x64-gnu/n.node"},
			not:   []string{"node_modules/n-linux-x64-musl/package.json"},
		},
		{name: "its package is not locked", platform: musl, fails: []string{"n-linux-x64-musl@^1", "no lock file says which version"}, files: needing(files{
			"package.json": `{"name":"n","optionalDependencies":{"n-linux-x64-gnu":"^1","n-linux-x64-musl":"^1"}}`,
		})},
		{
			name:     "engines that rule out its Node",
			files:    files{"package.json": `{"engines":{"node":"<24.19"}}`},
			platform: musl,
			fails:    []string{"Node 24.19.0 would ship"},
			app: closure.App{
				NodeVersion: "24.18.1", OtherNodes: map[target.Platform]string{musl: "24.19.0"},
			},
		},
		{
			name:     "Arm's prebuild alone",
			files:    needing(files{"x64/n.node": addon(target.WindowsX64), "arm64/n.node": addon(winARM)}),
			platform: winARM,
			want:     n + "arm64/n.node " + bare,
		},
		{name: "ARM64EC on x64", files: needing(files{"n.node": hybrid}), platform: target.WindowsX64, fails: []string{"win-arm64ec library"}},
		{name: "ARM64EC on Arm", files: needing(files{"n.node": hybrid}), platform: winARM, fails: []string{"win-arm64ec library"}},
	})
}
