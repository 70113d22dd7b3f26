package npm

import (
	"context"

	"nodewheel/exe/bundle"
	"nodewheel/internal/proc"
)

// Require reports that there is no npm to run. purpose completes "it is needed to ...".
func Require(purpose string) error {
	if bundle.IsPresent() {
		return nil // nodedist.ProvideNpm puts it on PATH when a build begins.
	}
	return proc.Require("npm", purpose)
}

// Command runs npm in dir. Every use of npm starts here, so that this file alone decides which npm that is.
func Command(_ context.Context, dir string, args ...string) (proc.Command, error) {
	return proc.Command{Args: append([]string{"npm"}, args...), Dir: dir}, Require("run `npm " + args[0] + "`")
}
