package scaffold_test

import (
	"testing"

	"nodewheel/internal/testkit/toolbox"
	"nodewheel/release/config"
	"nodewheel/release/scaffold"
)

func TestConfigLoadsAndIsNeverReplaced(t *testing.T) {
	dir := toolbox.Tree(t, map[string]string{"package.json": `{"name": "acme", "bin": "cli.js"}`, "cli.js": ""})
	_, err := scaffold.Config(dir, scaffold.Choices{Name: "first"})
	must(t, err)
	if _, err := scaffold.Config(dir, scaffold.Choices{Name: "second"}); err == nil {
		t.Error("a second config was written")
	}
	settings, err := config.Load(dir)
	must(t, err)
	if settings.Runtime.Name != "first" {
		t.Errorf("the project is named %q", settings.Runtime.Name)
	}
}
