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

	"nodewheel/testdata/toolbox"
)

// A runner runs a generated pipeline's jobs in order, each in an empty folder. Commands run as they are written.
type runner struct {
	t               *testing.T
	repository, ref string
	env             []string // the machine's own settings
	index           *hostedIndex
	artifacts       string
}

func newRunner(t *testing.T, repository, ref string) *runner {
	return &runner{t: t, repository: repository, ref: ref, env: toolWheels(t), index: newHostedIndex(t), artifacts: t.TempDir()}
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
	cmd.Dir, cmd.Env = dir, slices.Concat(toolbox.Environ(), toolbox.GitEnv, r.env, env, []string{"GOFLAGS=-trimpath"})
	if out, err := cmd.CombinedOutput(); err != nil {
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
	values   map[string]string
	workflow struct {
		Env      map[string]string
		Defaults struct{ Run map[string]string }
		Jobs     yaml.Node
	}
}

type workflowJob struct {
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
	g := &gitHub{runner: r, hub: r.t.TempDir(), values: map[string]string{
		"inputs.targets || 'all'": "all", "vars.TWINE_REPOSITORY_URL": r.index.URL + "/legacy/",
		"github.token": "job-token", "github.ref_name": r.ref,
	}}
	readYAML(r.t, filepath.Join(r.repository, ".github", "workflows", file), &g.workflow)
	return g
}

// An expression is looked up whole, or by the secret that it guards. What is not set is empty, as on GitHub.
var expression = regexp.MustCompile(`\$\{\{ (?:fromJSON\((.*?)\)|.* && (secrets\.\w+) \|\| ''|(.*?)) \}\}`)

func (g *gitHub) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string {
		return g.values[expression.ReplaceAllString(found, "$1$2$3")]
	})
}

// skips judges the conditions that ask for an output. The others hold in these tests.
func (g *gitHub) skips(condition string) bool {
	return strings.Contains(condition, ".outputs.") && g.values[condition] == ""
}

// runJobs runs the named jobs, or all, up to the first that fails or is skipped.
func (g *gitHub) runJobs(only ...string) error {
	for pair := range slices.Chunk(g.workflow.Jobs.Content, 2) {
		var job workflowJob
		noError(g.t, pair[1].Decode(&job))
		if name := pair[0].Value; len(only) > 0 && !slices.Contains(only, name) {
			continue
		} else if g.skips(job.If) {
			return nil
		}
		if job.Strategy.Matrix != "" {
			var matrix struct{ Include []map[string]string }
			noError(g.t, json.Unmarshal([]byte(g.expand(job.Strategy.Matrix)), &matrix))
			// This machine has one Python, and no container.
			here := slices.IndexFunc(matrix.Include, func(row map[string]string) bool { return row["python"] == "" || row["python"] == "3.x" })
			for name, value := range matrix.Include[here] {
				g.values["matrix."+name] = value
			}
		}
		maps.DeleteFunc(g.values, func(name, _ string) bool { return strings.HasPrefix(name, "steps.") })
		if err := g.runJob(job); err != nil {
			return err
		}
		for name, value := range job.Outputs {
			g.values["needs."+pair[0].Value+".outputs."+name] = g.expand(value)
		}
	}
	return nil
}

func (g *gitHub) runJob(job workflowJob) error {
	workspace := g.t.TempDir()
	temp := toolbox.Tree(g.t, map[string]string{"path": "", "machine/gh": fakeGh})
	// The stand-in for nodewheel's wheel has no launchers, so it needs Go where the real one does not.
	if g.workflow.Env["NODEWHEEL_VERSION"] == "" {
		noError(g.t, toolbox.WriteFiles(temp, map[string]string{"machine/go": "#!/bin/sh\necho this job has no Go; exit 1"}))
	}
	g.values["runner.temp"] = temp
	for _, step := range job.Steps {
		if g.skips(step.If) {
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
			g.shell(workspace, `mkdir "$1"; IFS=$'\n'; for file in $2; do [ -d "$file" ] && file=$file/.; cp -R "$file" "$1"; done; chmod 644 "$1"/*`,
				filepath.Join(g.artifacts, with("name")), with("path"))
		case "download-artifact":
			g.shell(workspace, `mkdir -p "$3"; if [ "$2" ]; then cp -R "$1"/$2 "$3"; else cp "$1/$4"/* "$3"; fi`,
				g.artifacts, with("pattern"), with("path"), with("name"))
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
	outputs, ref := filepath.Join(g.t.TempDir(), "outputs"), "refs/tags/"+g.ref
	if g.ref == "main" {
		ref = "refs/heads/main"
	}
	env := []string{
		"GITHUB_ACTIONS=true", "GITHUB_REF=" + ref, "GITHUB_WORKSPACE=" + workspace, "RUNNER_TEMP=" + temp, "HUB=" + g.hub,
		"GITHUB_PATH=" + filepath.Join(temp, "path"), "GITHUB_OUTPUT=" + outputs,
		"PATH=" + strings.ReplaceAll(string(added), "\n", ":") + filepath.Join(temp, "machine") + ":" + os.Getenv("PATH"),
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

// runGitLab runs each job's script for a tag. This machine takes the place of the image and its before_script.
func (r *runner) runGitLab(file string, projectVariables ...string) {
	var document yaml.Node
	readYAML(r.t, filepath.Join(r.repository, ".gitlab", file), &document)
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		var job struct {
			Rules                []struct{ If string }
			Dependencies, Script []string
			Environment          struct{ Name string }
			IDTokens             map[string]struct{ Aud string } `yaml:"id_tokens"`
			Variables            map[string]any
			Artifacts            struct{ Paths []string }
		}
		noError(r.t, pair[1].Decode(&job))
		if pattern := strings.TrimPrefix(job.Rules[0].If, "$CI_COMMIT_TAG =~ "); !regexp.MustCompile(strings.Trim(pattern, "/")).MatchString(r.ref) {
			r.t.Fatalf("%s does not run for the tag", pair[0].Value)
		}
		workspace := r.t.TempDir()
		r.clone(workspace)
		for _, name := range job.Dependencies {
			r.shell(workspace, `tar -xf - < "$1"`, filepath.Join(r.artifacts, name))
		}
		env := append([]string{
			"GITLAB_CI=true", "CI_COMMIT_TAG=" + r.ref, "CI_PROJECT_DIR=" + workspace, "TMPDIR=" + r.t.TempDir(),
			"CI_API_V4_URL=" + r.index.URL + "/api/v4", "CI_PROJECT_ID=7", "CI_JOB_TOKEN=job-token",
		}, projectVariables...)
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
		if len(job.Artifacts.Paths) > 0 {
			r.shell(workspace, `tar -cf - "${@:2}" > "$1"`, append([]string{filepath.Join(r.artifacts, pair[0].Value)}, job.Artifacts.Paths...)...)
		}
	}
}
