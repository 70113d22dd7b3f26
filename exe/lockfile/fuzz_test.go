package lockfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"nodewheel/exe/npm"
	"nodewheel/internal/testkit/toolbox"
)

func FuzzNPM(f *testing.F) {
	fuzzFormat(f, npm.NPM,
		excerpt(f, "../../testdata/agent/package-lock.json", "", "node_modules/@vscode/ripgrep", "node_modules/@vscode/ripgrep-linux-x64"),
		`{"packages":{"":{"dependencies":{"a":"1"}},"../w":{},"node_modules/w":{"link":true},"node_modules/a":{"os":"linux",`+
			`"resolved":"file:a.tgz","patched":{"integrity":"x"},"npmExtensionApplied":1,"peerDependenciesMeta":{"b":{"optional":true}}}}}`,
		`{"lockfileVersion":1,"dependencies":{"a":{"version":"npm:real@1.0.0","dependencies":{"@s/b":{"version":"git:b#1"}}}}}`,
		`{"packages":{"a":{"version":"1"},"a/":{"version":"2"},"./a":{"version":"3"}}}`, // one folder, three times
	)
}

func FuzzPNPM(f *testing.F) {
	fuzzFormat(f, npm.PNPM, `lockfileVersion: '9.0'
overrides:
  a@1>b@<2: 2.0.0
importers:
  .:
    dependencies:
      a: {specifier: ^1, version: 1.0.0(patch_hash=1)}
      w: {specifier: 'workspace:*', version: link:w}
packages:
  a@1.0.0:
    resolution: {integrity: sha512-x}
    cpu: [x64]
  b@git:b:
    resolution: {repo: b, commit: c0ffee}
snapshots:
  a@1.0.0(patch_hash=1):
    optionalDependencies:
      b: git:b
  b@git:b: {}
`, "lockfileVersion: '9.0'\n---\nlockfileVersion: '6.0'\ndependencies:\n  a: /b@1.0.0\npackages:\n  /b@1.0.0: {os: linux}\n")
}

func FuzzYarn(f *testing.F) {
	fuzzFormat(f, npm.Yarn, `# yarn lockfile v1

a@^1, "c@npm:a@1":
  version "1.0.0"
  resolved "https://example.invalid/a/-/a-1.0.0.tgz#0123456789012345678901234567890123456789"
  dependencies:
    "@s/b" "file:b"

"@s/b@file:b":
  version "2.0.0"
  integrity sha512-x
`)
}

func FuzzBerry(f *testing.F) {
	fuzzFormat(f, npm.Berry, `__metadata:
  version: 8

"a@npm:^1, a@npm:1":
  version: 1.0.0
  resolution: "a@npm:1.0.0"
  conditions: (os=linux | os=darwin) & !cpu=ia32

"b@file:b.tgz::locator=w":
  resolution: "b@file:b.tgz#1"

"w@workspace:.":
  resolution: "w@workspace:."
  dependencies:
    a: "npm:^1"
    b: "file:b.tgz"
  dependenciesMeta:
    a: {optional: true}
    b: {optional: true}
`, "a, b: {version: 1}\nb, c: {version: 2}\na, c: {version: 3}\n") // Its entries share descriptors.
}

// excerpt is an npm lock file with only some of its packages, since a fuzzer gets nowhere in a long one.
func excerpt(f *testing.F, file string, locations ...string) string {
	var lock struct {
		Packages map[string]json.RawMessage `json:"packages"`
	}
	text, _ := os.ReadFile(file)
	err := json.Unmarshal(text, &lock)
	maps.DeleteFunc(lock.Packages, func(location string, _ json.RawMessage) bool { return !slices.Contains(locations, location) })
	if err != nil || len(lock.Packages) != len(locations) {
		f.Fatalf("%s has %d of %q: %v", file, len(lock.Packages), locations, err)
	}
	text, _ = json.MarshalIndent(lock, "", "")
	return string(text)
}

