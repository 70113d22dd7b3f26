// Package exe turns a Node app into one executable for each platform: the launcher, with a
// payload that holds stock Node and the app's files.
package exe

import (
	"fmt"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/target"
	"nodewheel/internal/progress"
)

// An App is what to build executables of.
type App struct {
	Name             string
	Dir              string    // holds package.json
	Commands         []Command // the first is the default
	Build            string    // a shell command that makes the app's files, or ""
	Include, Exclude []string
	Omit             []string // our own files and folders, which never ship
	OptionalNative   []string // packages that work where they have no native code
	NodeFlags        []string
	Node             nodedist.Source
	Sidecars         []Sidecar
	Commit           string // what the app is built from, for the record
	Clean            bool
}

// A Command is a name that starts one of the app's files.
type Command struct {
	Name  string
	Entry string // relative to the app's folder
}

// An Executable is one platform's result.
type Executable struct {
	Platform     target.Platform
	Path         string
	Sidecars     map[string]string // paths, by suffix
	Go           string            // the toolchain's version
	Files        int               // the app's
	Packages     int
	Dropped      int // other platforms' binaries
	DroppedBytes int64
	Notes        []string // what was left out that the user may expect
}

// Summary tells people what the executable holds.
func (e Executable) Summary() string {
	summary := progress.Count(e.Files, "file") + " in " + progress.Count(e.Packages, "package")
	if e.Dropped > 0 {
		summary += fmt.Sprintf("; dropped %s for other platforms (%s)",
			progress.Count(e.Dropped, "native file"), progress.Size(e.DroppedBytes))
	}
	return summary
}
