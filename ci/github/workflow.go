// Package github writes a pipeline as GitHub Actions workflows.
package github

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"nodewheel/ci"
	"nodewheel/exe/target"
	"nodewheel/internal/setting"
)

// A writer spells a pipeline as GitHub's jobs and steps.
type writer struct{ ci.Pipeline }

// Workflows returns the project's workflow files, by their paths from the repository's root.
func Workflows(pipeline ci.Pipeline) (ci.Files, error) {
	p := writer{pipeline}
	release, err := p.release()
	if err != nil {
		return nil, err
	}
	name := "wheels"
	if p.Dir != "." { // the repository may hold other projects
		name += "-" + p.Name
	}
	workflows := map[string]workflow{name: release}
	if p.Nodewheel == ci.OwnSource {
		workflows["test"] = p.test()
	}
	files := ci.Files{}
	for name, w := range workflows {
		if files[".github/workflows/"+name+".yml"], err = w.bytes(); err != nil {
			return nil, err
		}
	}
	return files, nil
}

const (
	label = "build-exe"
	// Another label's arrival does not start a build.
	wanted = "github.event_name != 'pull_request' || github.event.label.name == '" + label + "' || " +
		"(github.event.action != 'labeled' && contains(github.event.pull_request.labels.*.name, '" + label + "'))"
	releasing     = "github.ref_type == 'tag' && (github.event_name == 'push' || (github.event_name == 'workflow_dispatch' && inputs.publish))"
	chosenTargets = "${{ inputs.targets || 'all' }}"
)

var readOnly = pairs{"contents": "read"}

func (p writer) release() (workflow, error) {
	env, err := p.pin()
	if err != nil {
		return workflow{}, err
	}
	for _, dir := range []string{p.Dir, path.Dir(p.LockFile)} {
		if !isInert(dir) || strings.ContainsAny(dir, `*?[\`) {
			return workflow{}, fmt.Errorf("a workflow would read the folder name %q as a pattern or an expression; rename the folder", dir)
		}
	}
	if !isInert(p.TagPrefix) {
		return workflow{}, setting.Errorf("tag.prefix", "%q cannot be written into a workflow; choose a plainer one", p.TagPrefix)
	}
	run := ordered{{"shell", "bash"}}
	if p.Dir != "." {
		run = append(run, ordered{{"working-directory", "./" + p.Dir}}...)
	}
	jobs, source := p.buildJobs()
	return workflow{
		Name: p.Name + " wheels",
		On: ordered{
			{"push", ordered{{"tags", []string{p.tagPattern()}}}},
			{"pull_request", ordered{{"types", []string{"labeled", "synchronize", "reopened"}}}},
			{"workflow_dispatch", ordered{{"inputs", ordered{
				{"targets", ordered{{"description", "all, or some of: " + strings.Join(target.Names(p.Targets), ",")}, {"type", "string"}, {"default", "all"}}},
				{"publish", ordered{{"description", "Publish (needs a release tag as the ref, and all targets)"}, {"type", "boolean"}, {"default", false}}},
			}}}},
		},
		Permissions: readOnly,
		Env:         env,
		Defaults:    ordered{{"run", run}},
		Jobs:        append(jobs, ordered{{"smoke", p.smoke(source)}, {"publish", p.publish(source)}}...),
	}, nil
}

// isInert reports text that GitHub takes as it is.
func isInert(text string) bool {
	return !strings.Contains(text, "${{") && !strings.ContainsFunc(text, unicode.IsControl)
}

var filterMark = regexp.MustCompile(`[*?+\[\]!\\]`)

func (p writer) tagPattern() string {
	prefix := filterMark.ReplaceAllString(p.TagPrefix, `\$0`)
	if len(p.TagPrefix) <= 1 { // it would match other projects' tags
		return prefix + "[0-9]*"
	}
	return prefix + "*"
}

var (
	commitID   = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	versionTag = regexp.MustCompile(`^([\w./-]*[a-z/-])?\d+\.\d+\.\d+[\w.-]*$`)
)

// pin gives the variables that say which nodewheel to install.
func (p writer) pin() (pairs, error) {
	if p.Nodewheel == ci.OwnSource {
		if p.Dir != "." {
			return nil, setting.Errorf("ci.nodewheel", `"." is for the root of nodewheel's own repository; write "GIT_URL#REF"`)
		}
		return nil, nil
	}
	address, ref, _ := strings.Cut(p.Nodewheel, "#")
	parsed, _ := url.Parse(address) // git also takes USER@HOST:PATH, which is no URL
	switch {
	case address == "" || !isInert(address):
		return nil, errors.New(`the workflow must know where to get nodewheel; in nodewheel.toml, set nodewheel = "GIT_URL#REF" under [ci], with a full commit id or a version tag as REF`)
	case parsed != nil && parsed.User != nil && parsed.Scheme != "ssh":
		return nil, setting.Errorf("ci.nodewheel", "it holds credentials, which must not be committed; take them out of the URL")
	case versionTag.MatchString(ref):
		ref = "refs/tags/" + ref + ":refs/tags/" + ref // a branch of that name will not do
	case !commitID.MatchString(ref):
		return nil, setting.Errorf("ci.nodewheel", "it must end in #REF, a full commit id or a version tag such as v1.2.3: with a branch, a rerun could make other bytes")
	}
	return pairs{"NODEWHEEL_URL": address, "NODEWHEEL_REF": ref}, nil
}

