// Package github writes a pipeline as GitHub Actions workflows.
package github

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/exe/target"
)

// A writer spells a pipeline as GitHub's jobs and steps.
type writer struct {
	ci.Pipeline
	afterCheckout []step // for every job that builds or tests
}

// Workflows returns the project's workflow files.
func Workflows(pipeline ci.Pipeline) (ci.Files, error) {
	w := writer{Pipeline: pipeline}
	files := ci.Files{Service: "github", Texts: map[string][]byte{w.file("update"): nil, w.file("frames"): nil}}
	if err := w.check(); err != nil {
		return files, err
	}
	workflows := map[string]workflow{"wheels": w.release(), "check-wheels": w.callable()}
	if w.Update != "" {
		workflows["update"] = w.update()
	}
	if w.CacheKey != "" {
		workflows["frames"] = w.keepFrames()
	}
	for name, each := range workflows {
		if err := files.Add(w.file(name), each); err != nil {
			return files, err
		}
	}
	return files, nil
}

func (w writer) file(name string) string { return ".github/workflows/" + w.Qualified(name) + ".yml" }

// check refuses what would fail only once the jobs run.
func (w writer) check() error {
	runners := []target.Platform{target.LinuxX64}
	for _, platform := range w.Targets {
		runners = append(runners, platform.WithGlibc()) // nodewheel is installed outside the container for musl.
	}
	failures := []error{w.Check(), w.Nodewheel.RequireWheels(runners)}
	for _, platform := range w.Targets {
		if _, err := ci.PythonsFor(platform, w.RequiresPython); err != nil {
			return errors.Join(append(failures, err)...)
		}
	}
	return errors.Join(failures...)
}

// Conditions on what started the run.
const (
	// A pull request has our label. Adding some other label to it does not start a build.
	labelled = "github.event.label.name == '" + ci.Label + "' || " +
		"(github.event.action != 'labeled' && contains(github.event.pull_request.labels.*.name, '" + ci.Label + "'))"
	wanted = "github.event_name != 'pull_request' || " + labelled
	onTag  = "github.ref_type == 'tag'"
)

// releasing is the condition of a run that publishes.
func (w writer) releasing() string {
	if w.ByHand {
		return onTag + " && inputs.publish"
	}
	return onTag + " && (github.event_name == 'push' || inputs.publish)"
}

var readOnly = pairs{"contents": "read"}

// workflow is what all the workflows share.
func (w writer) workflow(name string, on, jobs ci.Ordered) workflow {
	run := ci.Map("shell", "bash") // also on Windows
	if w.Dir != "." {
		run = append(run, ci.Map("working-directory", "./"+w.Dir)...)
	}
	return workflow{
		Name: w.Name + " " + name, On: on, Permissions: readOnly, Env: w.Nodewheel.Variables(),
		Defaults: ci.Map("run", run), Jobs: jobs,
	}
}

const chosenTargets = "${{ inputs.targets || 'all' }}"

func (w writer) targetsInput() ci.Ordered {
	choices := "all, or some of: " + strings.Join(target.Names(w.Targets), ",")
	return ci.Map("targets", ci.Map("description", choices, "type", "string", "default", "all"))
}

func switchInput(name, description string) ci.Ordered {
	return ci.Map(name, ci.Map("description", description, "type", "boolean", "default", false))
}

func (w writer) release() workflow {
	inputs := append(w.targetsInput(), switchInput("publish", "Publish (needs a release tag as the ref, and all targets)")...)
	if w.Signing.IsWanted() {
		inputs = append(inputs, switchInput("sign", "Sign even without publishing, as a trial")...)
	}
	on := ci.Map(
		"push", ci.Map("tags", []string{w.tagPattern()}),
		"pull_request", ci.Map("types", []string{"labeled", "synchronize", "reopened"}),
		"workflow_dispatch", ci.Map("inputs", inputs),
	)
	var jobs ci.Ordered
	if w.CacheKey != "" {
		jobs = slices.Concat(ci.Map("frames", w.fetchFrames()), w.buildJobs([]string{"frames"}, "", chosenTargets))
	} else {
		jobs = w.buildJobs(nil, wanted, chosenTargets)
	}
	result := w.workflow("wheels", on, slices.Concat(jobs, w.signAndSmoke(), w.publishJobs()))
	// Releases take turns as whole runs, since one may have several publishing jobs. A pull request's run gives way to
	// its next, but not to the idle run that another label starts. Any other run has a group to itself.
	turn := "(" + w.releasing() + ") && 'release' || (" + labelled + ") && github.ref || github.run_id"
	result.Concurrency = ci.Map("group", w.Qualified("wheels")+" ${{ "+turn+" }}",
		"cancel-in-progress", "${{ github.event_name == 'pull_request' }}")
	return result
}

// callable is the checks alone. GitHub makes a caller grant every permission that a workflow names, even in a job
// that is skipped, so they are in a file that names none to write.
func (w writer) callable() workflow {
	var outputs ci.Ordered
	for _, name := range buildOutputs {
		outputs = append(outputs, ci.Map(name, ci.Map("value", "${{ jobs.build.outputs."+name+" }}"))...)
	}
	on := ci.Map("workflow_call", ci.Map("inputs", w.targetsInput(), "outputs", outputs))
	return w.workflow("check", on, w.checks(nil, "", chosenTargets))
}

var filterMark = regexp.MustCompile(`[*?+\[\]!\\]`)

func (w writer) tagPattern() string {
	prefix := filterMark.ReplaceAllString(w.TagPrefix, `\$0`)
	if w.HasShortPrefix() {
		return prefix + "[0-9]*"
	}
	return prefix + "*"
}
