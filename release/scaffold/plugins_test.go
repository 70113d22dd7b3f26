package scaffold_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/registry"
	"nodewheel/release/config"
	"nodewheel/release/scaffold"
	"nodewheel/release/wrapper"
)

func TestPluginsAndNodeKeepUpWithTheTool(t *testing.T) {
	host := apps.Host()
	apps.Node(t, host) // The registry below has no real one.
	c, err := cache.OpenDefault(t.Context())
	must(t, err)
	defer c.Close()
	r := registry.New(t)
	r.Use()
	for i, node := range []string{"*", ">=25", "*", "^18"} {
		r.Publish(fmt.Sprintf(`{"name": "lint", "version": "%d.0.0", "bin": "a.js", "engines": {"node": %q}, "os": [%q], "cpu": [%q], "libc": [%q]}`,
			i+1, node, host.NpmOS, host.Arch, host.Libc), map[string]string{"a.js": ""})
	}
	for i, peers := range []string{`"lint": ">=0.1"`, `"lint": "1", "compiler": "1"`, `"lint": "2", "compiler": "<3"`} {
		r.Publish(fmt.Sprintf(`{"name": "rules", "version": "%d.0.0", "peerDependencies": {%s}}`, i+1, peers), nil)
		r.Publish(fmt.Sprintf(`{"name": "compiler", "version": "%d.0.0"}`, i+1), nil)
	}
	for _, version := range []string{"25.9.0", "26.2.0", "26.10.0", "28.0.0"} {
		r.Publish(fmt.Sprintf(`{"name": %q, "version": %q}`, host.NodePackage, version), map[string]string{host.NodeBinary: "a stand-in", "LICENSE": ""})
	}
	wantError := func(err error, part string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
	wantProject := func(dir, node string, dependencies map[string]string) {
		t.Helper()
		settings, err := config.Load(dir)
		must(t, err)
		manifest, err := npm.ReadManifest(dir)
		must(t, err)
		lock, _ := os.ReadFile(filepath.Join(dir, config.LockName))
		got := []any{settings.Exe.Node, strings.Contains(string(lock), node), manifest.Dependencies}
		if diff := cmp.Diff([]any{node, node != nodedist.DefaultVersion, dependencies}, got); diff != "" {
			t.Error(diff)
		}
	}
	start := func(spec string, choices scaffold.Choices) (string, error) {
		dir := t.TempDir()
		_, err := scaffold.Tool(t.Context(), c, dir, spec, choices)
		if left, _ := os.ReadDir(dir); err != nil && len(left) > 0 {
			t.Errorf("%s failed, and left %v", spec, left)
		}
		return dir, err
	}
	update := func(dir, tool, version string) error {
		settings, err := config.Load(dir)
		must(t, err)
		node := nodedist.Source{Version: settings.Exe.Node, LockFile: filepath.Join(dir, config.LockName), Dir: dir}
		_, err = wrapper.Update(t.Context(), c, wrapper.UpdateRequest{Config: settings, Tool: tool, Node: node, Version: version})
		return err
	}

	_, err = start("lint@4", scaffold.Choices{})
	wantError(err, "needs Node ^18")
	_, err = start("lint@2", scaffold.Choices{Thin: true})
	wantError(err, "a thin wheel gets")
	_, err = start("lint@1", scaffold.Choices{With: []string{"absent"}})
	wantError(err, "npm cannot find absent")
	dir, err := start("lint@2", scaffold.Choices{With: []string{"compiler@1"}})
	must(t, err)
	wantProject(dir, "26.10.0", map[string]string{"lint": "2.0.0", "compiler": "1.0.0"})

	// Only this machine has a Node for it. init leaves the other targets out, and update leaves that to the maintainer.
	for _, p := range target.Supported() {
		if p.IsStarter && p != host {
			r.Publish(fmt.Sprintf(`{"name": %q, "version": "24.0.0"}`, p.NodePackage), nil)
		}
	}
	r.Publish(`{"name": "wide", "version": "1.0.0", "bin": "a.js"}`, map[string]string{"a.js": ""})
	r.Publish(`{"name": "wide", "version": "2.0.0", "bin": "a.js", "engines": {"node": ">=26"}}`, map[string]string{"a.js": ""})
	dir, err = start("wide", scaffold.Choices{})
	must(t, err)
	settings, err := config.Load(dir)
	must(t, err)
	if diff := cmp.Diff([]string{host.String()}, settings.Exe.Targets); diff != "" {
		t.Error(diff)
	}
	dir, err = start("wide@1", scaffold.Choices{})
	must(t, err)
	wantError(update(dir, "wide", "2"), "take that out of exe.targets")

	dir, err = start("lint@1", scaffold.Choices{With: []string{"compiler", "rules"}})
	must(t, err)
	wantError(update(dir, "lint", "3"), "rules holds lint back from 3.0.0")
	wantProject(dir, nodedist.DefaultVersion, map[string]string{"lint": "1.0.0", "rules": "2.0.0", "compiler": "1.0.0"})
	must(t, update(dir, "lint", "2"))
	wantProject(dir, "26.10.0", map[string]string{"lint": "2.0.0", "rules": "3.0.0", "compiler": "2.0.0"})
}
