package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/release"
	"nodewheel/release/wrapper"
)

func (s *session) updateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update [VERSION]",
		Short: "move a wrapper to another version of its tool",
		Long: `Pins and locks the newest version of the tool that the project wraps. VERSION
chooses another, and may be a range or one of npm's tags. It keeps the config's
commands in step, and shows what changed in licence, commands and
platforms.`,
		Example: examples("update", "update 3.6.2", "update --check"),
		Args:    takes(0, "one version"),
	}
	check := cmd.Flags().Bool("check", false, "change nothing, and exit with 1 if there is a newer version")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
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
		s.notef("\nNext: %s, then commit and tag", s.suggestedCommand("build"))
		return s.ci.WriteOutputs(map[string]string{"tool": tool, "version": version.New})
	})
	return cmd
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
	return table(
		row(c.Tool, c.Version.Old, c.Version.New),
		row("licence", c.License.Old, c.License.New),
		listRow("commands", c.Commands),
		listRow("platforms", c.Platforms),
	)
}
