package github

import (
	"maps"
	"slices"

	"nodewheel/ci"
)

// buildOutputs are those of `nodewheel build`. The build job passes them on, and so does the workflow to its caller.
var buildOutputs = []string{"version", "semver", "tag"}

// buildAndSmoke is the jobs that leave smoke-tested wheels in the artifact "wheels". The first has needs and condition.
func (w writer) buildAndSmoke(needs []string, condition, targets string) ci.Ordered {
	smokeMatrix := pairs{"matrix": "${{ steps.collect.outputs.matrix }}"}
	if !w.Native {
		build := w.build(targets)
		build.Needs, build.If, build.RunsOn = needs, condition, linuxRunner
		build.Steps = append(build.Steps, w.handOver("nodewheel ci collect")...)
		maps.Copy(build.Outputs, smokeMatrix)
		return ci.Map("build", build, "smoke", w.smoke("build"))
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
	build.RunsOn, build.Env = "${{ matrix.runner }}", gitAsOnLinux
	build.Steps = append(build.Steps, upload("part-${{ matrix.target }}", w.wheels()+"/*.whl", forThisRun))
	parts := step{Uses: downloadAction, With: ci.Map("pattern", "part-*", "path", "${{ runner.temp }}/parts")}
	collect := job{
		Needs: []string{"build"}, RunsOn: linuxRunner, Timeout: 30, Outputs: smokeMatrix,
		Steps: slices.Concat(w.start(checkout), []step{parts}, w.handOver(`nodewheel ci collect "$RUNNER_TEMP/parts"`)),
	}
	return ci.Map("plan", plan, "build", build, "collect", collect, "smoke", w.smoke("collect"))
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
	build := job{Timeout: 60, Outputs: pairs{}, Permissions: w.secretPermissions()}
	build.Steps = append(w.start(checkoutToBuild), w.prepare()...)
	env := w.secrets()
	env["BUILD_TARGETS"] = targets
	build.Steps = append(build.Steps, step{Name: "Build and check the wheels", ID: "build", Env: env, Run: w.Build()})
	for _, name := range buildOutputs {
		build.Outputs[name] = "${{ steps.build.outputs." + name + " }}"
	}
	return build
}

// prepare sets up Node and the package manager, and then runs the project's own steps.
func (w writer) prepare() []step {
	steps := []step{w.setUpNode()}
	for _, command := range w.InstallManager() {
		steps = append(steps, step{Run: command})
	}
	for _, each := range w.Setup.Steps {
		steps = append(steps, step{own: each.Node})
	}
	return steps
}

// notAFork is needed because a private repository can be set to send its secrets to forks' pull requests.
const notAFork = "(!github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository)"

func (w writer) secrets() pairs {
	env := pairs{}
	for _, name := range w.Secrets {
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

// handOver keeps the wheels, and gives the smoke tests their matrix and a nodewheel that needs no Go.
func (w writer) handOver(collect string) []step {
	steps := []step{
		{Name: "Plan the smoke tests", ID: "collect", Run: collect},
		upload("wheels", lines(w.wheels()+"/*.whl", w.wheels()+"/SHA256SUMS"), ci.Map("compression-level", 0)),
	}
	if !w.Nodewheel.NeedsGo() {
		return steps
	}
	compile := w.Nodewheel.CrossCompile(w.Targets, "$RUNNER_TEMP/tools")
	return append(steps,
		step{Name: "Build nodewheel for the smoke tests", Run: lines(compile...)},
		upload("nodewheel", "${{ runner.temp }}/tools", forThisRun))
}

// smoke tries the wheels that the job named source has handed over.
func (w writer) smoke(source string) job {
	env := pairs{"INTERPRETER": "${{ matrix.interpreter }}"}
	get, run := w.installWith(`"$INTERPRETER"`), `nodewheel smoke --python="$INTERPRETER"`
	if w.Nodewheel.NeedsGo() {
		const tool = `"$GITHUB_WORKSPACE/.nodewheel/$TOOL"`
		env["TOOL"] = "${{ matrix.tool }}"
		// An artifact loses its files' modes.
		get, run = download("nodewheel", ".nodewheel"), lines("chmod +x "+tool, tool+` smoke --python="$INTERPRETER"`)
	}
	maps.Copy(env, gitAsOnLinux)
	return job{
		Name: "smoke ${{ matrix.name }}", Needs: []string{source}, Strategy: matrixOf(source),
		RunsOn: "${{ matrix.runner }}", Container: "${{ matrix.container }}", Timeout: 30, Env: env,
		Steps: slices.Concat([]step{checkout}, w.afterCheckout, []step{
			setUpPython("matrix.container == ''", "${{ matrix.python }}"),
			download("wheels", w.wheels()),
			get,
			{Name: "Install and run the wheels", Run: run},
		}),
	}
}
