package release_test

import (
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/toolbox"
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
		r.runGitLab("wheels-tiny.yml", nil)
		r.index.wantUploads(t, "tiny by job-token")
	})
}

func gitLabRunner(t *testing.T) string {
	host, err := target.Host()
	noError(t, err)
	return fmt.Sprintf("gitlab-runners.%s = \"small\"\n", host)
}

// teamRepository has an SDK, an environment for each project, and a program for Windows to sign. Its build, its signing
// and its smoke test each need a step or a secret of their own.
func teamRepository(t *testing.T) *runner {
	r := newRunner(t, newRepository(t, nil), releaseTag)
	r.env = append(append(r.env, "MARK="+filepath.Join(t.TempDir(), "mark")), toolbox.Signers(t)...)
	noError(t, toolbox.WriteFiles(r.repository, map[string]string{
		"package.json":             `{"name": "tiny", "bin": "cli.js", "files": ["cli.js"]}`,
		"cli.js":                   `console.log("secret:", process.env.NPM_TOKEN);`,
		"helper":                   "#!/bin/sh\n",
		"helper.exe":               string(fakebin.Program(target.WindowsX64)),
		"setup.yml":                `- touch "$MARK"`,
		"signer.yml":               `- touch "$MARK-signer"`,
		"sdk/pyproject.toml":       "[project]\nname = \"tiny-sdk\"\nversion = \"0\"\n",
		"sdk/tiny_sdk/__init__.py": "",
		"nodewheel.toml": withWindows(t) + `
[[exe.sidecar]]
suffix = "-helper"
from = "helper"
[app]
build = 'test -e "$MARK" && test "$NPM_TOKEN" && test -z "$PIN"'
[[sdk]]
project = "sdk"
[sign]
windows = 'test -e "$MARK-signer" && test "$PIN$NPM_TOKEN" = 9z9z && sh -ec "$SIGN_WINDOWS" - {file}'
secrets = ["PIN"]
setup = "signer.yml"
[smoke]
run = 'test "$(tiny) $LICENCE" = "secret: undefined granted"'
env = ["LICENCE"]
[publish]
repository-url = "` + r.index.URL + `/legacy/"
[ci]
build-setup = "setup.yml"
secrets = ["NPM_TOKEN"]
environment = {tiny_sdk = "pypi-sdk"}
github-release = true
` + r.pins + gitLabRunner(t),
	}))
	return r
}

func withWindows(t *testing.T) string { return strings.Replace(hostOnly(t), `"]`, `", "win-x64"]`, 1) }

// wantSignedRelease has pip download the wheel for Windows, and osslsigncode verify its program.
func (r *runner) wantSignedRelease() {
	r.t.Helper()
	r.index.wantUploads(r.t, "tiny-runtime-bin by pypi attested", "tiny-runtime-bin by pypi attested", "tiny-sdk by pypi-sdk attested")
	dir := r.t.TempDir()
	run(r.t, dir, toolbox.Python(r.t, "pip"), "--isolated", "download", "--no-cache-dir", "--disable-pip-version-check",
		"--index-url", r.index.backend+"simple/", "--platform=win_amd64", "--no-deps", "tiny-runtime-bin")
	noError(r.t, r.script(dir, `python3 -m zipfile -e *.whl .; osslsigncode verify -CAfile "$CERTIFICATE" -in */runtime/tiny-win-x64.exe`, nil))
	wantIn(r.t, r.log, "compressed already for: linux-")
}

func TestWholeGitLabPipeline(t *testing.T) {
	t.Parallel()
	r := teamRepository(t).tagged(".", "gitlab")
	r.runGitLab("wheels.yml", nil, "wheels:frames") // as for an earlier release
	r.log = ""
	r.runGitLab("wheels.yml", []string{"NPM_TOKEN=hush", "PIN=9z9z", "LICENCE=granted"},
		"wheels:build", "wheels:sign", "wheels:smoke-"+apps.Host().String(), "wheels:publish", "wheels:publish-tiny-sdk")
	r.wantSignedRelease()
	for _, part := range glob(t, r.artifacts, "*") {
		if listed := run(t, ".", "sh", "-c", `tar -tf - < "$0"`, part); strings.Count(listed, "tiny_runtime_bin-") != 1 {
			t.Errorf("want one runtime wheel in %s:\n%s", part, listed)
		}
	}
}

func TestWholeGitHubPipeline(t *testing.T) {
	t.Parallel()
	r := teamRepository(t).tagged(".", "github")
	r.ref = "main"
	noError(t, newGitHub(r, "frames.yml").runJobs())
	r.ref, r.log = releaseTag, ""
	g := newGitHub(r, "wheels.yml")
	maps.Copy(g.values, contexts{"secrets.NPM_TOKEN": "{\nhush\n}", "secrets.PIN": "9z9z", "vars.LICENCE": "granted"})
	noError(t, toolbox.WriteFiles(g.hub, map[string]string{"outage": "", "latest": "app-v9.0.0\n"}))
	if err := g.runJobs(); err == nil || !strings.Contains(err.Error(), "gh release upload") {
		t.Fatalf("want the release's upload to break off, got %v", err)
	}
	if got := g.values["needs.build.outputs.version"] + " " + g.values["needs.build.outputs.tag"]; got != "1.2.3 "+releaseTag {
		t.Errorf("the build's outputs are %q", got)
	}
	wantIn(t, run(t, g.hub, "cat", "draft"), "--prerelease=false")

	// A rerun finds the signed wheels and completes the release. Another changes nothing.
	noError(t, os.Remove(filepath.Join(g.hub, "outage")))
	noError(t, g.runJobs("publish", "github-release"))
	noError(t, g.runJobs("github-release"))
	g.wantSignedRelease()
	wantIn(t, run(t, filepath.Join(g.hub, "assets"), unpackIn(t), "sh", "-ec",
		`test ! -e ../draft; cat ../latest; sha256sum -c tiny-1.2.3-SHA256SUMS; tar -xzf *.tar.gz; cd */; ./tiny-helper; ./tiny; find licenses`),
		"app-v9.0.0", "secret: undefined", "LICENSE")
}

