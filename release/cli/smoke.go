package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/internal/sys"
	"nodewheel/release"
)

func (s *session) smokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "smoke [DIR]",
		Short: "install this machine's wheels into a clean venv, and run them",
		Long: `Installs this machine's wheels from DIR (default: dist-python) with pip, and
tries them with no Node on PATH and none of your variables. It runs smoke.run,
or else imports each package, and starts each command. This needs only Python.`,
		Example: examples("smoke", "smoke --python python3.10 downloads"),
		Args:    folderOfWheels,
	}
	python := cmd.Flags().String("python", sys.Python, "the `PROGRAM` that makes the venv")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
		if filepath.Base(*python) != *python {
			*python = s.path(*python)
		}
		result, err := project.Smoke(ctx, s.path(first(args)), *python)
		if err != nil {
			return err
		}
		var lines []string
		if result.Output != "" {
			lines = append(lines, strings.TrimRight(result.Output, "\n"))
		}
		var rows [][]string
		for _, step := range result.Steps {
			lines, rows = append(lines, "ok on Python "+result.Python+": "+step), append(rows, []string{step, "ok"})
		}
		if err := s.result(result, lines...); err != nil {
			return err
		}
		return s.ci.WriteSummary("Smoke test on Python "+result.Python, []string{"step", "result"}, rows)
	})
	return cmd
}
