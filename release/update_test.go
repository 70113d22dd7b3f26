package release_test

import (
	"fmt"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
)

// An upstream publishes @acme/fmt for this machine alone, so that a wrapper has one target.
type upstream struct {
	*registry.Registry
	host target.Platform
}

func (u upstream) publish(version, license, bin string) {
	const program = `console.log("fmt", require("../package.json").version)`
	u.Publish(fmt.Sprintf(`{"name": "@acme/fmt", "version": %q, "license": %q, "bin": %s, "os": [%q], "cpu": [%q],
		"repository": "acme/fmt", "bugs": {"url": "https://example.invalid/bugs"}}`, version, license, bin, u.host.NpmOS, u.host.Arch),
		map[string]string{"bin/old.js": program, "bin/new.js": program, "README.md": "# Formats " + version + "\n![logo](logo.png)"})
}

// newWrapper runs init around version 3.5.3, and commits the result with more settings.
func newWrapper(t *testing.T, settings string) (string, upstream) {
	host, err := target.Host()
	noError(t, err)
	u := upstream{Registry: registry.New(t), host: host}
	u.publish("3.5.3", "MIT", `{"fmt": "bin/old.js", "fmtd": "bin/old.js"}`)
	dir := newRepository(t, map[string]string{".npmrc": "@acme:registry=" + u.URL + "\n"})
	if out := run(t, dir, nodewheel, "init", "npm:@acme/fmt", "--name", "fmt-bin", "--pre-commit"); strings.Count(out, "lock the dep") > 1 {
		t.Errorf("a step is shown twice:\n%s", out)
	}
	// These tests release often, and need no npm.
	run(t, dir, "sh", "-ec", `sed -i /^npm/d nodewheel.toml; echo "$1" >> nodewheel.toml
		npm pkg set author=Acme bugs=https://example.invalid/ours`, "-", settings)
	commitAll(t, dir)
	return dir, u
}

// refused returns the output of a nodewheel command that must exit with 1.
func refused(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := command(t, dir, nodewheel, args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("%s: %s\n%s", args, cmd.ProcessState, out)
	}
	return string(out)
}

