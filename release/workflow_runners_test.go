package release_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"nodewheel/internal/files"
	"nodewheel/internal/testkit/toolbox"
)

// A runner runs a generated pipeline's jobs in order, each in an empty folder. Commands run as they are written.
type runner struct {
	t                 *testing.T
	repository, ref   string
	env               []string // the machine's own settings
	index             *hostedIndex
	artifacts, caches string
	path              string // the machine's PATH
	log               string // all that the jobs have printed
	pins              string // the config's lines for the nodewheel that pip finds
}

func newRunner(t *testing.T, repository, ref string) *runner {
	r := &runner{t: t, repository: repository, ref: ref, index: newHostedIndex(t), artifacts: t.TempDir(), caches: t.TempDir()}
	r.env, r.pins = toolWheels(t)
	// A version manager's shim rewrites its folder after each pip install, and fails if another does so meanwhile.
	r.path = filepath.Dir(toolbox.Interpreter(t)) + ":" + os.Getenv("PATH")
	r.env = append(r.env, "PATH="+r.path)
	return r
}

func (r *runner) shell(dir, script string, args ...string) {
	r.t.Helper()
	run(r.t, dir, append([]string{"bash", "-ec", script, "-"}, args...)...)
}

func (r *runner) clone(dir string) {
	r.shell(dir, `git clone -q --branch "$1" "$2" .`, r.ref, r.repository)
}

// script runs a job's commands. With -trimpath, Go's cache serves every folder.
func (r *runner) script(dir, script string, env []string) error {
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), r.env, env, []string{"GOFLAGS=-trimpath"})
	out, err := cmd.CombinedOutput()
	r.log += string(out)
	if err != nil {
		return fmt.Errorf("%s\n%w\n%s", script, err, out)
	}
	return nil
}

func readYAML(t *testing.T, path string, into any) {
	text, err := os.ReadFile(path)
	noError(t, err)
	noError(t, yaml.Unmarshal(text, into))
}

// gitHub stands in for the actions, and for the expressions that the workflows use.
type gitHub struct {
	*runner
	hub      string // see fakeGh
	values   contexts
	workflow struct {
		Env         map[string]string
		Defaults    struct{ Run map[string]string }
		Concurrency map[string]string
		Jobs        yaml.Node
	}
}

type workflowJob struct {
	Needs                     []string
	If, Environment           string
	Strategy                  struct{ Matrix string }
	Outputs, Env, Permissions map[string]string
	Steps                     []workflowStep
}

type workflowStep struct {
	ID, If, Uses, Run string
	With, Env         map[string]string
}

func newGitHub(r *runner, file string) *gitHub {
	g := &gitHub{runner: r, hub: r.t.TempDir(), values: contexts{
		"vars.TWINE_REPOSITORY_URL": r.index.URL + "/legacy/", "github.token": "job-token", "github.ref_name": r.ref,
		"github.event_name": "push", "github.ref_type": "tag", "github.ref": "refs/tags/" + r.ref,
	}}
	if r.ref == "main" {
		maps.Copy(g.values, contexts{"github.event_name": "schedule", "github.ref_type": "branch", "github.ref": "refs/heads/main"})
	}
	readYAML(r.t, filepath.Join(r.repository, ".github", "workflows", file), &g.workflow)
	return g
}

func (g *gitHub) expand(text string) string { return g.values.expand(text) }

// eachJob visits, in order, the jobs that GitHub would start. A job with no status function in its condition is skipped
// if any before it in the graph was.
func (g *gitHub) eachJob(visit func(name string, job workflowJob) error) error {
	followsSkip := map[string]bool{}
	for pair := range slices.Chunk(g.workflow.Jobs.Content, 2) {
		var job workflowJob
		noError(g.t, pair[1].Decode(&job))
		name := pair[0].Value
		followsSkip[name] = slices.ContainsFunc(job.Needs, func(need string) bool { return followsSkip[need] })
		if followsSkip[name] && !strings.Contains(job.If, "cancelled()") || !g.values.holds(job.If) {
			followsSkip[name], g.values["needs."+name+".result"] = true, "skipped"
			continue
		}
		if err := visit(name, job); err != nil {
			return err
		}
		g.values["needs."+name+".result"] = "success"
	}
	return nil
}

