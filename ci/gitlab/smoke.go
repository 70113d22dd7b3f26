package gitlab

import (
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/exe/target"
	"nodewheel/internal/setting"
)

// smoked lists the targets that have a runner.
func (w writer) smoked() []target.Platform {
	return slices.DeleteFunc(slices.Clone(w.Targets), func(p target.Platform) bool { return !HasRunner(w.Pipeline, p) })
}

// HasRunner reports whether a platform's wheel is smoke-tested. Without tags a job runs on the project's usual
// runner, which is taken to be Linux on x64.
func HasRunner(pipeline ci.Pipeline, platform target.Platform) bool {
	return len(pipeline.Runners[platform]) > 0 || platform == target.LinuxX64
}

func (w writer) smokeJobs() (jobs ci.Ordered, err error) {
	if len(w.smoked()) == 0 {
		return nil, setting.Errorf("ci.gitlab-runners", "no wheel would be tried before it is published; "+
			`name a runner's tag for a target, as in %s = "TAG"`, w.Targets[0])
	}
	oldest, newest, _, err := ci.Pythons(w.RequiresPython)
	if err != nil {
		return nil, err
	}
	for _, platform := range w.smoked() {
		j := w.newJob("test", w.onRequest(), "GIT_SUBMODULE_STRATEGY", "recursive")
		j.Tags, j.Dependencies = w.Runners[platform], &[]string{w.jobName("build")}
		// Only Linux runners take an image. The others use the Python that they have.
		if platform.OS == target.Linux {
			versions := slices.Compact([]string{oldest, strings.TrimSuffix(newest, ".x")})
			j.Image, j.Parallel = "python:$PYTHON_TAG", ci.Map("matrix", []ci.Ordered{ci.Map("PYTHON_TAG", versions)})
		}
		if j.Script = w.smokeInShell(platform); platform.GOOS == "windows" {
			j.Script = w.smokeInPowerShell(platform)
		}
		jobs = append(jobs, ci.Entry{Key: w.jobName("smoke-" + platform.String()), Value: j})
	}
	return jobs, nil
}

func (w writer) allSecrets() []string { return append([]string{password}, w.Secrets...) }

func (w writer) smokeInShell(platform target.Platform) []string {
	script := w.enter(w.allSecrets()...)
	if w.Nodewheel.NeedsGo() {
		return append(script, `"$CI_PROJECT_DIR/`+toolsDir+`/`+ci.ToolName(platform)+`" smoke --python=python3`)
	}
	return slices.Concat(script, w.install(), []string{"nodewheel smoke --python=python3"})
}

// PowerShell also ends a quoted string at a typographic quote.
var doubleQuotes = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

// smokeInPowerShell has one program to a line, since the runner checks the exit status after each line.
func (w writer) smokeInPowerShell(platform target.Platform) (script []string) {
	for _, name := range w.allSecrets() {
		script = append(script, "$env:"+name+" = $null")
	}
	script = append(script, "Set-Location -LiteralPath './"+doubleQuotes.Replace(w.Dir)+"'")
	if w.Nodewheel.NeedsGo() {
		return append(script, `& "$env:CI_PROJECT_DIR/`+toolsDir+`/`+ci.ToolName(platform)+`" smoke --python=python`)
	}
	return append(script,
		`$tools = "$env:TEMP/nodewheel-$env:CI_JOB_ID"`,
		`python -m pip install --only-binary :all: --target $tools "nodewheel==$env:NODEWHEEL_VERSION"`,
		`$env:PATH = "$tools/bin;$tools/Scripts;$env:PATH"`,
		`nodewheel smoke --python=python`)
}
