package cli

import (
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/pflag"

	"nodewheel/exe/nodedist"
	"nodewheel/release"
)

// flagHelp leaves out the value that a switch may take, which nobody needs to write.
func flagHelp(flags *pflag.FlagSet) string {
	var rows [][]string
	flags.VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := "      --" + f.Name
		if f.Shorthand != "" {
			name = "  -" + f.Shorthand + ", --" + f.Name
		}
		if f.Value.Type() != "bool" {
			name += " " + value
		}
		if f.Value.Type() == "string" && f.DefValue != "" {
			usage += " (default: " + f.DefValue + ")"
		}
		rows = append(rows, []string{name, usage})
	})
	return strings.Join(table(rows...), "\n") + "\n"
}

func writeOverview(w io.Writer, global *pflag.FlagSet) {
	fmt.Fprint(w, "nodewheel turns a Node.js app into executables and Python wheels, and releases them.\n\n")
	fmt.Fprint(w, "Usage: nodewheel [-C DIR] COMMAND [FLAGS]\n\nCommands:\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-9s%s\n", c.name, c.summary)
	}
	fmt.Fprintf(w, "\nFlags:\n%s\n", flagHelp(global))
	fmt.Fprint(w, "Start with `nodewheel build` beside a package.json. `nodewheel COMMAND --help` has examples.\n")
}

func writeHelp(w io.Writer, c command, own, global *pflag.FlagSet) {
	fmt.Fprintf(w, "Usage: nodewheel %s [FLAGS]\n\n%s\n", strings.TrimSpace(c.name+" "+c.usage), strings.TrimSpace(c.about))
	if own.HasFlags() {
		fmt.Fprintf(w, "\nFlags:\n%s", flagHelp(own))
	}
	fmt.Fprintf(w, "\nFlags of every command:\n%s\nExamples:\n", flagHelp(global))
	for _, example := range c.examples {
		fmt.Fprintf(w, "  nodewheel %s\n", example)
	}
}

func (s *session) printVersion() error {
	about := map[string]string{"version": release.ToolVersion, "node": nodedist.DefaultVersion, "go": runtime.Version()}
	return s.result(about, "nodewheel "+release.ToolVersion)
}
