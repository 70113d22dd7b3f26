package config

import (
	"strings"
	"testing"
)

func TestPipelineMistakes(t *testing.T) {
	for text, want := range map[string]string{
		`ci.environment = "release"`:                                           "",
		`ci.environment.acme = "release"`:                                      "",
		`ci.attestations = false`:                                              "",
		`ci.environment = 1`:                                                   ":1: ci.environment: must be a name",
		`ci.environment.acme = "${{ x }}"`:                                     ":1: ci.environment.acme: must be a name",
		`ci.secrets = ["TOKEN=s3cret"]`:                                        "must list the names of secrets",
		`ci.secrets = ["TWINE_PASSWORD"]`:                                      "must not get TWINE_PASSWORD",
		`ci.publish-on = "push"`:                                               `"tag" or "dispatch"`,
		`ci.nodewheel-sha256.win-x64 = "a"`:                                    "64 digits",
		`publish.project-limit-gb = -1`:                                        "limit for one project",
		`sign.windows = "jsign a.exe"`:                                         "must hold {file}",
		`sign.secrets = ["KEY"]`:                                               "names no command",
		"ci.secrets = ['KEY']\nsign = {macos = 'x {file}', secrets = ['KEY']}": "keep it here only",
		`ci.update = "hourly"`:                                                 `"daily" or "weekly"`,
		`ci.gitlab-runners.linux-amd64 = ""`:                                   "linux-x64",
		`tag.follow = "prettier"`:                                              `must be "npm:"`,
		`tag.follow = "npm:prettier@3"`:                                        "without a version",
	} {
		_, err := load(t, text)
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret")) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestEditingCommandsChangesNothingElse(t *testing.T) {
	commands := map[string]string{"a": "new.js", "c.d": "c.js"}
	c, err := load(t, "\ufeff# Mine.\r\n[app.commands]\r\na = 'old.js'  # Why.\r\nb = \"b.js\"\r\n\r\n[exe]\r\nname = 'a'")
	if err != nil {
		t.Fatal(err)
	}
	const want = "# Mine.\r\n[app.commands]\r\na = \"new.js\"  # Why.\r\n\"c.d\" = \"c.js\"\r\n\r\n[exe]\r\nname = 'a'\r\n"
	if got, err := c.Edited(commands, c.Exe.Node); string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
	c, _ = load(t, "[app]\ncommands = {a = 'old.js'}")
	if _, err := c.Edited(commands, c.Exe.Node); err == nil || !strings.Contains(err.Error(), `"c.d" = "c.js"`) {
		t.Errorf("got %v", err)
	}
}

func TestSettingNode(t *testing.T) {
	const line = "node = \"24.99.0\"\n"
	for text, want := range map[string]string{
		"":                                 "[exe]\n" + line,
		"[app]\nentry = 'a.js'":            "[app]\nentry = 'a.js'\n\n[exe]\n" + line,
		"[exe]\nnode = '24.1.0' # Why.\n":  "[exe]\nnode = \"24.99.0\" # Why.\n",
		"[exe]\n\n# node = \"24.18.1\"\n":  "[exe]\n\n" + line,
		"[exe]\r\nname = 'a'\r\n":          "[exe]\r\nnode = \"24.99.0\"\r\nname = 'a'\r\n",
		"exe.name = 'a'\n":                 "exe." + line + "exe.name = 'a'\n",
		"[[exe.sidecar]]\nsuffix = '-a'\n": "[[exe.sidecar]]\nsuffix = '-a'\n\n[exe]\n" + line,
		"exe = {name = 'inline'}":          "",
	} {
		c, err := load(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := c.Edited(c.App.Commands, "24.99.0"); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}
