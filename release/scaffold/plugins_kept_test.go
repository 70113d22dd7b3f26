package scaffold_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/registry"
	"nodewheel/release/config"
	"nodewheel/release/scaffold"
	"nodewheel/release/wrapper"
)

func TestUpdateKeepsAPluginThatNpmAccepts(t *testing.T) {
	apps.Node(t, apps.Host()) // The registry below has no real one.
	c, err := cache.OpenDefault(t.Context())
	must(t, err)
	defer c.Close()
	r := registry.New(t)
	r.Use()
	r.Publish(`{"name": "lint", "version": "1.0.0", "bin": "a.js"}`, map[string]string{"a.js": ""})
	r.Publish(`{"name": "lint", "version": "2.0.0", "bin": "a.js", "dependencies": {"rules": "1"}}`, map[string]string{"a.js": ""})
	r.Publish(`{"name": "rules", "version": "1.0.0"}`, nil)
	r.Publish(`{"name": "rules", "version": "2.0.0"}`, nil)
	r.Publish(`{"name": "rules", "version": "3.0.0", "peerDependencies": {"lint": "3"}}`, nil)
	r.Publish(`{"name": "stale", "version": "1.0.0", "peerDependencies": {"lint": "1"}}`, nil)

	for name, test := range map[string]struct{ plugin, npmrc, override string }{
		"later versions name no peer": {plugin: "rules"},
		"an override refers to it":    {plugin: "rules", override: "rules=$rules"},
		"legacy-peer-deps":            {plugin: "stale", npmrc: "legacy-peer-deps=true"},
		"an override of its peer":     {plugin: "stale", override: "stale.lint=$lint"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			_, err := scaffold.Tool(t.Context(), c, dir, "lint@1", scaffold.Choices{With: []string{test.plugin + "@1.0.0"}})
			must(t, err)
			if test.npmrc != "" {
				must(t, os.WriteFile(filepath.Join(dir, ".npmrc"), []byte(test.npmrc), 0o600))
			}
			if test.override != "" {
				must(t, exec.CommandContext(t.Context(), "npm", "--prefix", dir, "pkg", "set", "overrides."+test.override).Run())
			}
			settings, err := config.Load(dir)
			must(t, err)
			node := nodedist.Source{Version: settings.Exe.Node, Dir: dir}
			_, err = wrapper.Update(t.Context(), c, wrapper.UpdateRequest{Config: settings, Tool: "lint", Node: node})
			must(t, err)
			manifest, err := npm.ReadManifest(dir)
			must(t, err)
			if got := manifest.Dependencies; got["lint"] != "2.0.0" || got[test.plugin] != "1.0.0" {
				t.Errorf("got %v", got)
			}
		})
	}
}
