// Package ci describes a project's release pipeline, for the packages below it to write in each service's syntax.
// It also reads the environment of a running job, and reports to it.
//
// A pipeline builds the wheels, smoke-tests them, and publishes them if a release tag started it. Two rules shape it:
//
//   - The app's code, install scripts included, never runs in a job that may publish. Such a job takes nothing but
//     wheels from the others, and installs its own nodewheel.
//   - No job keeps a cache. A job that has run the app's install scripts would write it, and what is in nodewheel's
//     cache goes into the next release's executables. On GitHub a fork's pull request could also read it.
package ci

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"nodewheel/exe/target"
	"nodewheel/internal/setting"
)

// A Pipeline is all that a project's generated jobs depend on.
type Pipeline struct {
	Name      string // the executable's
	Dir       string // the project, as a slash path from the repository's root
	TagPrefix string
	Targets   []target.Platform
	Nodewheel Source

	Node     string   // its exact version
	Corepack bool     // the app is installed by pnpm or Yarn
	Native   bool     // each target is built on its own runner
	Setup    Setup    // the project's own steps before the build
	Secrets  []string // the variables that the build alone gets

	Uploads []Upload // in order
	Attest  bool     // sign attestations when publishing is trusted

	// For GitHub alone.
	GitHubRelease bool
	Update        string // daily or weekly; "" for no update workflow

	// For GitLab alone, which must know at once what GitHub's jobs find out as they run.
	Runners        map[target.Platform][]string // the tags of each platform's runner
	RequiresPython []string                     // of each wheel
	HasIndex       bool                         // the config names an index; otherwise the project's registry is used
	Audience       string                       // of the identity that the index takes; "" if it takes none
}

// An Upload is one publishing job.
type Upload struct {
	Environment string
	Projects    []string
}

// DefaultEnvironment is the deployment environment of a job that uploads.
const DefaultEnvironment = "pypi"

// Label on a pull request or a merge request asks for its wheels.
const Label = "build-exe"

// Check refuses names that a service would read as a pattern or an expression.
func (p Pipeline) Check() error {
	if !isInert(p.Dir) || strings.ContainsAny(p.Dir, `*?[{\`) {
		return fmt.Errorf("a pipeline would read the folder name %q as a pattern or an expression; rename the folder",
			p.Dir)
	}
	if !isInert(p.TagPrefix) {
		return setting.Errorf("tag.prefix", "%q cannot be written into a pipeline; choose a plainer one", p.TagPrefix)
	}
	if p.Nodewheel.Own && p.Dir != "." {
		return setting.Errorf("ci.nodewheel", `"." is for the root of nodewheel's own repository; %s`, sourceForms)
	}
	return nil
}

// isInert reports text that GitHub takes as it is.
func isInert(text string) bool {
	return !strings.Contains(text, "${{") && !strings.ContainsFunc(text, unicode.IsControl)
}

// Qualified names a file or a job. Below the root it includes the project's name, since there may be other projects.
func (p Pipeline) Qualified(name string) string {
	if p.Dir == "." {
		return name
	}
	return name + "-" + p.Name
}

// Wheels is the project's folder of wheels, from the repository's root.
func (p Pipeline) Wheels() string { return path.Join(p.Dir, "dist-python") }

// UploadName names the job of the i-th upload.
func (p Pipeline) UploadName(i int) string {
	if i == 0 {
		return "publish"
	}
	return "publish-" + p.Uploads[i].Projects[0]
}
