package scaffold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/exe/npm"
	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/release/config"
	"nodewheel/release/scaffold"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTool(t *testing.T) {
	host := apps.Host()
	node := apps.Node(t, host) // The registry below has no real one.
	c, err := cache.OpenDefault(t.Context())
	must(t, err)
	defer c.Close()

	r := registry.New(t)
	r.Use()
	r.Publish(`{"name":"helper","version":"1.0.0"}`, map[string]string{"index.js": ""})
	r.Publish(`{"name":"@acme/cli","version":"1.2.3","description":"a \"tool\"","license":"MIT","os":["linux","darwin"],"cpu":["`+host.Arch+`"],
		"bin":{"acme":"./a.js","acme.old":"b.js","aardvark":"b.js"},"dependencies":{"helper":"1"},"scripts":{"postinstall":"exit 1"}}`,
		map[string]string{"a.js": "console.log(require.resolve('helper'))", "b.js": ""})
	r.Publish(`{"name":"@acme/cli","version":"2.0.0"}`, nil)

	dir := toolbox.Tree(t, map[string]string{".gitignore": "mine"})
	for spec, part := range map[string]string{"@acme/cli": "2.0.0 has no command", "absent": "check its name"} {
		if _, err := scaffold.Tool(t.Context(), c, dir, spec, scaffold.Choices{}); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
	t.Setenv("npm_config_ignore_scripts", "true")
	result, err := scaffold.Tool(t.Context(), c, dir, "@acme/cli@1", scaffold.Choices{Name: "acme-bin"})
	must(t, err)
	if !strings.Contains(strings.Join(result.Notes, ""), "skip the install script of @acme/cli") {
		t.Errorf("the notes are %q", result.Notes)
	}

	settings, err := config.Load(dir)
	must(t, err)
	project, err := npm.FindProject(dir)
	must(t, err)
	ignored, _ := os.ReadFile(filepath.Join(dir, ".gitignore"))
	got := []any{
		settings.Tag.Follow,
		settings.Runtime.Name,
		settings.Exe.Name,
		len(settings.Exe.Targets),
		settings.App.Commands,
		project.App.Description,
		project.App.License,
		project.App.Dependencies,
		string(ignored),
	}
	want := []any{
		"npm:@acme/cli",
		"acme-bin",
		"acme",
		2,
		map[string]string{"acme": "node_modules/@acme/cli/a.js", "acme.old": "node_modules/@acme/cli/b.js", "aardvark": "node_modules/@acme/cli/b.js"},
		`a "tool"`,
		"MIT",
		map[string]string{"@acme/cli": "1.2.3"},
		"mine\nnode_modules/\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	must(t, project.Install(t.Context(), filepath.Dir(node.Binary)))
	if out := toolbox.Run(t, dir, node.Binary, settings.App.Commands["acme"]); !strings.Contains(out, "@acme/cli/node_modules/helper/") {
		t.Errorf("the dependency is not below the tool: %s", out)
	}
}
