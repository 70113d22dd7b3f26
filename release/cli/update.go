package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/release"
	"nodewheel/release/wrapper"
)

func (s *session) updateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update [VERSION]",
		Short: "move to another version of a wrapper's tool, or to a newer Node",
		Long: `Pins and locks the newest version of the tool that the project wraps. VERSION
chooses another, and may be a range or one of npm's tags. It keeps the plugins,
the config's commands and exe.node in step, and shows what changed.

With --node, it moves any project to the newest Node of its major version that
all its targets have, and locks that.`,
		Example: examples("update", "update 3.6.2", "update --check", "update --node"),
		Args:    takes(0, "one version"),
	}
	check := cmd.Flags().Bool("check", false, "change nothing, and exit with 1 if there is a newer version")
	node := cmd.Flags().Bool("node", false, "update Node, and not the tool")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
		if *node && len(args) > 0 {
			return usagef("--node takes no version; to choose one, set node under [exe]")
		}
		if *node {
			return s.updateNode(ctx, project, *check)
		}
		change, err := project.Update(ctx, first(args), *check)
		if err != nil {
			return err
		}
		tool, version := change.Tool, change.Version
		switch {
		case !version.Differs():
			return s.result(change, fmt.Sprintf("%s %s is up to date", tool, version.Old))
		case *check:
			if err := s.result(change, fmt.Sprintf("%s %s -> %s", tool, version.Old, version.New)); err != nil {
				return err
			}
			s.notef("%s %s is available; run `%s`", tool, version.New,
				s.suggestedCommand(append([]string{"update"}, args...)...))
			return errAnswerIsNo
		}
		if err := s.result(change, changeLines(change)...); err != nil {
			return err
		}
		for _, warning := range change.Warnings {
			s.warn(warning)
		}
		if change.Node.Differs() {
			s.noteStalePipeline(project)
		}
		s.notef("\nNext: %s, then commit and tag", s.suggestedCommand("build"))
		return s.ci.WriteOutputs(map[string]string{"tool": tool, "version": version.New, "node": change.Node.New})
	})
	return cmd
}

func (s *session) updateNode(ctx context.Context, project *release.Project, check bool) error {
	change, err := project.UpdateNode(ctx, check)
	if err != nil {
		return err
	}
	node := change.Node
	lines := []string{fmt.Sprintf("Node %s -> %s", node.Old, node.New)}
	switch {
	case change.IsThin:
		lines[0] = "thin wheels hold no Node: pip installs the newest that has a wheel"
	case !node.Differs() && change.Newest != "":
		lines[0] = fmt.Sprintf("Node stays at %s", node.Old)
	case !node.Differs():
		lines[0] = fmt.Sprintf("Node %s is up to date", node.Old)
	}
	if change.Newest != "" {
		lines = append(lines, fmt.Sprintf("Node %s is held back by %s", change.Newest, strings.Join(change.HeldBy, ", ")))
	}
	if err := s.result(change, lines...); err != nil {
		return err
	}
	if !node.Differs() {
		return nil
	}
	if check {
		s.notef("Node %s is available; run `%s`", node.New, s.suggestedCommand("update", "--node"))
		return errAnswerIsNo
	}
	s.noteStalePipeline(project)
	s.notef("\nNext: %s, then commit and tag", s.suggestedCommand("build"))
	return s.ci.WriteOutputs(map[string]string{"node": node.New})
}

func (s *session) noteStalePipeline(project *release.Project) {
	if project.Config.CI.Nodewheel != "" {
		s.notef("The pipeline names Node's version too; write it again with `%s` or `ci gitlab`.", s.suggestedCommand("ci", "github"))
	}
}

func changeLines(c *wrapper.Change) []string {
	row := func(name, before, after string) []string {
		if before == after {
			return []string{name, before + " (unchanged)"}
		}
		return []string{name, before + " -> " + after}
	}
	// Two whole lists would not fit a line.
	listRow := func(name string, list wrapper.Pair[[]string]) []string {
		var words []string
		for _, item := range list.New {
			if !slices.Contains(list.Old, item) {
				words = append(words, "adds "+item)
			}
		}
		for _, item := range list.Old {
			if !slices.Contains(list.New, item) {
				words = append(words, "drops "+item)
			}
		}
		return []string{name, cmp.Or(strings.Join(words, ", "), "unchanged")}
	}
	rows := [][]string{row(c.Tool, c.Version.Old, c.Version.New)}
	for _, name := range slices.Sorted(maps.Keys(c.Plugins)) {
		rows = append(rows, row(name, c.Plugins[name].Old, c.Plugins[name].New))
	}
	if c.Node.Differs() {
		rows = append(rows, row("Node", c.Node.Old, c.Node.New))
	}
	return table(append(rows,
		row("licence", c.License.Old, c.License.New),
		listRow("commands", c.Commands),
		listRow("platforms", c.Platforms),
	)...)
}
