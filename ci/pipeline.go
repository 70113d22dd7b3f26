// Package ci describes a project's release pipeline, for the packages below it to write in each service's syntax.
// It also reads the environment of a running job, and reports to it.
package ci

import "nodewheel/exe/target"

// A Pipeline is all that a project's generated jobs depend on.
type Pipeline struct {
	Name      string // the executable's
	Dir       string // the project, as a slash path from the repository's root
	TagPrefix string
	Targets   []target.Platform
	NodeMajor int
	Node      string // its exact version
	LockFile  string // the app's, like Dir; "" if it has none
	Corepack  bool   // the app is installed by pnpm or Yarn
	Nodewheel string // GIT_URL#REF, or "." in nodewheel's own repository
	Native    bool   // each target is built on its own runner
}

// PublishEnvironment is the deployment environment of the job that uploads.
const PublishEnvironment = "pypi"

// OwnSource says that the repository is nodewheel's, whose jobs go through Mage.
const OwnSource = "."
