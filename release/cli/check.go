package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"nodewheel/wheel/audit"
)

var checkCommand = command{
	name:    "check",
	usage:   "[WHEEL|DIR ...]",
	summary: "audit wheels, ours or anyone's",
	about: `Reports, offline and all at once, what PyPI, pip or uv would refuse or get wrong. A folder is also
checked as one release. With no argument, it checks dist-python.`,
	examples: []string{"check", "check downloads/ruff-*.whl"},
	setup:    func(*pflag.FlagSet) action { return runCheck },
}

func runCheck(ctx context.Context, s *session, args []string) error {
	project, err := s.project()
	if err != nil {
		return err
	}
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
		return fmt.Errorf("the check found %s", count(faults, "error"))
	}
	return nil
}
