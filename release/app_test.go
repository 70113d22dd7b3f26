package release

import (
	"fmt"
	"strings"
	"testing"

	"nodewheel/internal/testkit/toolbox"
)

func TestCommands(t *testing.T) {
	for _, c := range []struct{ manifest, config, want string }{
		{`{"name": "@s/acme", "bin": "a.js"}`, ``, "[{acme a.js}]"},
		{`{"name": "acme", "bin": {"aa": "b.js", "acme": "a.js"}}`, ``, "[{acme a.js} {aa b.js}]"},
		{`{"name": "acme-cli", "bin": {"acme": "a.js"}}`, ``, "[{acme-cli a.js} {acme a.js}]"},
		{`{"name": "acme-cli", "bin": {"acme": "a.js"}}`, `exe.name = "acme"`, "[{acme a.js}]"},
		{`{"name": "acme", "bin": "a.js"}`, `runtime.command = "new"`, "[{new a.js}]"},
		{`{"name": "typescript", "bin": {"tsserver": "s.js", "tsc": "c.js"}}`, ``, "[{tsc c.js} {tsserver s.js}]"},
		{`{"name": "typescript", "bin": {"tsserver": "s.js", "tsc": "c.js"}}`, `runtime.command = "tsserver"`, "[{tsserver s.js} {tsc c.js}]"},
		{`{"name": "typescript", "bin": {"tsserver": "s.js", "tsc": "c.js"}}`, `runtime.command = "x"`, `"x" is none of the app's commands`},
		{`{"name": "acme", "bin": {"other": "b.js"}}`, `app.entry = "a.js"`, "[{acme a.js}]"},
		{`{"name": "acme"}`, "app.entry = 'a.js'\napp.commands.b = 'b.js'", "[{acme a.js} {b b.js}]"},
		{`{"name": "acme", "bin": {"acme": "a.js", "x": "x.js"}}`, "app.commands.b = 'b.js'", "[{acme a.js} {b b.js}]"},
		{`{"name": "acme"}`, "app.entry = 'a.js'\napp.commands.acme = 'b.js'", "app.entry is that command already"},
		{`{"name": "acme", "main": "a.js"}`, ``, `app.entry: package.json has no "bin"`},
		{`{"bin": {"a": "a.js"}}`, ``, `exe.name: package.json has no "name"`},
	} {
		p, err := Load(toolbox.Tree(t, map[string]string{"package.json": c.manifest, "nodewheel.toml": c.config}))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(p.app.Commands, p.appErr); !strings.Contains(got, c.want) {
			t.Errorf("%s with %q: got %s, want %s", c.manifest, c.config, got, c.want)
		}
	}
}
