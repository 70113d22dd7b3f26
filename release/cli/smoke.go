package cli

import (
	"context"
	"strings"

	"github.com/spf13/pflag"
)

var smokeCommand = command{
	name:    "smoke",
	usage:   "[DIR]",
	summary: "install this machine's wheels into a clean venv, and run them",
	about: `Installs this machine's wheels from DIR (default: dist-python) with pip, and runs smoke.run with no
Node on PATH and nothing unpacked yet. Without smoke.run, it imports each package and starts the
executable. This needs only Python.`,
	examples: []string{"smoke", "smoke --python python3.10 downloads"},
	setup:    setupSmoke,
}

func setupSmoke(flags *pflag.FlagSet) action {
	python := flags.String("python", "python3", "the `PROGRAM` that makes the venv")
	return func(ctx context.Context, s *session, args []string) error {
		dir, err := s.folderArgument("smoke", args)
		if err != nil {
			return err
		}
		project, err := s.project()
		if err != nil {
			return err
		}
		if strings.Contains(*python, "/") {
			*python = s.path(*python)
		}
		result, err := project.Smoke(ctx, dir, *python)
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
	}
}

// folderArgument reads a command's one optional folder.
func (s *session) folderArgument(command string, args []string) (string, error) {
	switch {
	case len(args) == 0:
		return "", nil
	case len(args) > 1 || strings.HasSuffix(args[0], ".whl"):
		return "", usagef("%s takes one folder of wheels, since they go together as a set", command)
	}
	return s.path(args[0]), nil
}
