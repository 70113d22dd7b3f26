package gitlab

import (
	"slices"
	"strings"

	"nodewheel/ci"
)

// A job's artifacts and caches must lie in the checkout. These paths are from its root.
const (
	toolsDir  = ".nodewheel"         // a compiled nodewheel for each smoke test
	partsDir  = toolsDir + "/parts"  // a folder of wheels for each target
	signedDir = toolsDir + "/signed" // the same, for those that are signed
	framesDir = ".nodewheel-frames"
)

func fromRoot(path string) string { return `"$CI_PROJECT_DIR/` + path + `"` }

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

// cacheVariables move the caches of the tools that the jobs run. Projects point them into the checkout, as GitLab's
// caching needs. There they would count as changes to the tag, or be taken for the app's files.
const cacheVariables = "npm_config_cache NPM_CONFIG_CACHE npm_config_store_dir pnpm_config_store_dir PNPM_HOME " +
	"YARN_CACHE_FOLDER YARN_GLOBAL_FOLDER COREPACK_HOME PIP_CACHE_DIR UV_CACHE_DIR GOPATH GOCACHE GOMODCACHE " +
	"XDG_CACHE_HOME NODEWHEEL_CACHE_DIR"

// othersSecrets are those that a job must drop. GitLab gives every job the project's variables, unless they are limited
// to an environment. The job's token is its own, even where the build names that too.
func (w writer) othersSecrets(own ...string) []string {
	return slices.DeleteFunc(slices.Concat([]string{password}, w.Secrets, w.Signing.Secrets), func(name string) bool {
		return slices.Contains(own, name) || name == "CI_JOB_TOKEN"
	})
}

// enter starts a script in the project's folder, with the job's own secrets only.
func (w writer) enter(ownSecrets ...string) []string {
	unset := append([]string{"unset"}, w.othersSecrets(ownSecrets...)...)
	return []string{strings.Join(append(unset, cacheVariables), " "), `RUNNER_TEMP=$(mktemp -d)`, w.changeDir()}
}

func (w writer) changeDir() string {
	if w.Dir == "." {
		return `cd "$CI_PROJECT_DIR"`
	}
	return `cd "$CI_PROJECT_DIR"/'` + strings.ReplaceAll(w.Dir, `'`, `'\''`) + `'`
}

func (w writer) install(python string) []string {
	return append(w.Nodewheel.Install(python), `export PATH="$RUNNER_TEMP/nodewheel/bin:$PATH"`)
}

// setupCommands are the project's own steps. They share the job's shell, so a step can export a variable.
func (w writer) setupCommands(setup ci.Setup) (script []string, err error) {
	for _, step := range setup.Steps {
		for field := range step.Fields {
			if field != "run" && field != "name" {
				return nil, setup.Errorf(step,
					"GitLab cannot run a step with more than `name` and `run`; write it as a command")
			}
		}
		command, isText := step.Fields["run"].(string)
		if !isText || strings.Contains(command, "${{") {
			return nil, setup.Errorf(step, "on GitLab, `run` must be a shell command without GitHub's ${{ }}")
		}
		script = append(script, command, w.changeDir())
	}
	return script, nil
}
