package config

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"nodewheel/internal/setting"
	"nodewheel/internal/testkit/toolbox"
)

func load(t *testing.T, text string) (*Config, error) {
	return Load(toolbox.Tree(t, map[string]string{FileName: text}))
}

const sample = `[app]
entry = "lib/bïn.js"
node-flags = ["--no-warnings"]
[app.commands]
Other = "other.js"
[[exe.sidecar]]
suffix = "-rg"
from = "rg"
[[sdk]]
project = "a"
[[sdk]]
wheel = "b/*.whl"
[publish]
size-limit-mb = 200
`

func TestSavedInAnyWay(t *testing.T) {
	want := &Config{
		App:     App{Dir: ".", Entry: "lib/bïn.js", NodeFlags: []string{"--no-warnings"}, Commands: map[string]string{"Other": "other.js"}},
		Exe:     Exe{Node: "24.18.1", Sidecar: []Sidecar{{Suffix: "-rg", From: "rg"}}},
		SDK:     []SDK{{Project: "a"}, {Wheel: "b/*.whl"}},
		Tag:     Tag{Prefix: "python-v"},
		Publish: Publish{SizeLimitMB: 200},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean": sample, "BOM": "\ufeff" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": utf16,
		"other case": strings.NewReplacer("[app", "[App", "entry", "ENTRY", "sdk", "SDK").Replace(sample),
	} {
		got, err := load(t, text)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Config{}, "Dir", "ChoosesNode", "lines")); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestMistakesNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"[app]\n\nentyr = 'a'":                          `:3: app.entyr: unknown key; did you mean "entry"?`,
		"[app]\nnode_flags = []":                        `:2: app.node_flags: unknown key; did you mean "node-flags"?`,
		"[app]\nzzzzzzzz = 1":                           `:2: app.zzzzzzzz: unknown key; the nearest is`,
		"[smoke]\nrnu = 'a'":                            `:2: smoke.rnu: unknown key; did you mean "run"?`,
		"[smoke]\napp.build = 'a'":                      `:2: smoke.app: unknown key; [app] is a table of its own`,
		"entry = 'a'":                                   `:1: entry: unknown key; "entry" belongs under [app]`,
		"[[sdk]]\nproject = 'a'\n[[sdk]]\nprojet = 'b'": `:4: sdk[2].projet: unknown key; did you mean "project"?`,
		"\n[sdk]\nproject = 'a'":                        `:2: sdk: must be a list of tables; write [[sdk]]`,
		"[app]\nexclude = '*.map'":                      `:2: app.exclude: must be a list, not a string`,
		"[exe]\nnode = 24":                              `:2: exe.node: must be a string, not a number`,
		"[exe]\nnode = '20.1.0'":                        `:2: exe.node: `,
		"[exe]\nname = 'a'\nName = 'b'":                 `exe.name: is set twice`,
		"[exe]\nname = '../x'":                          `:2: exe.name: "../x" cannot name a command`,
		"[exe]\ntargets = []":                           `:2: exe.targets: no target is named`,
		"[tag]\nprereleases = 'true'":                   `:2: tag.prereleases: must be true or false`,
		"[app]\nentry = 'lib\\bin.js'":                  `:2: app.entry: write "lib\\bin.js" with forward slashes`,
		"[app]\ninclude = ['a/[']":                      `:2: app.include: "a/[" is not a pattern`,
		"[app]\nentry = “a”":                            `:2: not valid TOML`,
		"[runtime.platform-tags]\nlinux-x64 = 'any'":    `:2: runtime.platform-tags.linux-x64: `,
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), FileName) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLocatesOtherPackagesErrors(t *testing.T) {
	c, err := load(t, sample)
	if err != nil {
		t.Fatal(err)
	}
	mistakes := errors.Join(setting.Errorf("sdk[2].wheel", "bad"), io.EOF, setting.Errorf("app.build", "bad"))
	got := strings.ReplaceAll(c.Locate(c.Locate(fmt.Errorf("first: %w; last", mistakes))).Error(), c.Path(FileName), "F")
	if want := "first: F:12: sdk[2].wheel: bad\nEOF\nF:1: app.build: bad; last"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMisnamedFileIsNotIgnored(t *testing.T) {
	if _, err := Load(toolbox.Tree(t, map[string]string{"nodewheel.toml.txt": ""})); err == nil || !strings.Contains(err.Error(), "rename it") {
		t.Error(err)
	}
}