// runJobs runs the named jobs, or all, up to the first that fails.
func (g *gitHub) runJobs(only ...string) error {
	return g.eachJob(func(name string, job workflowJob) error {
		if len(only) > 0 && !slices.Contains(only, name) {
			return nil
		}
		if job.Strategy.Matrix != "" {
			var matrix struct{ Include []map[string]string }
			noError(g.t, json.Unmarshal([]byte(g.expand(job.Strategy.Matrix)), &matrix))
			// This machine has one Python, and no container. Its platform comes first.
			here := slices.IndexFunc(matrix.Include, func(row map[string]string) bool { return row["python"] == "" || row["python"] == "3.x" })
			for name, value := range matrix.Include[here] {
				g.values["matrix."+name] = value
			}
		}
		maps.DeleteFunc(g.values, func(name, _ string) bool { return strings.HasPrefix(name, "steps.") })
		err := g.runJob(job)
		for output, value := range job.Outputs {
			g.values["needs."+name+".outputs."+output] = g.withoutSecrets(job, g.expand(value))
		}
		return err
	})
}

// withoutSecrets drops an output that holds a line of one of the job's secrets, as the runner does.
func (g *gitHub) withoutSecrets(job workflowJob, output string) string {
	for name, secret := range g.values {
		isUsed := strings.HasPrefix(name, "secrets.") && strings.Contains(fmt.Sprint(job), name)
		if isUsed && slices.ContainsFunc(strings.Fields(secret), func(line string) bool { return strings.Contains(output, line) }) {
			return ""
		}
	}
	return output
}

