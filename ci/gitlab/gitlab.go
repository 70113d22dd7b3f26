// Package gitlab writes a pipeline as a file for a GitLab project to include.
package gitlab

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/exe/target"
	"nodewheel/internal/setting"
)

// A job has the parts of GitLab's syntax that are used, in the order that they are written.
type job struct {
	Stage         string       `yaml:"stage"`
	Rules         []ci.Ordered `yaml:"rules"`
	Inherit       ci.Ordered   `yaml:"inherit"`
	Tags          []string     `yaml:"tags,omitempty,flow"`
	Image         string       `yaml:"image,omitempty"`
	Parallel      ci.Ordered   `yaml:"parallel,omitempty"`
	Needs         []string     `yaml:"needs,omitempty"`
	Dependencies  *[]string    `yaml:"dependencies,omitempty"` // the jobs whose artifacts it gets; by default, all
	Environment   ci.Ordered   `yaml:"environment,omitempty"`
	ResourceGroup string       `yaml:"resource_group,omitempty"`
	IDTokens      ci.Ordered   `yaml:"id_tokens,omitempty"`
	Variables     ci.Ordered   `yaml:"variables"`
	Cache         ci.Ordered   `yaml:"cache,omitempty"`
	AllowFailure  bool         `yaml:"allow_failure,omitempty"`
	BeforeScript  []string     `yaml:"before_script,omitempty"` // adds to the image what GitHub's runners come with
	Script        []string     `yaml:"script"`
	Artifacts     ci.Ordered   `yaml:"artifacts,omitempty"`
}

// A writer spells a pipeline as GitLab's jobs.
type writer struct{ ci.Pipeline }

// Pipeline returns the file to include.
func Pipeline(pipeline ci.Pipeline) (ci.Files, error) {
	w, files := writer{pipeline}, ci.Files{Service: "gitlab", Texts: map[string][]byte{}}
	if err := pipeline.Check(); err != nil {
		return files, err
	}
	if strings.Contains(w.Dir, "$") {
		return files, fmt.Errorf("GitLab would read the folder name %q as a variable; rename the folder", w.Dir)
	}
	if w.Native {
		return files, setting.Errorf("ci.native", "the GitLab pipeline builds every target on Linux; "+
			"remove this key, or use `nodewheel ci github`")
	}
	if err := w.Nodewheel.RequireWheels(append(w.smoked(), target.LinuxX64)); err != nil {
		return files, err
	}
	build, err := w.build()
	if err != nil {
		return files, err
	}
	signing, err := w.signJobs()
	if err != nil {
		return files, err
	}
	smokes, err := w.smokeJobs()
	if err != nil {
		return files, err
	}
	jobs := slices.Concat(ci.Map(w.jobName("build"), build), w.framesJobs(), signing, smokes, w.publishJobs())
	return files, files.Add(".gitlab/"+w.Qualified("wheels")+".yml", jobs)
}

// BuildEnvironment is the one to limit ci.secrets to.
func BuildEnvironment(pipeline ci.Pipeline) string { return pipeline.Qualified("wheels") + "-build" }

// SmokeEnvironment is the one to limit smoke.env to.
func SmokeEnvironment(pipeline ci.Pipeline) string { return pipeline.Qualified("wheels") + "-smoke" }

func (w writer) jobName(name string) string { return w.Qualified("wheels") + ":" + name }

// newJob is in one of GitLab's default stages, so that the project's own tests must pass before a release. Of the
// project's defaults it takes only those about runners: a cache or a before_script could change the wheels.
func (w writer) newJob(stage string, rules []ci.Ordered, variables ...any) job {
	j := job{
		Stage: stage, Rules: rules, Inherit: ci.Map("default", []string{"tags", "retry"}),
		Variables: append(ci.Map(variables...), ci.Map("GIT_SUBMODULE_STRATEGY", "recursive")...),
	}
	source := w.Nodewheel.Variables()
	for _, name := range slices.Sorted(maps.Keys(source)) {
		j.Variables = append(j.Variables, ci.Entry{Key: name, Value: ci.Map("value", source[name], "expand", false)})
	}
	return j
}

const byHand = `$CI_PIPELINE_SOURCE == "web"`

func (w writer) isTag() string {
	prefix := strings.ReplaceAll(regexp.QuoteMeta(w.TagPrefix), "/", `\/`)
	if w.HasShortPrefix() {
		prefix += "[0-9]"
	}
	return "$CI_COMMIT_TAG =~ /^" + prefix + "/"
}

// rules run a job if any of the conditions holds.
func rules(conditions ...string) (list []ci.Ordered) {
	for _, condition := range conditions {
		list = append(list, ci.Map("if", condition))
	}
	return list
}

// releasing is the condition of a pipeline that publishes.
func (w writer) releasing() string {
	if w.ByHand {
		return w.isTag() + " && " + byHand
	}
	return w.isTag()
}

// onRequest says when to build: for a release tag, a manual run, or a labelled merge request.
func (w writer) onRequest() []ci.Ordered {
	labelled := "$CI_MERGE_REQUEST_LABELS =~ /(^|,)" + ci.Label + "(,|$)/"
	// A maintainer can run a fork's pipeline in this project, with this project's variables.
	hasSecrets := len(w.Secrets)+len(w.SmokeEnv)+len(w.Signing.Secrets) > 0
	if hasSecrets {
		labelled += " && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID"
	}
	return rules(w.isTag(), byHand, labelled)
}
