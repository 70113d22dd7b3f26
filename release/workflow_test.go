package release_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"nodewheel/exe/target"
	"nodewheel/testdata/toolbox"
)

// TestWorkflows takes a tag through a generated workflow to an index, and installs from there.
func TestWorkflows(t *testing.T) {
	t.Parallel()
	host, err := target.Host()
	if err != nil {
		t.Fatal(err)
	}
	hostOnly := fmt.Sprintf("[exe]\ntargets = [\"node24-%s\"]\n", host)
	own := copyOf(t, ".")
	config, err := os.ReadFile(filepath.Join(own, "nodewheel.toml"))
	if err == nil {
		err = toolbox.WriteFiles(own, map[string]string{"nodewheel.toml": strings.Replace(string(config), "[exe]\n", hostOnly, 1)})
	}
	if err != nil {
		t.Fatal(err)
	}
	run(t, own, "git", "tag", "v1.0.0")
	user := toolbox.Tree(t, map[string]string{
		"my äpp/package.json":   `{"name": "tiny", "bin": "cli.js"}`,
		"my äpp/cli.js":         `console.log("tiny got", process.argv[2]);`,
		"my äpp/nodewheel.toml": hostOnly + fmt.Sprintf("[ci]\nnative = true\nnodewheel = \"file://%s#v1.0.0\"\n", own),
	})
	run(t, user, "git", "init", "-q")

	for name, c := range map[string]struct {
		repository, dir, workflow, project string
		command                            []string
		want                               string
	}{
		"ours, through Mage": {own, ".", "wheels.yml", "acme-agent-sdk", []string{"python", "-m", "acme_agent", "hello"}, "hello"},
		"a user's, native":   {user, "my äpp", "wheels-tiny.yml", "tiny", []string{"tiny", "hello"}, "tiny got hello"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, c.repository, nodewheel, "-C", c.dir, "ci", "github")
			run(t, c.repository, "sh", "-ec", "git add .; git commit -qm workflow")
			run(t, c.repository, nodewheel, "-C", c.dir, "tag", "1.2.3")
			index := toolbox.Index(t)
			service := github{t: t, repository: c.repository, artifacts: t.TempDir(), values: map[string]string{
				"inputs.targets || 'all'": "all", "vars.TWINE_REPOSITORY_URL": index,
				"vars.TWINE_USERNAME": toolbox.IndexUser, "secrets.TWINE_PASSWORD": toolbox.IndexPassword,
			}}
			service.runWorkflow(filepath.Join(c.repository, ".github", "workflows", c.workflow))

			venv := t.TempDir()
			run(t, venv, "python3", "-m", "venv", "--without-pip", ".")
			run(t, venv, toolbox.Python(t, "pip"), "--isolated", "--python", "bin/python", "install", "--no-cache-dir", "--disable-pip-version-check",
				"--index-url", index+"simple/", c.project+"==1.2.3")
			wantIn(t, run(t, venv, append([]string{unpackIn(t), "PATH=" + filepath.Join(venv, "bin")}, c.command...)...), c.want)
		})
	}
}

// github runs a workflow's jobs for a pushed tag, each in an empty folder. Commands run as they are
// written; actions are stood in for.
type github struct {
	t                     *testing.T
	repository, artifacts string
	values                map[string]string // of expressions
	env                   map[string]string
	workingDir            string
}

type workflowJob struct {
	Strategy struct{ Matrix string }
	Outputs  map[string]string
	Steps    []struct {
		ID, Uses, Run string
		With, Env     map[string]string
	}
}

var expression = regexp.MustCompile(`\$\{\{ (?:fromJSON\((.*?)\)|(.*?)) \}\}`)

func (g *github) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string {
		value, known := g.values[expression.ReplaceAllString(found, "$1$2")]
		if !known {
			g.t.Fatalf("nothing has set %s", found)
		}
		return value
	})
}

