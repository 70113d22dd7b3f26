package wrapper

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/toolbox"
)

func TestPlatformsOfANativeTool(t *testing.T) {
	for builds, want := range map[string]string{
		"":                                  "linux-x64 linux-arm64 macos-x64 macos-arm64 win-x64 linux-x64-musl linux-arm64-musl win-arm64",
		"darwin-x64 darwin-arm64":           "linux-x64 linux-arm64 macos-x64 macos-arm64 win-x64 linux-x64-musl linux-arm64-musl win-arm64",
		"linux-x64 darwin-arm64 win32-ia32": "linux-x64 macos-arm64 linux-x64-musl",
		"linux-x64-gnu linux-arm64-glibc linux-arm64-musl win32-arm64": "linux-x64 linux-arm64 linux-arm64-musl win-arm64",
	} {
		manifest, packages := &npm.Manifest{OptionalDependencies: map[string]string{}}, ""
		for build := range strings.FieldsSeq(builds) {
			words := strings.Split(build, "-")
			system, cpu, libc := words[0], words[1], ""
			if len(words) > 2 && words[2] != "gnu" {
				libc = fmt.Sprintf(`, "libc": [%q]`, words[2])
			}
			manifest.OptionalDependencies[build] = "1.0.0"
			packages += fmt.Sprintf(`, "node_modules/%s": {"version": "1.0.0", "os": [%q], "cpu": [%q]%s}`, build, system, cpu, libc)
		}
		locked, err := Find(toolbox.Tree(t, map[string]string{
			ManifestName: `{"dependencies": {"tool": "1"}}`,
			LockName:     `{"lockfileVersion": 3, "packages": {"": {}, "node_modules/tool": {"version": "1.0.0"}` + packages + `}}`,
		}), "tool")
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(target.Names((&Tool{Locked: locked, Manifest: manifest}).Platforms()), " "); got != want {
			t.Errorf("%s: got %s", builds, got)
		}
	}
}

func TestCommandsFollowTheToolAndKeepTheUsersChoices(t *testing.T) {
	tool := func(bin map[string]string) *Tool {
		return &Tool{Locked: &Locked{Name: "t"}, Manifest: &npm.Manifest{Bin: bin}}
	}
	const in = "node_modules/t/"
	got := followCommands(
		map[string]string{"renamed": in + "a.js", "gone": in + "c.js", "mine": "mine.js"},
		tool(map[string]string{"a": "a.js", "unwanted": "b.js", "gone": "c.js"}),
		tool(map[string]string{"a": "a.cjs", "unwanted": "b.js", "new": "d.js", "mine": "e.js"}))
	if diff := cmp.Diff(map[string]string{"renamed": in + "a.cjs", "new": in + "d.js", "mine": "mine.js"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRepositoryAddresses(t *testing.T) {
	for written, want := range map[string]string{
		"a/b":                                    "https://github.com/a/b",
		"gitlab:a/b":                             "https://gitlab.com/a/b",
		"git@example.invalid:a/b.git":            "https://example.invalid/a/b",
		"git+ssh://git@example.invalid/a/b.git":  "https://example.invalid/a/b",
		"git+https://u:s3cret@example.invalid/a": "https://example.invalid/a",
		"":                                       "",
	} {
		if got := browsable(written); got != want {
			t.Errorf("%s: got %s", written, got)
		}
	}
}

func TestRelativeLinksLeadToTheRepository(t *testing.T) {
	const kept = "[a](#top) [b](https://example.invalid/x.png) [c](mailto:a@b) `f[0](x)`\n```js\nf[0](x)\n```\n"
	got := withAbsoluteLinks(kept+"[d](../x.md#y) <img src=\"./l.svg\">\n[e]: /LICENSE", "R", "pkg/cli")
	want := kept + "[d](R/blob/HEAD/pkg/x.md#y) <img src=\"R/raw/HEAD/pkg/cli/l.svg\">\n[e]: R/blob/HEAD/LICENSE"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhomToTell(t *testing.T) {
	const anyone = "this package's maintainers"
	for fields, want := range map[string]string{
		`{}`: anyone,
		`{"author": "Acme <a@example.invalid> (x)", "repository": "a/b"}`:      anyone + " (Acme) at <https://github.com/a/b/issues>",
		`{"maintainers": [{"name": "*A*\n[b]"}, "C"], "bugs": "javascript:x"}`: anyone + ` (\*A\* \[b\], C)`,
		`{"bugs": {"url": "https://u:s3cret@example.invalid/?a>b"}}`:           anyone + " at <https://example.invalid/?a%3Eb>",
	} {
		var c contacts
		if err := json.Unmarshal([]byte(fields), &c); err != nil || c.whomToTell() != want {
			t.Errorf("%s: got %s, %v", fields, c.whomToTell(), err)
		}
	}
}

func TestAWorkspacePackageIsNoTool(t *testing.T) {
	root := toolbox.Tree(t, map[string]string{
		ManifestName:            `{"workspaces": ["*"]}`,
		"agent/" + ManifestName: `{"name": "agent", "version": "1.0.0"}`,
		"app/" + ManifestName:   `{"name": "app", "dependencies": {"agent": "^1"}}`,
	})
	if _, err := Find(root+"/app", "agent"); err == nil || !strings.Contains(err.Error(), "is a package of this project") {
		t.Errorf("got %v", err)
	}
}
