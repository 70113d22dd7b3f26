package github

import (
	"maps"
	"slices"

	"nodewheel/ci"
)

// buildOutputs are those of `nodewheel build`. The build job passes them on, and so does the workflow to its caller.
var buildOutputs = []string{"version", "semver", "tag"}

// checks is the jobs of a workflow that releases nothing. The first has needs and condition.
func (w writer) checks(needs []string, condition, targets string) ci.Ordered {
	w.CacheKey = "" // Only a release compresses Node hard.
	return append(w.buildJobs(needs, condition, targets), ci.Map("smoke", w.smoke())...)
}

// buildJobs leave the wheels in an artifact, and the smoke tests' matrix as an output of the job "collect". That job is
// apart from the build, because a runner drops an output that holds any line of its job's secrets, even a lone brace.
func (w writer) buildJobs(needs []string, condition, targets string) ci.Ordered {
	if !w.Native {
		build := w.build(targets)
		build.Needs, build.If, build.RunsOn = needs, condition, linuxRunner
		build.Steps = append(build.Steps, w.uploadWheels())
		return ci.Map("build", build, "collect", w.collect(w.downloadWheels(), "nodewheel ci collect"))
	}
	plan := job{
		Needs: needs, If: condition, RunsOn: linuxRunner, Timeout: 15,
		Outputs: pairs{"matrix": "${{ steps.plan.outputs.matrix }}"},
		Steps: append(w.start(checkout), step{
			Name: "Plan the builds", ID: "plan", Env: pairs{"BUILD_TARGETS": targets},
			Run: `nodewheel ci plan --targets="$BUILD_TARGETS"`,
		}),
	}
	build := w.build("${{ matrix.target }}")
	build.Name, build.Needs, build.Strategy = "build ${{ matrix.target }}", []string{"plan"}, matrixOf("plan")
	build.RunsOn = "${{ matrix.runner }}"
	maps.Copy(build.Env, gitAsOnLinux)
	build.Steps = append(build.Steps, w.upload("part-${{ matrix.target }}", w.wheels()+"/*.whl", forThisRun))
	collect := w.collect(w.downloadAny("part-*", "${{ runner.temp }}/parts"), `nodewheel ci collect "$RUNNER_TEMP/parts"`)
	collect.Steps = append(collect.Steps, w.uploadWheels())
	return ci.Map("plan", plan, "build", build, "collect", collect)
}

func matrixOf(job string) ci.Ordered {
	return ci.Map("fail-fast", false, "matrix", "${{ fromJSON(needs."+job+".outputs.matrix) }}")
}

// start gets the project and nodewheel.
func (w writer) start(checkout step) []step {
	return slices.Concat([]step{checkout}, w.afterCheckout, w.install())
}

// build is the job that runs the app's code, without a place in the workflow yet.
func (w writer) build(targets string) job {
	build := job{Timeout: 60, Outputs: pairs{}, Permissions: w.secretPermissions(), Env: pairs{"BUILD_TARGETS": targets}}
	build.Steps = slices.Concat(w.start(checkoutToBuild), w.loadFrames(), w.prepare(), []step{
		{Name: "Build and check the wheels", ID: "build", Env: secrets(w.Secrets), Run: w.Build()},
	})
	for _, name := range buildOutputs {
		build.Outputs[name] = "${{ steps.build.outputs." + name + " }}"
	}
	return build
}

// prepare sets up Node and the package manager, and then runs the project's own steps.
func (w writer) prepare() (steps []step) {
	if !w.Wraps {
		steps = append(steps, w.setUpNode())
	}
	return slices.Concat(steps, []step{{Run: w.Prepare()}}, ownSteps(w.Setup))
}

func ownSteps(setup ci.Setup) (steps []step) {
	for _, each := range setup.Steps {
		steps = append(steps, step{own: each.Node})
	}
	return steps
}

// notAFork is needed because a private repository can be set to send its secrets to forks' pull requests.
const notAFork = "(!github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository)"

func secrets(names []string) pairs {
	env := pairs{}
	for _, name := range names {
		env[name] = "${{ " + notAFork + " && secrets." + name + " || '' }}"
	}
	return env
}

// secretPermissions let the job's own token, if the build gets it, install from GitHub's npm registry.
func (w writer) secretPermissions() pairs {
	if slices.Contains(w.Secrets, "GITHUB_TOKEN") {
		return pairs{"contents": "read", "packages": "read"}
	}
	return nil
}

// collect gives the smoke tests their matrix, and a nodewheel that needs no Go.
func (w writer) collect(download step, command string) job {
	collect := job{
		Needs: []string{"build"}, RunsOn: linuxRunner, Timeout: 30,
		Outputs: pairs{"matrix": "${{ steps.collect.outputs.matrix }}"},
		Steps:   append(w.start(checkout), download, step{Name: "Plan the smoke tests", ID: "collect", Run: command}),
	}
	if !w.Nodewheel.NeedsGo() {
		return collect
	}
	var compile []string
	for _, platform := range w.Targets {
		compile = append(compile, w.Nodewheel.CrossCompile(platform, "$RUNNER_TEMP/tools"))
	}
	collect.Steps = append(collect.Steps,
		step{Name: "Build nodewheel for the smoke tests", Run: lines(compile...)},
		// They may start days later, if signing waits for an approval.
		w.upload("nodewheel", "${{ runner.temp }}/tools", longerForATag))
	return collect
}
