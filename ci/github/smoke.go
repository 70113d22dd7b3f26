package github

import (
	"fmt"
	"maps"
	"slices"

	"nodewheel/ci"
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
	script = append(script, tool+` smoke --python="$INTERPRETER"`)
	return job{
		Name: "smoke ${{ matrix.name }}", Needs: []string{"collect"}, Strategy: matrixOf("collect"),
		RunsOn: "${{ matrix.runner }}", Container: "${{ matrix.container }}", Timeout: 30, Env: env,
		Steps: slices.Concat([]step{checkout}, w.afterCheckout, []step{
			setUpPython("matrix.container == ''", "${{ matrix.python }}"),
			w.downloadWheels(),
			get,
			{Name: "Install and run the wheels", Env: given, Run: lines(script...)},
		}),
	}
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
