package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"nodewheel/internal/progress"
	"nodewheel/release"
	"nodewheel/wheel/audit"
)

func (s *session) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check [WHEEL|DIR ...]",
		Short: "audit wheels, ours or anyone's",
		Long: `Reports, offline and all at once, what PyPI, pip or uv would refuse or get
wrong. It also checks a folder as one release. The default is dist-python.`,
		Example: examples("check", "check downloads/ruff-*.whl"),
		Args:    cobra.ArbitraryArgs,
		RunE:    s.onProject(s.check),
	}
}

func (s *session) check(ctx context.Context, project *release.Project, args []string) error {
	var paths, lines []string
	for _, arg := range args {
		paths = append(paths, s.path(arg))
	}
	report, err := project.Check(ctx, paths)
	if err != nil {
		return err
	}
	list := func(subject string, findings audit.Findings) {
		for _, finding := range findings {
			lines = append(lines, fmt.Sprintf("%s: %s: %s", subject, finding.Severity, finding.Message))
		}
	}
	for _, w := range report.Wheels {
		name := shown(w.Path)
		if list(name, w.Findings); w.Findings.Count(audit.Error) == 0 {
			lines = append(lines, name+": ok")
		}
	}
	list("the set", report.Findings)
	if err := s.result(report, lines...); err != nil {
		return err
	}
	if faults := report.Count(audit.Error); faults > 0 {
		return fmt.Errorf("the check found %s", progress.Count(faults, "error"))
	}
	return nil
}