func (g *gitHub) runJob(job workflowJob) error {
	workspace := g.t.TempDir()
	temp := toolbox.Tree(g.t, map[string]string{"path": "", "machine/gh": fakeGh})
	// The stand-in for nodewheel's wheel has no launchers, so it needs Go where the real one does not.
	if g.workflow.Env["NODEWHEEL_REQUIREMENT"] == "" {
		noError(g.t, toolbox.WriteFiles(temp, map[string]string{"machine/go": "#!/bin/sh\necho this job has no Go; exit 1"}))
	}
	g.values["runner.temp"] = temp
	for _, step := range job.Steps {
		if !g.values.holds(step.If) {
			continue
		}
		with := func(input string) string { return g.expand(step.With[input]) }
		switch action, _, _ := strings.Cut(strings.TrimPrefix(step.Uses, "actions/"), "@"); action {
		case "checkout":
			g.clone(workspace)
		case "setup-go":
			g.shell(temp, "rm machine/go")
		case "setup-python":
			g.shell(temp, `ln -s "$(python3 -c 'import sys; print(sys.executable)')" machine/python`)
		case "upload-artifact":
			g.shell(workspace, `rm -rf "$1"; mkdir "$1"; IFS=$'\n'
				for file in $2; do if [ -e "$file" ]; then [ -d "$file" ] && file=$file/.; cp -R "$file" "$1"; fi; done; chmod 644 "$1"/*`,
				filepath.Join(g.artifacts, with("name")), with("path"))
		case "download-artifact":
			g.shell(workspace, `for each in "$1"/${2:-$4}; do [ -e "$each" ] || [ "$4" ] || continue
				mkdir -p "$3"; cp -R "$each${4:+/.}${5:+/.}" "$3"; done`,
				g.artifacts, with("pattern"), with("path"), with("name"), with("merge-multiple"))
		case "cache", "cache/restore":
			kept := filepath.Join(g.caches, with("key"))
			if files.Exists(kept) {
				g.values["steps."+step.ID+".outputs.cache-hit"] = "true"
				g.shell(temp, `cp -R "$1" "$2"`, kept, with("path"))
			} else if action == "cache" {
				defer g.shell(temp, `cp -R "$2" "$1"`, kept, with("path"))
			}
		case "":
			if err := g.runStep(job, step, workspace, temp); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *gitHub) runStep(job workflowJob, step workflowStep, workspace, temp string) error {
	added, err := os.ReadFile(filepath.Join(temp, "path"))
	noError(g.t, err)
	outputs := filepath.Join(g.t.TempDir(), "outputs")
	env := []string{
		"GITHUB_ACTIONS=true", "GITHUB_REF=" + g.values["github.ref"], "GITHUB_WORKSPACE=" + workspace, "RUNNER_TEMP=" + temp, "HUB=" + g.hub,
		"GITHUB_PATH=" + filepath.Join(temp, "path"), "GITHUB_OUTPUT=" + outputs,
		"PATH=" + strings.ReplaceAll(string(added), "\n", ":") + filepath.Join(temp, "machine") + ":" + g.path,
	}
	if job.Permissions["id-token"] == "write" {
		env = append(env, "ACTIONS_ID_TOKEN_REQUEST_URL="+g.index.URL+"/identity/"+job.Environment, "ACTIONS_ID_TOKEN_REQUEST_TOKEN=x")
	}
	for _, variables := range []map[string]string{g.workflow.Env, job.Env, step.Env} {
		for name, value := range variables {
			env = append(env, name+"="+g.expand(value))
		}
	}
	err = g.script(filepath.Join(workspace, g.workflow.Defaults.Run["working-directory"]), step.Run, env)
	written, _ := os.ReadFile(outputs)
	for line := range strings.Lines(string(written)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		g.values["steps."+step.ID+".outputs."+name] = value
	}
	return err
}

type gitLabJob struct {
	Rules                       []struct{ If string }
	Needs, Dependencies, Script []string
	Parallel                    struct{ Matrix []map[string][]string }
	Environment                 struct{ Name string }
	IDTokens                    map[string]struct{ Aud string } `yaml:"id_tokens"`
	Variables                   map[string]any
	Artifacts                   struct{ Paths []string }
	Cache                       struct {
		Key, Policy string
		Paths       []string
	}
}

// runGitLab runs the named jobs' scripts, or all, for a tag. This machine takes the place of the image and its
// before_script.
func (r *runner) runGitLab(file string, projectVariables []string, only ...string) {
	var document yaml.Node
	readYAML(r.t, filepath.Join(r.repository, ".gitlab", file), &document)
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		var job gitLabJob
		noError(r.t, pair[1].Decode(&job))
		name := pair[0].Value
		if pattern := strings.TrimPrefix(job.Rules[0].If, "$CI_COMMIT_TAG =~ "); !regexp.MustCompile(strings.Trim(pattern, "/")).MatchString(r.ref) {
			r.t.Fatalf("%s does not run for the tag", name)
		}
		targets := []string{""}
		if len(job.Parallel.Matrix) > 0 && job.Parallel.Matrix[0]["BUILD_TARGETS"] != nil {
			targets = job.Parallel.Matrix[0]["BUILD_TARGETS"]
		}
		for _, target := range targets {
			if len(only) == 0 || slices.Contains(only, name) {
				r.runGitLabJob(job, name+" "+target, append(projectVariables, "BUILD_TARGETS="+target))
			}
		}
	}
}

func (r *runner) runGitLabJob(job gitLabJob, name string, variables []string) {
	workspace, cache := r.t.TempDir(), filepath.Join(r.caches, job.Cache.Key)
	r.clone(workspace)
	if job.Cache.Key != "" && files.Exists(cache) {
		r.shell(workspace, `tar -xf "$1"`, cache)
	}
	if job.Dependencies == nil {
		job.Dependencies = job.Needs
	}
	for _, earlier := range job.Dependencies {
		r.shell(workspace, `for part in "$1 "*; do tar -xf - < "$part"; done`, filepath.Join(r.artifacts, earlier))
	}
	env := append([]string{
		"GITLAB_CI=true", "CI_COMMIT_TAG=" + r.ref, "CI_PROJECT_DIR=" + workspace, "TMPDIR=" + r.t.TempDir(),
		"CI_API_V4_URL=" + r.index.URL + "/api/v4", "CI_PROJECT_ID=7", "CI_JOB_TOKEN=job-token",
		// Many projects set these for all their jobs.
		"npm_config_cache=" + workspace + "/.npm", "GOPATH=" + workspace + "/.go", "PIP_CACHE_DIR=" + workspace + "/.pip",
	}, variables...)
	for name, value := range job.Variables {
		if detailed, ok := value.(map[string]any); ok {
			value = detailed["value"]
		}
		env = append(env, fmt.Sprint(name, "=", value))
	}
	for name, token := range job.IDTokens {
		env = append(env, name+"="+job.Environment.Name+"/"+token.Aud)
	}
	noError(r.t, r.script(workspace, strings.Join(job.Script, "\n"), env))
	keep := func(archive string, paths []string) {
		r.shell(workspace, `tar -cf - "${@:2}" > "$1"`, append([]string{archive}, paths...)...)
	}
	if len(job.Artifacts.Paths) > 0 {
		keep(filepath.Join(r.artifacts, name), job.Artifacts.Paths)
	}
	if job.Cache.Policy == "pull-push" {
		keep(cache, job.Cache.Paths)
	}
}