func fuzzFormat(f *testing.F, manager npm.Manager, seeds ...string) {
	root := f.TempDir()
	for _, seed := range seeds {
		if _, err := readText(f, root, manager, seed); err != nil {
			f.Fatalf("a seed is refused: %v", err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lock, err := readText(t, root, manager, text)
		if err != nil {
			return
		}
		// Where the text has neither mark, this shows that the order of a map's keys changes nothing.
		same := text
		if utf8.ValidString(text) && !strings.ContainsAny(text, "\r\ufeff") {
			same = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		again, err := readText(t, root, manager, same)
		if err != nil {
			t.Fatalf("with a BOM and CRLF: %v", err)
		}
		if first, second := describe(lock), describe(again); first != second {
			t.Fatalf("read\n%s\nand then\n%s", first, second)
		}
	})
}

// readText also asserts that the memory is in proportion to the text.
func readText(t testing.TB, root string, manager npm.Manager, text string) (*Lock, error) {
	project := &npm.Project{Root: root, Manager: manager, LockFile: filepath.Join(root, "lock"), RootManifest: &npm.Manifest{}}
	defer os.Remove(project.LockFile) // Some file systems wait for the disk when a file is overwritten.
	if err := os.WriteFile(project.LockFile, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	allocated := toolbox.CountAllocations()
	lock, err := Read(project)
	used := allocated()
	if used > uint64(1<<20+1024*len(text)) {
		t.Fatalf("%d bytes made it allocate %d", len(text), used)
	}
	return lock, err
}

// describe gives all that a caller can learn of each entry.
func describe(l *Lock) string {
	var lines []string
	for _, entries := range []map[string]*Entry{l.entries, l.folders} {
		for key, e := range entries {
			needs := map[string]npm.Release{}
			for name, to := range l.Dependencies(e) {
				needs[name] = to.Release()
			}
			fields, _ := json.Marshal([]any{e, needs, l.Find(e.Name, e.Version)})
			lines = append(lines, fmt.Sprintf("%q %s", key, fields))
		}
	}
	slices.Sort(lines)
	return fmt.Sprintln(strings.Join(lines, "\n"), l.overrides)
}

// A fuzzer's inputs are too short to show a cost that grows with the square of the length.
func TestRepetitionCostsNoMoreThanItsLength(t *testing.T) {
	const n, pnpm = 2000, "lockfileVersion: '9.0'\n"
	numbered := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	aliases := "x: &x {dependencies: {" + numbered(300, "%d: 1,") + "}}\nsnapshots: {" + numbered(n, "%d: *x,") + "}"
	for _, c := range []struct {
		name    string
		manager npm.Manager
		text    string
		refusal string
	}{
		{"nested packages", npm.NPM, strings.Repeat(`{"dependencies":{"`+strings.Repeat("a", 40)+`":`, 2*n) + "{}" + strings.Repeat("}}", 2*n), "too long"},
		{"a deep folder", npm.NPM, `{"packages":{"` + strings.Repeat("a/", 2*n) + `a":{}}}`, "too long"},
		{"aliases", npm.PNPM, pnpm + aliases, "excessive aliasing"},
		{"a repeated key", npm.PNPM, pnpm + strings.Repeat("a:\n", n), ""},
		{"a repeated field", npm.Berry, "a:\n" + strings.Repeat("  version: 1\n", n), ""},
		{"a repeated source", npm.Yarn, strings.Repeat("a", 100*n) + ":\n" + strings.Repeat("  resolved /-/\n", 10*n), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := readText(t, t.TempDir(), c.manager, c.text)
			if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %.200v, want %q", err, c.refusal)
			}
		})
	}
}

func TestAWideMappingIsReadWholeAndItsLastKeyCounts(t *testing.T) {
	var text string
	for i := range 100 {
		text += fmt.Sprintf("a@%d: {version: '%d'}\n", i%99, i)
	}
	lock, err := readText(t, t.TempDir(), npm.Berry, text)
	if err != nil || len(lock.entries) != 99 || lock.entries["a@0"].Version != "99" || lock.entries["a@98"].Version != "98" {
		t.Errorf("got %+v, %v", lock, err)
	}
}

func TestOneRelativePathCanNameAnotherPackageInEachWorkspace(t *testing.T) {
	const entries = `"N@workspace:N": {resolution: "N@workspace:N"}
"lib@file:lib.tgz::locator=N%40workspace%3AN": {version: N.0.0, resolution: "lib@file:lib.tgz#lib.tgz::hash=N"}
`
	lock, err := readText(t, t.TempDir(), npm.Berry, strings.ReplaceAll(entries, "N", "1")+strings.ReplaceAll(entries, "N", "2"))
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{"1", "2"} {
		if got := lock.Dependency(lock.Folder(folder), "lib", "file:lib.tgz"); got.Version != folder+".0.0" {
			t.Errorf("workspace %s gets %s", folder, got.Version)
		}
	}
}
