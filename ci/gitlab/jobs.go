package gitlab

import (
	"slices"
	"strings"

	"nodewheel/ci"
)

// toolsDir, in the checkout, carries a compiled nodewheel from the build to the smoke tests.
const toolsDir = ".nodewheel"

// password is the publishing job's own secret.
const password = "TWINE_PASSWORD"

// provision gives a job Node, Python and git, and Go if it needs that.
func (w writer) provision(j *job) {
	j.Image = "node:" + w.Node
	j.BeforeScript = []string{
		"apt-get update -qq",
		"apt-get install -y -qq --no-install-recommends git-lfs python3-pip python3-venv",
	}
	if w.Nodewheel.NeedsGo() {
		archive := "https://go.dev/dl/go" + ci.GoVersion + ".linux-$(dpkg --print-architecture).tar.gz"
		j.BeforeScript = append(j.BeforeScript,
			`curl --fail --silent --show-error --location "`+archive+`" | tar -xz -C /usr/local`,
			`export PATH="/usr/local/go/bin:$PATH"`)
	}
}

// enter starts a script in the project's folder. GitLab gives every job the project's variables unless they are
// limited to an environment, so it drops the secrets that are other jobs'.
func (w writer) enter(secrets ...string) (script []string) {
	if len(secrets) > 0 {
		script = append(script, "unset "+strings.Join(secrets, " "))
	}
	return append(script, `RUNNER_TEMP=$(mktemp -d)`, w.changeDir())
}

func (w writer) changeDir() string {
	if w.Dir == "." {
		return `cd "$CI_PROJECT_DIR"`
	}
	return `cd "$CI_PROJECT_DIR"/'` + strings.ReplaceAll(w.Dir, `'`, `'\''`) + `'`
}

func (w writer) install() []string {
	return append(w.Nodewheel.Install("python3"), `export PATH="$RUNNER_TEMP/nodewheel/bin:$PATH"`)
}

func (w writer) build() (job, error) {
	// A development version counts the commits since the last tag.
	j := w.newJob("build", w.onRequest(),
		"GIT_DEPTH", "0", "GIT_SUBMODULE_STRATEGY", "recursive", "BUILD_TARGETS", "all")
	w.provision(&j)
	j.Dependencies = &[]string{}
	if len(w.Secrets) > 0 {
		j.Environment = ci.Map("name", w.Qualified("wheels")+"-build", "action", "prepare")
	}
	setup, err := w.setupCommands()
	j.Script = slices.Concat(w.enter(password), w.install(), w.InstallManager(), setup, []string{w.Build()})
	paths := []string{w.Wheels() + "/"}
	if w.Nodewheel.NeedsGo() {
		j.Script = append(j.Script, w.Nodewheel.CrossCompile(w.smoked(), "$CI_PROJECT_DIR/"+toolsDir)...)
		paths = append(paths, toolsDir+"/")
	}
	j.Artifacts = ci.Map("paths", paths)
	return j, err
}

// setupCommands are the project's own steps. They share the job's shell, so a step can export a variable.
func (w writer) setupCommands() (script []string, err error) {
	for _, step := range w.Setup.Steps {
		for field := range step.Fields {
			if field != "run" && field != "name" {
				return nil, w.Setup.Errorf(step,
					"GitLab cannot run a step with more than `name` and `run`; write it as a command")
			}
		}
		command, isText := step.Fields["run"].(string)
		if !isText || strings.Contains(command, "${{") {
			return nil, w.Setup.Errorf(step, "on GitLab, `run` must be a shell command without GitHub's ${{ }}")
		}
		script = append(script, command, w.changeDir())
	}
	return script, nil
}

// projectRegistry is where the wheels go when nothing names an index. The job's own token may upload there.
const projectRegistry = `export TWINE_REPOSITORY_URL=` +
	`"${TWINE_REPOSITORY_URL:-$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/pypi}"`

func (w writer) publishJobs() (jobs ci.Ordered) {
	build := w.jobName("build")
	// A build may name the job's token, for GitLab's npm registry. This job has its own, and uploads with it.
	buildsSecrets := slices.DeleteFunc(slices.Clone(w.Secrets), func(name string) bool { return name == "CI_JOB_TOKEN" })
	for i, upload := range w.Uploads {
		j := w.newJob("deploy", []ci.Ordered{w.onTag()}, "GIT_SUBMODULE_STRATEGY", "recursive")
		w.provision(&j)
		j.Dependencies = &[]string{build}
		if i > 0 { // Jobs of one stage would run side by side.
			j.Needs = []string{build, w.jobName(w.UploadName(i - 1))}
		}
		j.Environment, j.ResourceGroup = ci.Map("name", upload.Environment), w.Qualified("wheels")
		j.Script = slices.Concat(w.enter(buildsSecrets...), w.install())
		if !w.HasIndex {
			j.Script = append(j.Script, projectRegistry)
		}
		if w.Audience != "" {
			j.IDTokens = ci.Map(strings.ToUpper(w.Audience)+"_ID_TOKEN", ci.Map("aud", w.Audience))
		}
		if w.Audience != "" && w.Attest {
			j.IDTokens = append(j.IDTokens, ci.Map("SIGSTORE_ID_TOKEN", ci.Map("aud", "sigstore"))...)
			j.Script = append(j.Script, ci.Sign())
		}
		j.Script = append(j.Script, w.Publish(upload))
		jobs = append(jobs, ci.Entry{Key: w.jobName(w.UploadName(i)), Value: j})
	}
	return jobs
}