func matrixOf(job string) ordered {
	return ordered{{"fail-fast", false}, {"matrix", "${{ fromJSON(needs." + job + ".outputs.matrix) }}"}}
}

// buildJobs also names the job that ends up with the wheels.
func (p writer) buildJobs() (jobs ordered, source string) {
	tools := []step{setUpGo, p.cache(), p.install()}
	outputs := pairs{"matrix": "${{ steps.collect.outputs.matrix }}"}
	if !p.Native {
		return ordered{{"build", job{
			If: wanted, RunsOn: linuxRunner, Timeout: 60, Outputs: outputs,
			Steps: slices.Concat([]step{checkoutToBuild}, tools, p.build(chosenTargets), p.handOver("nodewheel ci collect")),
		}}}, "build"
	}
	return ordered{
		{"plan", job{
			If: wanted, RunsOn: linuxRunner, Timeout: 15, Outputs: pairs{"matrix": "${{ steps.plan.outputs.matrix }}"},
			Steps: slices.Concat([]step{checkout}, tools, []step{
				{Name: "Plan the builds", ID: "plan", Env: pairs{"TARGETS": chosenTargets}, Run: `nodewheel ci plan --targets="$TARGETS"`},
			}),
		}},
		{"build", job{
			Name: "build ${{ matrix.target }}", Needs: []string{"plan"}, Strategy: matrixOf("plan"), RunsOn: "${{ matrix.runner }}", Timeout: 60,
			Steps: slices.Concat([]step{checkoutToBuild}, tools, p.build("${{ matrix.target }}"), []step{
				upload("part-${{ matrix.target }}", p.wheels()+"/*.whl", forThisRun),
			}),
		}},
		{"collect", job{
			Needs: []string{"build"}, RunsOn: linuxRunner, Timeout: 30, Outputs: outputs,
			Steps: slices.Concat([]step{checkout}, tools, []step{
				{Uses: downloadAction, With: ordered{{"pattern", "part-*"}, {"path", "${{ runner.temp }}/parts"}}},
			}, p.handOver(`nodewheel ci collect "$RUNNER_TEMP/parts"`)),
		}},
	}, "collect"
}

func (p writer) smoke(source string) job {
	return job{
		Name: "smoke ${{ matrix.name }}", Needs: []string{source}, Strategy: matrixOf(source),
		RunsOn: "${{ matrix.runner }}", Container: "${{ matrix.container }}", Timeout: 30,
		Steps: []step{
			checkout,
			setUpPython("matrix.container == ''", "${{ matrix.python }}"),
			download("wheels", p.wheels()),
			download("nodewheel", ".nodewheel"),
			{
				Name: "Install and run the wheels",
				Env:  pairs{"PLATFORM": "${{ matrix.platform }}", "INTERPRETER": "${{ matrix.interpreter }}"},
				// An artifact loses its files' modes.
				Run: lines(`chmod +x "$GITHUB_WORKSPACE/.nodewheel/$PLATFORM"`, `"$GITHUB_WORKSPACE/.nodewheel/$PLATFORM" smoke --python="$INTERPRETER"`),
			},
		},
	}
}

// publish takes nothing but wheels from the jobs that ran the app's code: no cache, and no program.
func (p writer) publish(source string) job {
	steps, command := []step{checkout, setUpGo}, "go tool mage publish"
	if p.Nodewheel != ci.OwnSource {
		steps, command = append(steps, p.install()), "nodewheel publish"
	}
	return job{
		Needs: []string{source, "smoke"}, If: releasing, RunsOn: linuxRunner, Timeout: 60,
		Environment: ci.PublishEnvironment, Concurrency: "${{ github.workflow }} ${{ github.ref }}", Permissions: pairs{"contents": "read", "id-token": "write"},
		Steps: append(steps, download("wheels", p.wheels()), step{Name: "Publish", Run: command, Env: pairs{
			"TWINE_REPOSITORY_URL": "${{ vars.TWINE_REPOSITORY_URL }}",
			"TWINE_USERNAME":       "${{ vars.TWINE_USERNAME }}",
			"TWINE_PASSWORD":       "${{ secrets.TWINE_PASSWORD }}",
		}}),
	}
}

// test runs nodewheel's own checks.
func (p writer) test() workflow {
	return workflow{
		Name:        "test",
		On:          ordered{{"push", ordered{{"branches", []string{"main"}}}}, {"pull_request", pairs{}}},
		Permissions: readOnly,
		Jobs: ordered{{"test", job{RunsOn: linuxRunner, Timeout: 30, Steps: []step{
			checkout, setUpGo, p.setUpNode(), setUpPython("", "3.13"), p.cache(), {Run: ".ci/run"},
		}}}},
	}
}
