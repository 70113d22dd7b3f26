package release_test

import (
	"path/filepath"
	"testing"

	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

// releaseOfClone clones a repository, runs a script there, and builds its tag. It returns the clone, and
// the checksums of all that the build wrote.
func releaseOfClone(t *testing.T, origin, script, project string, env ...string) (dir, sums string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "clone")
	run(t, origin, "git", "clone", "-q", ".", dir)
	run(t, dir, append(env, "sh", "-ec", script)...)
	dir = filepath.Join(dir, project)
	run(t, dir, append(env, nodewheel, "build")...)
	return dir, run(t, dir, "sh", "-c", "cksum dist-python/* dist-exe/*-"+apps.Host().String())
}

func TestAPnpmWorkspaceReleasesTheSameFromALitteredClone(t *testing.T) {
	t.Parallel()
	origin := toolbox.Tree(t, map[string]string{
		".gitignore":          "node_modules\ndist\n.env\n",
		"package.json":        `{"name": "root", "private": true}`,
		"pnpm-workspace.yaml": "packages: [apps/*, libs/*]\n",
		"libs/time/package.json": `{"name": "time", "version": "1.0.0", "main": "dist/index.js", "files": ["dist"],
			"dependencies": {"ms": "2.1.3"}, "scripts": {"build": "mkdir -p dist && cp src/* dist"}}`,
		"libs/time/src/index.js":   `module.exports = require("ms")("1s")`,
		"apps/acme/package.json":   `{"name": "acme", "version": "1.0.0", "bin": "cli.js", "dependencies": {"time": "workspace:*"}}`,
		"apps/acme/cli.js":         `console.log(require("time"))`,
		"apps/acme/nodewheel.toml": `app.build = "pnpm --filter time run build"`,
	})
	pnpm := proc.PathWith(filepath.Dir(toolbox.Node(t, ".bin/pnpm")))
	run(t, origin, pnpm, "sh", "-ec", "pnpm install --lockfile-only; git init -q; git add .; git commit -qm first; git tag python-v1.0.0")

	_, clean := releaseOfClone(t, origin, "true", "apps/acme", pnpm)
	dir, littered := releaseOfClone(t, origin, `
		pnpm install --frozen-lockfile --package-import-method copy
		echo 'console.log("DEBUG")' >> libs/time/node_modules/ms/index.js
		mkdir libs/time/dist; echo 'module.exports = "stale"' | tee libs/time/dist/index.js libs/time/dist/deleted.js
		echo TOKEN=secret > apps/acme/.env`, "apps/acme", pnpm)
	if clean != littered {
		t.Errorf("clean:\n%s\nlittered:\n%s", clean, littered)
	}
	if got := run(t, dir, unpackIn(t), "dist-exe/acme-"+apps.Host().String()); got != "1000\n" {
		t.Errorf("the release prints %q", got)
	}
}
