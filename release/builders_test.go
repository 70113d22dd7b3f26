package release_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
)

// A habit is a way in which a builder differs from the next. Its script runs in their clone, and may add to $ENV.
type habit struct {
	script  string
	refusal string // what a build may stop for; "" if the habit must have no effect
}

var habits = []habit{
	{script: `echo npm_config_omit=optional >> $ENV`},
	{script: `echo omit=optional >> .npmrc`},
	{script: `echo optional=false >> $USERS_NPMRC`},
	{script: `echo npm_config_install_strategy=linked >> $ENV`},
	{script: `echo NODE_ENV=production >> $ENV`},
	{script: `echo TWINE_PASSWORD=a-password-for-the-index >> $ENV`},
	{script: `mkdir -p ../lib/stray; echo 'module.exports = 1' > ../lib/stray/index.js; echo NODE_PATH=$PWD/../lib >> $ENV`},
	{script: `mkdir -p ../home/node_modules/stray; echo 'module.exports = 1' > ../home/node_modules/stray/index.js
		mkdir -p ../home/cache/build-v1; for shelf in node frames tools; do ln -s $CACHE/build-v1/$shelf ../home/cache/build-v1; done
		echo NODEWHEEL_CACHE_DIR=$PWD/../home/cache >> $ENV`},
	{script: `git config core.autocrlf true`},
	{script: `git config filter.source.smudge 'sed s/hello/edited/'; git config filter.source.clean 'sed s/edited/hello/'`},
	{script: `mkdir -p dist; echo stale | tee dist/deleted.js > dist/cli.js`},
	{script: `mkdir -p node_modules/extra; echo edited > node_modules/extra/index.js`},
	{script: `echo KEY=mine > .env.production`},
	{script: `echo 'KEY = "mine"' > sdk/acme_sdk/local_settings.py`, refusal: "local_settings.py"},
	{script: `echo ignore-scripts=true >> $USERS_NPMRC`, refusal: "needs-setup"},
	{script: `echo install-strategy=nested >> $USERS_NPMRC`, refusal: "install-strategy"},
	{script: `git config filter.words.smudge 'sed s/one/mine/'; git config filter.words.clean 'sed s/mine/one/'`, refusal: "words.txt"},
}

// Whatever the builder's settings and litter, a release has the bytes that a clean clone gives, or it stops by name.
func TestAReleaseIsTheSameForEveryBuilder(t *testing.T) {
	t.Parallel()
	origin := toolbox.Tree(t, map[string]string{
		".gitignore":     "node_modules\ndist\n.env*\nlocal_settings.py\n",
		".gitattributes": "src/* filter=source\nwords.txt filter=words\n",
		"nodewheel.toml": "app.build = 'node --env-file-if-exists=.env.production build.js'\n[[sdk]]\nproject = 'sdk'\n",
		"package.json": `{"name": "acme", "bin": "dist/cli.js", "files": ["dist", "words.txt"],
			"dependencies": {"needs-setup": "file:setup.tgz"}, "optionalDependencies": {"extra": "file:extra.tgz"},
			"allowScripts": {"file:setup.tgz": true}}`,
		"setup.tgz": string(registry.Tarball(map[string]string{
			"package/package.json": `{"name": "needs-setup", "version": "1.0.0", "scripts": {"postinstall": "echo 42 > table.json"}}`,
		})),
		"extra.tgz": string(registry.Tarball(map[string]string{"package/package.json": `{"name": "extra", "version": "1.0.0"}`})),
		"build.js": `const fs = require("fs"); let stray; try { stray = require("stray") } catch {}
			fs.mkdirSync("dist"); fs.copyFileSync("src/cli.js", "dist/cli.js")
			fs.writeFileSync("dist/seen.json", JSON.stringify([stray, process.env.KEY, process.env.TWINE_PASSWORD]))`,
		"src/cli.js": "console.log('hello')\n", "words.txt": "one\n",
		"sdk/pyproject.toml": "[project]\nname = 'acme-sdk'\nversion = '0'\n", "sdk/acme_sdk/__init__.py": "",
	})
	run(t, origin, "sh", "-ec", "npm install --package-lock-only; git init -q; git add .; git commit -qm first; git tag python-v1.0.0")
	clean, said := buildWith(t, origin, nil)
	if clean == nil {
		t.Fatal(said)
	}

	// Each harmless habit is drawn twice, in different company. Each other joins one draw.
	random := rand.New(rand.NewPCG(1, 2))
	harmless := slices.DeleteFunc(slices.Clone(habits), func(h habit) bool { return h.refusal != "" })
	var draws [][]habit
	for range 2 {
		random.Shuffle(len(harmless), func(i, j int) { harmless[i], harmless[j] = harmless[j], harmless[i] })
		draws = slices.AppendSeq(draws, slices.Chunk(slices.Clone(harmless), 4))
	}
	for _, h := range habits[len(harmless):] {
		draws = append(draws, []habit{harmless[random.IntN(len(harmless))], h})
	}
	for _, draw := range draws {
		refusal := draw[len(draw)-1].refusal
		switch sums, said := buildWith(t, origin, draw); {
		case sums != nil && !bytes.Equal(sums, clean):
			t.Errorf("other bytes for %q:\n%s", draw, said)
		case sums == nil && (refusal == "" || !strings.Contains(said, refusal)):
			t.Errorf("refused %q:\n%s", draw, said)
		}
	}
}

// buildWith builds the tag in a clone. It returns the wheels' checksums, or nil if the build stops, and what it said.
func buildWith(t *testing.T, origin string, draw []habit) (sums []byte, said string) {
	t.Helper()
	top := t.TempDir()
	clone, variables, npmrc := filepath.Join(top, "clone"), filepath.Join(top, "env"), filepath.Join(top, "npmrc")
	shared, err := cache.Dir()
	if err != nil {
		t.Fatal(err)
	}
	run(t, origin, "git", "clone", "-q", ".", clone)
	script := "echo npm_config_userconfig=$USERS_NPMRC > $ENV"
	for _, h := range draw {
		script += "\n" + h.script
	}
	run(t, clone, "ENV="+variables, "USERS_NPMRC="+npmrc, "CACHE="+shared, "bash", "-ec", script)
	text, _ := os.ReadFile(variables)
	build := command(t, clone, nodewheel, "build")
	build.Env = append(os.Environ(), strings.Fields(string(text))...)
	out, _ := build.CombinedOutput() // Without wheels it has failed.
	sums, _ = os.ReadFile(filepath.Join(clone, "dist-python", "SHA256SUMS"))
	return sums, string(out)
}
