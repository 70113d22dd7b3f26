package release_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/testdata/toolbox"
)

const releaseTag = "python-v1.2.3"

func hostOnly(t *testing.T) string {
	host, err := target.Host()
	noError(t, err)
	return fmt.Sprintf("[exe]\ntargets = [%q]\n", host)
}

func newRepository(t *testing.T, files map[string]string) string {
	dir := toolbox.Tree(t, files)
	run(t, dir, "git", "init", "-q", "-b", "main")
	return dir
}

func commitAll(t *testing.T, dir string) {
	run(t, dir, "sh", "-ec", "git add .; git commit -qm change --allow-empty")
}

// tagged writes a service's pipeline for the project in a folder of the runner's repository, and tags that.
func (r *runner) tagged(dir, service string) *runner {
	run(r.t, r.repository, nodewheel, "-C", dir, "ci", service)
	commitAll(r.t, r.repository)
	run(r.t, r.repository, nodewheel, "-C", dir, "tag", "1.2.3")
	return r
}

// TestPipelinesFromSource takes a tag through pipelines that compile nodewheel, and installs from the index.
func TestPipelinesFromSource(t *testing.T) {
	t.Parallel()
	own := copyOf(t, ".")
	config := strings.Replace(readRepo(t, "nodewheel.toml"), "[exe]\n", hostOnly(t), 1)
	noError(t, toolbox.WriteFiles(own, map[string]string{"nodewheel.toml": config}))
	run(t, own, "git", "tag", "v1.0.0")
	user := func(t *testing.T, settings string) *runner {
		return newRunner(t, newRepository(t, map[string]string{
			"my äpp/package.json":   `{"name": "tiny", "bin": "cli.js"}`,
			"my äpp/cli.js":         `console.log("tiny got", process.argv[2]);`,
			"my äpp/nodewheel.toml": hostOnly(t) + fmt.Sprintf("[ci]\nnodewheel = \"file://%s#v1.0.0\"\n", own) + settings,
		}), releaseTag)
	}
	t.Run("ours, through Mage", func(t *testing.T) {
		t.Parallel()
		g := newGitHub(newRunner(t, own, releaseTag).tagged(".", "github"), "wheels.yml")
		noError(t, g.runJobs())
		wantIn(t, fromIndex(t, g.index.backend, "acme-agent-sdk==1.2.3", "python", "-m", "acme_agent", "hello"), "hello")
	})
	t.Run("GitHub, native, with a password", func(t *testing.T) {
		t.Parallel()
		g := newGitHub(user(t, "native = true").tagged("my äpp", "github"), "wheels-tiny.yml")
		g.values["secrets.TWINE_PASSWORD"] = "api-token"
		noError(t, g.runJobs())
		g.index.wantUploads(t, "tiny by api-token")
		wantIn(t, fromIndex(t, g.index.backend, "tiny==1.2.3", "tiny", "hello"), "tiny got hello")
	})
	t.Run("GitLab, to the project's registry", func(t *testing.T) {
		t.Parallel()
		r := user(t, gitLabRunner(t)+`secrets = ["CI_JOB_TOKEN"]`).tagged("my äpp", "gitlab")
		r.runGitLab("wheels-tiny.yml")
		r.index.wantUploads(t, "tiny by job-token")
	})
}

func gitLabRunner(t *testing.T) string {
	host, err := target.Host()
	noError(t, err)
	return fmt.Sprintf("gitlab-runners.%s = \"small\"\n", host)
}

// teamRepository has an SDK, a step and a secret that the build needs, and an environment for each project.
func teamRepository(t *testing.T) *runner {
	r := newRunner(t, newRepository(t, nil), releaseTag)
	r.env = append(r.env, "MARK="+filepath.Join(t.TempDir(), "mark"))
	noError(t, toolbox.WriteFiles(r.repository, map[string]string{
		"package.json":             `{"name": "tiny", "bin": "cli.js", "files": ["cli.js"]}`,
		"cli.js":                   `console.log("secret:", process.env.NPM_TOKEN);`,
		"helper":                   "#!/bin/sh\n",
		"setup.yml":                `- touch "$MARK"`,
		"sdk/pyproject.toml":       "[project]\nname = \"tiny-sdk\"\nversion = \"0\"\n",
		"sdk/tiny_sdk/__init__.py": "",
		"nodewheel.toml": hostOnly(t) + `
[[exe.sidecar]]
suffix = "-helper"
from = "helper"
[app]
build = 'test -e "$MARK" && test "$NPM_TOKEN" = hush'
[[sdk]]
project = "sdk"
[smoke]
run = 'test "$(tiny)" = "secret: undefined"'
[publish]
repository-url = "` + r.index.URL + `/legacy/"
[ci]
nodewheel = "9.9.9"
build-setup = "setup.yml"
secrets = ["NPM_TOKEN"]
environment = {tiny_sdk = "pypi-sdk"}
github-release = true
` + gitLabRunner(t),
	}))
	return r
}

var trustedUploads = []string{"tiny-runtime-bin by pypi attested", "tiny-sdk by pypi-sdk attested"}

func TestWholeGitLabPipeline(t *testing.T) {
	t.Parallel()
	r := teamRepository(t).tagged(".", "gitlab")
	r.runGitLab("wheels.yml", "NPM_TOKEN=hush")
	r.index.wantUploads(t, trustedUploads...)
}

func TestWholeGitHubPipeline(t *testing.T) {
	t.Parallel()
	g := newGitHub(teamRepository(t).tagged(".", "github"), "wheels.yml")
	g.values["secrets.NPM_TOKEN"] = "hush"
	outage := filepath.Join(g.hub, "outage")
	noError(t, os.WriteFile(outage, nil, 0o644))
	if err := g.runJobs(); err == nil || !strings.Contains(err.Error(), "gh release upload") {
		t.Fatalf("want the release's upload to break off, got %v", err)
	}
	g.index.wantUploads(t, trustedUploads...)
	if got := g.values["needs.build.outputs.version"] + " " + g.values["needs.build.outputs.tag"]; got != "1.2.3 "+releaseTag {
		t.Errorf("the build's outputs are %q", got)
	}
	wantIn(t, run(t, g.hub, "cat", "draft"), "--prerelease=false")

	// A rerun completes the release, and another changes nothing.
	noError(t, os.Remove(outage))
	noError(t, g.runJobs("github-release"))
	noError(t, g.runJobs("github-release"))
	wantIn(t, run(t, filepath.Join(g.hub, "assets"), unpackIn(t), "sh", "-ec",
		`test ! -e ../draft; sha256sum -c tiny-1.2.3-SHA256SUMS; tar -xzf *.tar.gz; cd */; ./tiny-helper; ./tiny; find licenses`),
		"secret: undefined", "LICENSE")
}