func TestLifeOfAWrapper(t *testing.T) {
	t.Parallel()
	index := toolbox.Index(t)
	dir, tool := newWrapper(t, fmt.Sprintf("[publish]\nrepository-url = %q", index))
	wheels := t.TempDir()
	wantIn(t, refused(t, dir, "publish", "--dry-run"), "no files under the name fmt-bin", "no wheels")
	release := func(version, command, prints string) {
		t.Helper()
		wantIn(t, run(t, dir, nodewheel, "tag"), "python-v"+version+"\n")
		run(t, dir, nodewheel, "build", "--targets=all")
		run(t, dir, "sh", "-c", `cp dist-python/*.whl "$0"`, wheels)
		run(t, dir, "TWINE_USERNAME="+toolbox.IndexUser, "TWINE_PASSWORD="+toolbox.IndexPassword, nodewheel, "publish")
		const show = `import importlib.metadata as m, subprocess, sys
print(m.distribution("fmt-bin").read_text("METADATA"), flush=True); subprocess.run(sys.argv[1], check=True)`
		wantIn(t, fromIndex(t, index, "fmt-bin", "python", "-c", show, command),
			"\nVersion: "+version+"\n", "\nfmt "+prints+"\n",
			"repackaging of the npm package `@acme/fmt` "+prints, "# Formats "+prints,
			"(https://github.com/acme/fmt/raw/HEAD/logo.png)", "Upstream issues, https://example.invalid/bugs",
			"\nMaintainer: Acme\n", "Packaging issues, https://example.invalid/ours", "(Acme) at <https://example.invalid/ours>")
	}
	release("3.5.3", "fmtd", "3.5.3")

	commitAll(t, dir)
	wantIn(t, refused(t, dir, "tag", "patch"), "next release is 3.5.3.post1")
	release("3.5.3.post1", "fmt", "3.5.3")

	wantIn(t, run(t, dir, nodewheel, "update", "--check"), "3.5.3 is up to date")
	tool.publish("3.6.2", "ISC", `{"fmt": "bin/new.js", "fmt-lsp": "bin/new.js"}`)
	if out := refused(t, dir, "update", "--check"); !strings.Contains(out, "3.6.2 is available") || strings.Contains(out, "error") {
		t.Error(out)
	}
	wantIn(t, refused(t, dir, "update", "9"), "check its name and version")
	if changes := run(t, dir, "git", "status", "--porcelain"); changes != "" {
		t.Fatalf("these changed:\n%s", changes)
	}
	wantIn(t, run(t, dir, nodewheel, "update"), "3.5.3 -> 3.6.2", "MIT -> ISC", "adds fmt-lsp, drops fmtd")
	wantIn(t, run(t, dir, "cat", "package.json", "nodewheel.toml"),
		`"@acme/fmt": "3.6.2"`, `"license": "ISC"`, `fmt = "node_modules/@acme/fmt/bin/new.js"`, "# the console commands")
	commitAll(t, dir)
	release("3.6.2", "fmt-lsp", "3.6.2")

	// The repository is a hook. An old tag gives that tag's tool, with the packaging fix that came later.
	user := newRepository(t, map[string]string{
		".pre-commit-config.yaml": fmt.Sprintf("repos: [{repo: %q, rev: python-v3.5.3, hooks: [{id: fmt, verbose: true}]}]", dir),
	})
	commitAll(t, user)
	home := t.TempDir()
	wantIn(t, run(t, user, "PRE_COMMIT_HOME="+home, "PIP_FIND_LINKS="+wheels, unpackIn(t),
		toolbox.PythonTool(t, "pre-commit", "pre-commit==4.3.0")+"/pre-commit", "run", "--all-files"), "\nfmt 3.5.3\n")
	glob(t, home, "repo*/py_env*/lib/*/site-packages/fmt_bin-3.5.3.post1.dist-info")

	// Someone else who chooses that name hears of it before they have a tag or a wheel.
	other, _ := newWrapper(t, fmt.Sprintf("[publish]\nrepository-url = %q", index))
	wantIn(t, refused(t, other, "publish", "--dry-run"), "the name fmt-bin is taken", "no wheels")
	if out := refused(t, dir, "publish", "--dry-run"); strings.Contains(out, "is taken") {
		t.Error(out)
	}

	// A wrapper without tag.follow is told of the key.
	run(t, other, "sed", "-i.bak", "/^follow/d", "nodewheel.toml")
	commitAll(t, other)
	wantIn(t, run(t, other, nodewheel, "tag", "3.5.4"), "holds @acme/fmt 3.5.3", `follow = "npm:@acme/fmt"`)

	// An alias is not replaced by the package that has its name.
	run(t, other, "sed", "-i.bak", `s|"@acme/fmt": "3.5.3"|"@acme/fmt": "npm:@acme/fork@3.5.3"|`, "package.json")
	wantIn(t, refused(t, other, "update"), "is an alias")
}

func TestUpdateWorkflow(t *testing.T) {
	t.Parallel()
	r := newRunner(t, "", "main")
	dir, tool := newWrapper(t, "[ci]\n"+r.pins+"update = \"weekly\"\nbuild-setup = \"setup.yml\"")
	// What a step writes must stay out of the pull request.
	noError(t, toolbox.WriteFiles(dir, map[string]string{"setup.yml": "- echo //example.invalid/:_authToken=hush >> .npmrc"}))
	run(t, dir, "sed", "-i", fmt.Sprintf("/^targets/a node-mirror = %q", mirrorWithNewerNode(t)), "nodewheel.toml")
	run(t, dir, nodewheel, "ci", "github")
	commitAll(t, dir)
	r.repository = dir
	g := newGitHub(r, "update.yml")
	tool.publish("3.6.2", "MIT", `{"fmt": "bin/new.js"}`)
	for range 2 { // The second run finds the first one's pull request.
		noError(t, g.runJobs())
	}
	const branch = "update/fmt-3.6.2-node-24.99.0"
	pulls := run(t, g.hub, "cat", "pulls")
	wantIn(t, pulls, "--base main --head "+branch+" --title Update @acme/fmt to 3.6.2 and Node to 24.99.0",
		"3.5.3 -> 3.6.2", target.DefaultNode+" -> 24.99.0")
	if strings.Count(pulls, "pr create") != 1 {
		t.Errorf("want one pull request:\n%s", pulls)
	}
	glob(t, g.artifacts, "fmt-wheels", "fmt_bin-3.6.2.dev*.whl")
	if changed := run(t, dir, "git", "diff", "--name-only", "main", branch); changed != "nodewheel.lock\nnodewheel.toml\npackage-lock.json\npackage.json\n" {
		t.Errorf("the branch changes:\n%s", changed)
	}
}
