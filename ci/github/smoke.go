package github

import (
	"fmt"
	"maps"
	"slices"

	"nodewheel/ci"
	"nodewheel/exe/target"
)

// signAndSmoke tries the very bytes that will be published, so a release is signed first.
func (w writer) signAndSmoke() ci.Ordered {
	smoke := w.smoke()
	if !w.Signing.IsWanted() {
		return ci.Map("smoke", smoke)
	}
	sign := job{
		Needs: []string{"collect"}, If: "(" + w.releasing() + ") || inputs.sign", RunsOn: linuxRunner,
		Environment: ci.SigningEnvironment, Timeout: 120, // Apple's notary can be slow.
		Steps: slices.Concat(w.start(checkout), ownSteps(w.Signing.Setup), []step{
			w.downloadWheels(),
			{Name: "Sign the programs", Env: secrets(w.Signing.Secrets), Run: "nodewheel sign"},
			w.uploadWheels(),
		}),
	}
	smoke.Needs = append(smoke.Needs, "sign")
	// By itself, GitHub skips a job that needs one which was skipped.
	smoke.If = "${{ !cancelled() && needs.collect.result == 'success' && " +
		"(needs.sign.result == 'success' || needs.sign.result == 'skipped') }}"
	return ci.Map("sign", sign, "smoke", smoke)
}

func (w writer) smoke() job {
	env := pairs{"INTERPRETER": "${{ matrix.interpreter }}"}
	maps.Copy(env, gitAsOnLinux)
	given, script := w.smokeVariables()
	get, tool := w.installWith(`"$INTERPRETER"`), "nodewheel"
	if w.Nodewheel.NeedsGo() {
		get, tool = w.download("nodewheel", ".nodewheel"), `"$GITHUB_WORKSPACE/.nodewheel/$TOOL"`
		env["TOOL"] = "${{ matrix.tool }}"
		script = append(script, "chmod +x "+tool) // An artifact loses its files' modes.
	}
	run := tool + ` smoke --python="$INTERPRETER"`
	if slices.ContainsFunc(w.Targets, func(p target.Platform) bool { return p.Libc == target.Musl }) {
		env["IMAGE"], env["IMAGE_PYTHON"] = "${{ matrix.image }}", "python${{ matrix.python }}"
		run = lines(`if [ -z "$IMAGE" ]; then`, "  "+run, "else", w.smokeInImage(tool), "fi")
	}
	script = append(script, run)
	python := setUpPython("matrix.container == ''", "${{ matrix.python }}")
	if slices.Contains(w.Targets, target.WindowsARM64) { // A Python for x64 runs there too, and takes another wheel.
		python.With = append(python.With, ci.Map("architecture", "${{ matrix.platform == 'win-arm64' && 'arm64' || '' }}")...)
	}
	return job{
		Name: "smoke ${{ matrix.name }}", Needs: []string{"collect"}, Strategy: matrixOf("collect"),
		RunsOn: "${{ matrix.runner }}", Container: "${{ matrix.container }}", Timeout: 30, Env: env,
		Steps: slices.Concat([]step{checkout}, w.afterCheckout, []step{
			python,
			w.downloadWheels(),
			get,
			{Name: "Install and run the wheels", Env: given, Run: lines(script...)},
		}),
	}
}

// smokeInImage starts the container itself, since GitHub's actions cannot run in one with musl on arm64. nodewheel is
// a static program, so the runner's copy works in there.
func (w writer) smokeInImage(tool string) string {
	var passed string
	for _, name := range append([]string{"GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"}, w.SmokeEnv...) {
		passed += " --env " + name
	}
	return lines(
		`  docker run --rm --volume "$GITHUB_WORKSPACE:$GITHUB_WORKSPACE" --volume "$RUNNER_TEMP:$RUNNER_TEMP" \`,
		`    --workdir "$PWD"`+passed+` \`,
		`    "$IMAGE" "$(command -v `+tool+`)" smoke --python="$IMAGE_PYTHON"`)
}

// smokeVariables takes each of smoke.env from the repository's secrets, or else from its variables. One that is neither
// stays as the runner has it.
func (w writer) smokeVariables() (env pairs, script []string) {
	env = pairs{}
	for _, name := range w.SmokeEnv {
		env["GIVEN_"+name] = fmt.Sprintf("${{ %s && secrets.%s || vars.%[2]s }}", notAFork, name)
		script = append(script, fmt.Sprintf(`if [ -n "$GIVEN_%s" ]; then export %[1]s="$GIVEN_%[1]s"; fi`, name))
	}
	return env, script
}