func (g *github) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *github) runWorkflow(path string) {
	var workflow struct {
		Env      map[string]string
		Defaults struct{ Run map[string]string }
		Jobs     yaml.Node
	}
	text, err := os.ReadFile(path)
	g.check(err)
	g.check(yaml.Unmarshal(text, &workflow))
	g.env, g.workingDir = workflow.Env, workflow.Defaults.Run["working-directory"]
	for pair := range slices.Chunk(workflow.Jobs.Content, 2) {
		var job workflowJob
		g.check(pair[1].Decode(&job))
		if job.Strategy.Matrix != "" {
			var matrix struct{ Include []map[string]string }
			g.check(json.Unmarshal([]byte(g.expand(job.Strategy.Matrix)), &matrix))
			// This machine has one Python, and no container.
			here := slices.IndexFunc(matrix.Include, func(row map[string]string) bool { return row["python"] == "" || row["python"] == "3.x" })
			for name, value := range matrix.Include[here] {
				g.values["matrix."+name] = value
			}
		}
		g.runJob(job)
		for name, value := range job.Outputs {
			g.values["needs."+pair[0].Value+".outputs."+name] = g.expand(value)
		}
	}
}

func (g *github) runJob(job workflowJob) {
	workspace := g.t.TempDir()
	temp := toolbox.Tree(g.t, map[string]string{"path": "", "no-go/go": "#!/bin/sh\necho this job has no Go; exit 1"})
	g.values["runner.temp"] = temp
	shell := func(script string, args ...string) {
		run(g.t, workspace, append([]string{"bash", "-ec", script, "-"}, args...)...)
	}
	for _, step := range job.Steps {
		with := func(input string) string { return g.expand(step.With[input]) }
		switch action, _, _ := strings.Cut(strings.TrimPrefix(step.Uses, "actions/"), "@"); action {
		case "checkout":
			shell(`git clone -q --branch python-v1.2.3 "$1" .`, g.repository)
		case "setup-go":
			g.check(os.RemoveAll(filepath.Join(temp, "no-go")))
		case "upload-artifact":
			shell(`mkdir "$1"; IFS=$'\n'; for file in $2; do [ -d "$file" ] && file=$file/.; cp -R "$file" "$1"; done; chmod 644 "$1"/*`,
				filepath.Join(g.artifacts, with("name")), with("path"))
		case "download-artifact":
			shell(`mkdir -p "$3"; if [ "$2" ]; then cp -R "$1"/$2 "$3"; else cp "$1/$4"/* "$3"; fi`, g.artifacts, with("pattern"), with("path"), with("name"))
		case "":
			added, err := os.ReadFile(filepath.Join(temp, "path"))
			g.check(err)
			outputs := filepath.Join(g.t.TempDir(), "outputs")
			words := []string{
				"GITHUB_ACTIONS=true", "GITHUB_REF=refs/tags/python-v1.2.3", "GITHUB_WORKSPACE=" + workspace, "RUNNER_TEMP=" + temp,
				"GITHUB_PATH=" + filepath.Join(temp, "path"), "GITHUB_OUTPUT=" + outputs,
				"PATH=" + strings.ReplaceAll(string(added), "\n", ":") + filepath.Join(temp, "no-go") + ":" + os.Getenv("PATH"),
				"GOFLAGS=-trimpath", // so that Go's cache serves every folder
			}
			env := map[string]string{}
			maps.Copy(env, g.env)
			maps.Copy(env, step.Env)
			for name, value := range env {
				words = append(words, name+"="+g.expand(value))
			}
			run(g.t, filepath.Join(workspace, g.workingDir), append(words, "bash", "-eo", "pipefail", "-c", step.Run)...)
			written, _ := os.ReadFile(outputs)
			for line := range strings.Lines(string(written)) {
				name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
				g.values["steps."+step.ID+".outputs."+name] = value
			}
		}
	}
}
