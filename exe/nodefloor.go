package exe

import (
	"fmt"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"nodewheel/exe/closure"
	"nodewheel/exe/npm"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/setting"
)

// The Nodes that a thin wheel can get. pip takes the newest, unless another package holds it back.
var (
	oldestThinNode = semver.MustParse("22.0.0")
	newestThinNode = semver.MustParse(target.NewestNodeWheel)
)

const useExecutable = `use layout = "executable", which brings its own Node`

// checkThinEngine refuses a range that a floor alone cannot hold Node to.
func checkThinEngine(e closure.Engine) error {
	if !npm.RulesOut(e.Range, newestThinNode.String()) {
		return nil
	}
	return setting.Errorf("runtime.layout", `%s needs Node %s ("engines" in its package.json), but a thin wheel gets `+
		"the newest Node that has a wheel, which is %s; %s", e.Package, e.Range, newestThinNode, useExecutable)
}

// CheckThinTool refuses a tool whose "engines" a thin wheel cannot meet.
func CheckThinTool(m *npm.Manifest) error {
	return checkThinEngine(closure.Engine{Package: m.Name, Range: m.Node})
}

// checkThinNode refuses an exe.node whose major version no wheel has.
func checkThinNode(version string) error {
	if semver.MustParse(version).Major() <= newestThinNode.Major() {
		return nil
	}
	return setting.Errorf("runtime.layout", "exe.node is %s, but the newest Node that has a wheel is %s; "+
		"lower exe.node, or %s", version, newestThinNode, useExecutable)
}

// thinEngines is what a thin wheel makes of its packages' "engines".
type thinEngines struct {
	ranges []string // those that a floor can meet
	notes  []string
}

// readThinEngines refuses a range that binds the app and cannot be met. It passes over any other package's, as npm does.
func readThinEngines(engines []closure.Engine) (thinEngines, error) {
	const farFuture = "999.0.0" // A range that rules it out has an upper bound.
	var read thinEngines
	for _, e := range engines {
		err := checkThinEngine(e)
		if err == nil {
			read.ranges = append(read.ranges, e.Range)
		} else if e.Binds {
			return thinEngines{}, err
		}
		if e.Binds && npm.RulesOut(e.Range, farFuture) {
			read.notes = append(read.notes, fmt.Sprintf("%s asks for Node %s, but a thin wheel sets no upper bound, "+
				"so users will get later Nodes as those come out", e.Package, e.Range))
		}
	}
	return read, nil
}

// nodeFloor is the oldest Node that a thin wheel may run on.
func nodeFloor(app App, launch payload.Launch, ranges []string) string {
	// Flags come and go, and only the build's own Node has been asked about them.
	// Nor does every Node from 22 on run TypeScript.
	needsOwnNode := len(app.NodeFlags) > 0 || slices.ContainsFunc(launch.Commands, func(c payload.Command) bool {
		return len(c.NodeFlags) > 0 || slices.Contains([]string{".ts", ".mts", ".cts"}, path.Ext(c.Path))
	})
	lowest := oldestThinNode
	if needsOwnNode || app.Node.IsChosen {
		lowest = semver.MustParse(app.Node.Version)
	}
	return npm.LowestIn(ranges, lowest, newestThinNode).String()
}
