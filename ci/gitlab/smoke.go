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
	return len(pipeline.Runners[platform]) > 0 || platform.WithGlibc() == target.LinuxX64
}

func (w writer) smokeJobs() (jobs ci.Ordered, err error) {
	if len(w.smoked()) == 0 {
		return nil, setting.Errorf("ci.gitlab-runners", "no wheel would be tried before it is published; "+
			`name a runner's tag for a target, as in %s = "TAG"`, w.Targets[0])
	}
	pythons, err := ci.PythonsFor(target.LinuxX64, w.RequiresPython)
	if err != nil {
		return nil, err
	}
	for _, platform := range w.smoked() {
		j := w.newJob("test", w.onRequest())
		j.Tags, j.Dependencies = w.Runners[platform], new(w.partJobs())
		if len(w.SmokeEnv) > 0 {
			j.Environment = ci.Map("name", SmokeEnvironment(w.Pipeline), "action", "verify")
		}
		// Only Linux runners take an image. The others use the Python that they have.
		python := "python3"
		if platform.Libc == target.Musl {
			j.Image, python = ci.MuslImage(platform), "python"+pythons.Contained
		} else if platform.OS == target.Linux {
			versions := slices.Compact([]string{pythons.Oldest, strings.TrimSuffix(pythons.Newest, ".x")})
			j.Image, j.Parallel = "python:$PYTHON_TAG", ci.Map("matrix", []ci.Ordered{ci.Map("PYTHON_TAG", versions)})
		}
		j.Script = w.smokeInShell(platform, python)
		if platform.GOOS == "windows" {
			j.Script = w.smokeInPowerShell(platform)
		}
		jobs = append(jobs, ci.Entry{Key: w.jobName("smoke-" + platform.String()), Value: j})
	}
	return jobs, nil
}

func (w writer) smokeInShell(platform target.Platform, python string) []string {
	script, tool := w.enter(w.SmokeEnv...), fromRoot(toolsDir+"/"+ci.ToolName(platform))
	if !w.Nodewheel.NeedsGo() {
		script, tool = append(script, w.install(python)...), "nodewheel"
	}
	return append(script, tool+" "+gather("$CI_PROJECT_DIR"), tool+" smoke --python="+python)
}

// PowerShell also ends a quoted string at a typographic quote.
var doubleQuotes = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

// smokeInPowerShell has one program to a line, since the runner checks the exit status after each line.
func (w writer) smokeInPowerShell(platform target.Platform) (script []string) {
	for _, name := range w.othersSecrets(w.SmokeEnv...) {
		script = append(script, "$env:"+name+" = $null")
	}
	script = append(script, "Set-Location -LiteralPath './"+doubleQuotes.Replace(w.Dir)+"'")
	tool := `& "$env:CI_PROJECT_DIR/` + toolsDir + `/` + ci.ToolName(platform) + `"`
	if !w.Nodewheel.NeedsGo() {
		options := ci.PipOptions
		if platform == target.WindowsARM64 { // It runs nodewheel for x64, in its emulator.
			options += " --platform " + target.WindowsX64.WheelTag
		}
		script, tool = append(script,
			`$tools = "$env:TEMP/nodewheel-$env:CI_JOB_ID"`,
			`Set-Content -LiteralPath "$tools.txt" -Value $env:NODEWHEEL_REQUIREMENT`,
			`python -m pip install `+options+` --target $tools -r "$tools.txt"`,
			`$env:PATH = "$tools/bin;$tools/Scripts;$env:PATH"`), "nodewheel"
	}
	return append(script, tool+" "+gather("$env:CI_PROJECT_DIR"), tool+" smoke --python=python")
}
