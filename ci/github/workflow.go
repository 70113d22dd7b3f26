// Package github writes a pipeline as GitHub Actions workflows.
package github

import (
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
	path := func(name string) string { return ".github/workflows/" + w.Qualified(name) + ".yml" }
	files := ci.Files{Service: "github", Texts: map[string][]byte{path("update"): nil}}
	workflows := map[string]workflow{"wheels": w.release()}
	if w.Update != "" {
		workflows["update"] = w.update()
	}
	for name, each := range workflows {
		if err := files.Add(path(name), each); err != nil {
			return files, err
		}
	}
	return files, pipeline.Check()
}

// Conditions on what started the run. A called workflow sees its caller's event, so only an input tells that it was
// called. "targets" cannot, since a caller may pass it empty.
const (
	// Another label's arrival does not start a build.
	labelled = "github.event.label.name == '" + ci.Label + "' || " +
		"(github.event.action != 'labeled' && contains(github.event.pull_request.labels.*.name, '" + ci.Label + "'))"
	wanted    = "github.event_name != 'pull_request' || inputs.called || " + labelled
	releasing = "github.ref_type == 'tag' && !inputs.called && (github.event_name == 'push' || inputs.publish)"
)

var readOnly = pairs{"contents": "read"}

// workflow is what the release and update workflows share.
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

func (w writer) release() workflow {
	choices := "all, or some of: " + strings.Join(target.Names(w.Targets), ",")
	targets := ci.Map("description", choices, "type", "string", "default", "all")
	publish := ci.Map(
		"description", "Publish (needs a release tag as the ref, and all targets)", "type", "boolean", "default", false)
	called := ci.Map("description", "Leave out: it keeps a call from publishing", "type", "boolean", "default", true)
	var outputs ci.Ordered
	for _, name := range buildOutputs {
		outputs = append(outputs, ci.Map(name, ci.Map("value", "${{ jobs.build.outputs."+name+" }}"))...)
	}
	on := ci.Map(
		"push", ci.Map("tags", []string{w.tagPattern()}),
		"pull_request", ci.Map("types", []string{"labeled", "synchronize", "reopened"}),
		"workflow_dispatch", ci.Map("inputs", ci.Map("targets", targets, "publish", publish)),
		"workflow_call", ci.Map("inputs", ci.Map("targets", targets, "called", called), "outputs", outputs),
	)
	jobs := w.buildAndSmoke(nil, wanted, "${{ inputs.targets || 'all' }}")
	return w.workflow("wheels", on, slices.Concat(jobs, w.publishJobs()))
}

var filterMark = regexp.MustCompile(`[*?+\[\]!\\]`)

func (w writer) tagPattern() string {
	prefix := filterMark.ReplaceAllString(w.TagPrefix, `\$0`)
	if len(w.TagPrefix) <= 1 { // it would match other projects' tags
		return prefix + "[0-9]*"
	}
	return prefix + "*"
}