// wrappingRepository has no app. Its own step fetches the executable.
func wrappingRepository(t *testing.T) *runner {
	r := newRunner(t, newRepository(t, nil), releaseTag)
	noError(t, toolbox.WriteFiles(r.repository, map[string]string{
		"setup.yml":      `- cp /bin/echo dist-exe/tiny-` + apps.Host().String(),
		"nodewheel.toml": hostOnly(t) + "name = 'tiny'\n[ci]\ngithub-release = true\nbuild-setup = 'setup.yml'\n" + r.pins + gitLabRunner(t),
	}))
	return r
}

func TestPipelinesForAnotherToolsExecutable(t *testing.T) {
	t.Parallel()
	r := wrappingRepository(t).tagged(".", "gitlab")
	r.runGitLab("wheels.yml", nil)
	wantIn(t, fromIndex(t, r.index.backend, "tiny==1.2.3", "tiny", "hello"), "hello")

	g := newGitHub(wrappingRepository(t).tagged(".", "github"), "wheels.yml")
	g.values["secrets.TWINE_PASSWORD"] = "api-token"
	noError(t, g.runJobs())
	g.index.wantUploads(t, "tiny by api-token")
	for holder, want := range map[string]string{"": releaseTag, "python-v1.2.2": releaseTag, "python-v1.10.0": "python-v1.10.0"} {
		noError(t, toolbox.WriteFiles(g.hub, map[string]string{"draft": "", "latest": holder}))
		noError(t, g.runJobs("github-release"))
		if got := strings.TrimSpace(run(t, g.hub, "cat", "latest")); got != want {
			t.Errorf("the mark went from %q to %q", holder, got)
		}
	}

	// An index that has other bytes under nodewheel's name gets nothing run.
	run(t, strings.TrimPrefix(g.env[1], "PIP_FIND_LINKS="), "sh", "-c", "echo >> nodewheel-9.9.9-py3-none-any.whl")
	wantIn(t, fmt.Sprint(g.runJobs("publish")), "DO NOT MATCH THE HASHES")
}

func TestWhatEachTriggerStarts(t *testing.T) {
	t.Parallel()
	const checks, all = "build collect smoke", "build collect sign smoke publish"
	manual := func(input string) contexts {
		return contexts{"github.event_name": "workflow_dispatch", "inputs." + input: "true"}
	}
	pull := func(action, label, labels string) contexts {
		return contexts{
			"github.event_name": "pull_request", "github.ref_type": "branch", "github.ref": "refs/pull/5/merge",
			"github.event.action": action, "github.event.label.name": label, "github.event.pull_request.labels.*.name": labels,
		}
	}
	for _, c := range []struct {
		publishOn   string
		event       contexts
		jobs, group string
	}{
		{"tag", nil, all, "wheels release"},
		{"tag", manual("publish"), all, "wheels release"},
		{"tag", manual("sign"), "build collect sign smoke", "wheels 77"},
		{"dispatch", nil, checks, "wheels 77"},
		{"dispatch", manual("publish"), all, "wheels release"},
		{"dispatch", contexts{"github.event_name": "workflow_dispatch", "inputs.publish": "true", "github.ref_type": "branch"}, checks, "wheels 77"},
		{"tag", pull("labeled", "build-exe", "build-exe"), checks, "wheels refs/pull/5/merge"},
		{"tag", pull("synchronize", "", "build-exe"), checks, "wheels refs/pull/5/merge"},
		{"tag", pull("labeled", "bug", "bug build-exe"), "", "wheels 77"},
		{"tag", pull("synchronize", "", "bug"), "", "wheels 77"},
	} {
		r := &runner{t: t, ref: releaseTag, index: &hostedIndex{Server: &httptest.Server{}}, repository: toolbox.Tree(t, map[string]string{
			"nodewheel.toml": "exe.name = 'tiny'\nsign.macos = 'sign {file}'\nci.nodewheel = '.'\nci.publish-on = '" + c.publishOn + "'",
		})}
		run(t, r.repository, nodewheel, "ci", "github")
		g := newGitHub(r, "wheels.yml")
		g.values["github.run_id"] = "77"
		maps.Copy(g.values, c.event)
		var started []string
		noError(t, g.eachJob(func(name string, _ workflowJob) error {
			started = append(started, name)
			return nil
		}))
		jobs, group := strings.Join(started, " "), g.expand(g.workflow.Concurrency["group"])
		cancels := g.values.holds(g.workflow.Concurrency["cancel-in-progress"])
		if jobs != c.jobs || group != c.group || cancels != (c.event["github.event_name"] == "pull_request") {
			t.Errorf("%s, %v: starts %q in the group %q, and cancels: %t", c.publishOn, c.event, jobs, group, cancels)
		}
	}
}
