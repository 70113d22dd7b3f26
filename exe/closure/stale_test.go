package closure_test

import (
	"strings"
	"testing"
)

func TestEditedSpecs(t *testing.T) {
	edited := func(locked, now string) files {
		return files{
			"package.json":                `{"dependencies":{"n":"` + now + `"}}`,
			"package-lock.json":           `{"lockfileVersion":3,"packages":{"":{"dependencies":{"n":"` + locked + `"}},"node_modules/n":{"version":"1.0.0"}}}`,
			"node_modules/n/package.json": `{"name":"n","version":"1.0.0"}`,
		}
	}
	stale := []string{"package.json now asks for", "npm install"}
	runScenarios(t, []scenario{
		{name: "a range", files: edited("^1", "^2"), fails: stale},
		{name: "an alias", files: edited("npm:@a/m@^1", "npm:@a/m@^2"), fails: stale},
		{name: "an alias that still fits", files: edited("npm:@a/m@^1", "npm:@a/m@1.0.0")},
		{name: "a tarball", files: edited("file:v/n-1.tgz", "file:v/n-2.tgz"), fails: stale},
		{name: "a tarball respelled", files: edited("file:v/n-1.tgz", "./v/n-1.tgz")},
		{name: "a commit", files: edited("github:a/n#v1", "github:a/n#v2"), fails: stale},
		{name: "a repository respelled", files: edited("github:a/n#v1", "git+ssh://git@example.com/a/n.git#v1")},
	})
}

// Only an override of the dependency itself excuses a version that package.json rules out.
func TestOverridesAreParsed(t *testing.T) {
	installed := func(manifest string, more files) files {
		more["package.json"] = `{"name":"app","dependencies":{"ms":"^2.1"}` + manifest + `}`
		more["node_modules/ms/package.json"] = `{"name":"ms","version":"2.0.0"}`
		return more
	}
	var scenarios []scenario
	add := func(selector string, excuses bool, all files) {
		s := scenario{name: selector, files: all}
		if !excuses {
			s.fails = []string{"package.json now asks for ^2.1"}
		}
		scenarios = append(scenarios, s)
	}
	for selector, excuses := range map[string]bool{
		"ms": true, "app>ms": true, "app@1>ms@>2.2": true, "ms@1 || >2.0": true, "ms@<2.1.3": true,
		"@types/ms": false, "ms-x": false, "ms>x": false, "debug>ms": false, "ms@<2": false, "ms@>=3": false,
	} {
		add(selector, excuses, installed("", files{"pnpm-lock.yaml": "lockfileVersion: '9.0'\noverrides: {'" + selector + "': 2.0.0}\n" +
			"importers: {.: {dependencies: {ms: {specifier: 2.0.0, version: 2.0.0}}}}\nsnapshots: {ms@2.0.0: {}}"}))
	}
	for selector, excuses := range map[string]bool{
		"ms": true, "**/ms": true, "app/ms": true, "ms@npm:^2.1": true,
		"@types/ms": false, "**/@types/ms": false, "debug/ms": false, "ms/x": false, "ms@npm:^2": false,
	} {
		add(selector, excuses, installed(`,"resolutions":{"`+selector+`":"2.0.0"}`,
			files{"yarn.lock": "__metadata: {version: 8}\n\"ms@npm:2.0.0\": {version: 2.0.0, resolution: \"ms@npm:2.0.0\"}"}))
	}
	runScenarios(t, scenarios)
}

func TestPatchPackage(t *testing.T) {
	const header = "diff --git a/node_modules/n/i.js b/node_modules/n/i.js\n--- a/node_modules/n/i.js\n+++ b/node_modules/n/i.js\n"
	patched := func(field, hunk, text string) files {
		return files{
			"package.json":                `{"files":[],"scripts":{"postinstall":"patch-package"},"` + field + `":{"n":"1"}}`,
			"patches/n+1.0.0.patch":       header + hunk,
			"node_modules/n/package.json": `{"name":"n","version":"1.0.0"}`, "node_modules/n/i.js": text,
		}
	}
	var scenarios []scenario
	pending := []string{"patches/n+1.0.0.patch has not been applied to node_modules/n/i.js", "npx patch-package"}
	for name, s := range map[string]struct{ hunk, before, after string }{
		"change":   {"@@ -1,2 +1,2 @@\n a\n-b\n+c\n", "a\nb", "a\nc"},
		"addition": {"@@ -1 +1,2 @@\n a\n+b\n", "a\n", "a\nb\n"},
		"removal":  {"@@ -1,2 +1 @@\n a\n-b\n", "a\nb\n", "a\n"},
	} {
		scenarios = append(scenarios,
			scenario{name: name + " applied", files: patched("dependencies", s.hunk, s.after)},
			scenario{name: name + " pending", files: patched("dependencies", s.hunk, s.before), fails: pending},
			scenario{name: name + " with CRLF", files: patched("dependencies", strings.ReplaceAll(s.hunk, "\n", "\r\n"), s.before), fails: pending},
			scenario{name: name + " to what does not ship", files: patched("devDependencies", s.hunk, s.before)})
	}
	runScenarios(t, scenarios)
}
