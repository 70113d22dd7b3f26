// Package exe turns a Node app into one executable for each platform: the launcher, with a
// payload that holds stock Node and the app's files. For a thin wheel it stops before the packing, at the
// app's image.
package exe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodewheel/exe/contents"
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
	Env              map[string]string // defaults at run time; see Defaults
	AvoidDotFolders  *bool             // nil lets the app's dependencies decide
	PackageFallback  bool              // the user's files can find the app's packages by name
	Npm              bool              // npm and npx come with Node

	// ThinFolder, if set, asks for images in place of executables. It is their folder in a wheel.
	ThinFolder string
	StatesTags bool // each platform must have an image of its own

	Version string // "" if there is none
	Fresh   bool   // Dir is in a fresh checkout
	Strong  bool   // compress slowly and tightly, for a release
}

// IsThin reports an app that ships as plain files.
func (a App) IsThin() bool { return a.ThinFolder != "" }

// VersionMark stands for the app's version in a value of Env.
const VersionMark = "{version}"

// versionEnv tells the app's build its version.
const versionEnv = "NODEWHEEL_APP_VERSION"

// Defaults is Env with the version filled in.
func (a App) Defaults() map[string]string {
	filled := map[string]string{}
	for name, value := range a.Env {
		filled[name] = strings.ReplaceAll(value, VersionMark, a.Version)
	}
	return filled
}

// HoldsVersion reports an app whose executable is right for one version only.
func (a App) HoldsVersion() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.Env)), func(value string) bool {
		return strings.Contains(value, VersionMark)
	})
}

// A Command is a name that starts one of the app's files.
type Command struct {
	Name  string
	Entry string // relative to the app's folder
}

// An Executable is one platform's result. A thin app's is an Image in place of a Path.
type Executable struct {
	Platform     target.Platform // zero for an image that serves them all
	Path         string
	Image        *contents.Image
	PackedFrom   *contents.Image   // the files that went into Path
	NotPure      string            // why each platform has an image of its own
	Sidecars     map[string]string // paths, by suffix
	Go           string            // the toolchain's version
	OtherNode    string            // the version of Node, if it is not the app's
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
	if e.NotPure != "" {
		summary += "; no pure wheel, since " + e.NotPure
	}
	if e.OtherNode != "" {
		summary += "; on Node " + e.OtherNode + ", the nearest that is built for it"
	}
	return summary
}
