package exe

import (
	"fmt"
	"slices"

	"nodewheel/exe/closure"
	"nodewheel/exe/linkfree"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/problems"
)

// checkHost refuses what a Windows host would build wrongly: it sees no execute bits, and git there
// checks links out as text files.
func checkHost(platforms []target.Platform) error {
	host, err := target.Host()
	for _, p := range platforms {
		if host.OS == target.Windows && p.OS != target.Windows {
			return fmt.Errorf("%s cannot be built on Windows, which does not record which files are executable; "+
				"build it on Linux or macOS, and here pass --targets=%s", p, host)
		}
	}
	return err
}

const withoutWindows = "or leave Windows out of the targets"

func checkWindowsNames(commands []Command, platforms []target.Platform) error {
	if !slices.ContainsFunc(platforms, func(p target.Platform) bool { return p.OS == target.Windows }) {
		return nil
	}
	var failures []error
	for _, c := range commands {
		why := linkfree.WhyNot(c.Name)
		if why != "" {
			failures = append(failures, fmt.Errorf("the command %s has a name that Windows cannot hold: %s; rename it, %s",
				c.Name, why, withoutWindows))
		}
	}
	return problems.Join(failures...)
}

func checkWindowsCommands(commands []payload.Command, app *closure.Closure) error {
	for _, c := range commands {
		entry := findFile(app, inApp(c.Path))
		if c.Direct && !native.SniffFile(entry.Source) {
			return fmt.Errorf("the command %s is %s, a script that is not for Node, and Windows reads no #! line; "+
				"write it for Node, %s", c.Name, entry.Path, withoutWindows)
		}
	}
	return nil
}
