package npm

import (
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
