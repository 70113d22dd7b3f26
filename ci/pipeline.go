// Package ci describes a project's release pipeline, for the packages below it to write in each service's syntax.
// It also reads the environment of a running job, and reports to it.
//
// A pipeline builds the wheels, signs and smoke-tests them, and publishes them if a release tag started it. Two rules
// shape it:
//
//   - The app's code, install scripts included, never runs in a job that may sign or publish. Such a job takes nothing
//     but wheels from the others, and installs its own nodewheel.
//   - The only cache holds Node's packed frames, whose hashes nodewheel pins. Any other could be written by an install
//     script and go into the next release, and on GitHub a fork's pull request could read it.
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
	Wraps    bool     // there is no app: Setup brings another tool's executables
	Native   bool     // each target is built on its own runner
	Setup    Setup    // the project's own steps before the build
	Secrets  []string // the variables that the build alone gets
	CacheKey string   // names the cache of Node's packed frames; "" for none

	Signing Signing

	RequiresPython []string // of each wheel
	SmokeEnv       []string // the variables that the smoke tests get

	Uploads  []Upload // in order
	ByHand   bool     // only a manual run publishes
	Attest   bool     // sign attestations when publishing is trusted
	HasIndex bool     // the config names an index
	Audience string   // of the identity that the index takes; "" if it is not PyPI

	Warnings []string // of what may fail on either service

	// For GitHub alone.
	GitHubRelease bool
	Update        string // daily or weekly; "" for no update workflow
	HasTool       bool   // the project wraps a tool, which that workflow updates as well as Node

	// For GitLab alone.
	Runners map[target.Platform][]string // the tags of each platform's runner
}

// Signing is the job that runs `nodewheel sign`.
type Signing struct {
	Targets []target.Platform // none for no such job
	Setup   Setup
	Secrets []string // the variables that it alone gets
}

// IsWanted reports whether there is such a job.
func (s Signing) IsWanted() bool { return len(s.Targets) > 0 }

// SigningEnvironment is the deployment environment of the job that signs.
const SigningEnvironment = "signing"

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

// HasShortPrefix reports a tag prefix such as "v". By itself it would match other projects' tags, so a pattern must
// also ask for the digit after it.
func (p Pipeline) HasShortPrefix() bool { return len(p.TagPrefix) <= 1 }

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
