package lockfile_test

import (
	"fmt"
	"strings"
	"testing"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
	"nodewheel/internal/testkit/toolbox"
)

func read(t *testing.T, files map[string]string) (*lockfile.Lock, error) {
	files["package.json"] = "{}"
	project, err := npm.FindProject(toolbox.Tree(t, files))
	if err != nil {
		t.Fatal(err)
	}
	return lockfile.Read(project)
}

// Today's formats are tested through their managers, in package closure. These are the older and rarer shapes.
func TestFormats(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{
			"npm-shrinkwrap.json",
			`{"lockfileVersion":1,"dependencies":{"a":{"version":"npm:real@1.0.0","dependencies":{"@s/b":{"version":"2.0.0","integrity":"sha1-x"}}}}}`,
			"real@1.0.0 @s/b@2.0.0 sha1-x [] ",
		},
		{
			"package-lock.json",
			`{"packages":{"node_modules/a":{"version":"1.0.0"},
				"node_modules/@s/b":{"version":"2.0.0","os":"linux","resolved":"https://example.invalid/b.tgz"}}}`,
			"a@1.0.0 @s/b@2.0.0  [linux] https://example.invalid/b.tgz",
		},
		{"pnpm-lock.yaml", "lockfileVersion: '6.0'\ndependencies:\n  a: {specifier: ^1, version: /real@1.0.0(p@1.0.0)}\npackages:\n" +
			"  /real@1.0.0(p@1.0.0):\n    optionalDependencies: {'@s/b': 2.0.0}\n  /@s/b@2.0.0:\n    resolution: {integrity: sha512-x}\n    cpu: [x64]\n",
			"real@1.0.0 @s/b@2.0.0 sha512-x [x64] "},
		{
			"pnpm-lock.yaml",
			"---\nlockfileVersion: '9.0'\nimporters: {.: {}}\n---\nlockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies: {a: {version: 1.0.0}}\n" +
				"snapshots:\n  a@1.0.0: {dependencies: {'@s/b': 2.0.0(patch_hash=1)}}\n  '@s/b@2.0.0(patch_hash=1)': {}\n",
			"a@1.0.0 @s/b@2.0.0  []  patched",
		},
		{
			"yarn.lock",
			"\ufeffa@1.0.0, a@^1:\r\n  version \"1.0.0\"\r\n\r\n\"@s/b@2\":\r\n  version \"2.0.0\"\r\n" +
				"  resolved \"https://example.invalid/@s/b/-/b-2.0.0.tgz#" + strings.Repeat("0", 40) + "\"\r\n",
			"a@1.0.0 @s/b@2.0.0 sha1-AAAAAAAAAAAAAAAAAAAAAAAAAAA= [] ",
		},
		{"yarn.lock", "__metadata: {version: 6}\n\"a@npm:^1\": {version: 1.0.0, resolution: \"a@npm:1.0.0\"}\n" +
			"\"@s/b@npm:2\": {version: 2.0.0, resolution: \"@s/b@npm:2.0.0\", conditions: \"(os=linux | os=darwin) & !cpu=ia32\"}\n",
			"a@1.0.0 @s/b@2.0.0  [linux darwin !ia32] "},
	} {
		lock, err := read(t, map[string]string{c.file: c.text})
		if err != nil {
			t.Fatal(err)
		}
		a := lock.Dependency(lock.Folder("."), "a", "^1")
		b := lock.Dependency(a, "@s/b", "2")
		got := fmt.Sprintf("%s %s %s [%s] %s", a.Release(), b.Release(), b.Integrity, b.Platforms, b.Tarball)
		if b.Patched {
			got += " patched"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestANewPatchMakesTheInstallStale(t *testing.T) {
	const start = "lockfileVersion: '9.0'\nsnapshots:\n  b@1.0.0: {}\n  a@1.0.0"
	lock, err := read(t, map[string]string{"pnpm-lock.yaml": start + "(patch_hash=1): {}", "node_modules/.pnpm/lock.yaml": start + ": {}"})
	if err != nil || !lock.Find("a", "1.0.0").Stale || lock.Find("b", "1.0.0").Stale {
		t.Errorf("got %+v, %v", lock, err)
	}
}

func TestMergeConflictsAreNamed(t *testing.T) {
	for _, file := range []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock"} {
		if _, err := read(t, map[string]string{file: "<<<<<<< HEAD\n"}); err == nil || !strings.Contains(err.Error(), file) {
			t.Errorf("%s: got %v", file, err)
		}
	}
}
