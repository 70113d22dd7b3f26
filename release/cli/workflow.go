package cli

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"nodewheel/ci"
	"nodewheel/internal/suggest"
	"nodewheel/release"
)

var ciCommand = command{
	name:    "ci",
	usage:   "github|plan|collect [DIR]",
	summary: "write the GitHub release workflow, or report drift",
	about: `github writes the workflow that builds, smoke-tests and publishes a tag. It needs ci.nodewheel in
the config. The workflow itself runs the other two, which print a job matrix: plan gives each
target a runner; collect gathers the wheels below DIR, checks them, and plans their smoke tests.`,
	examples: []string{"ci github", "ci github --check"},
	setup:    setupCI,
}

func setupCI(flags *pflag.FlagSet) action {
	check := flags.Bool("check", false, "with github: write nothing, and fail with a diff if the workflow is not current")
	targets := flags.String("targets", "all", "with plan: the `LIST` of targets")
	return func(ctx context.Context, s *session, args []string) error {
		verbs := []string{"github", "plan", "collect"}
		switch {
		case len(args) == 0:
			return usagef("name the service: `ci github`")
		case args[0] == "gitlab":
			return usagef("a GitLab pipeline is a few lines, so none is generated; docs/releasing.md has one")
		case !slices.Contains(verbs, args[0]):
			return usagef("ci takes github, plan or collect, not %q%s", args[0], suggest.Hint(args[0], verbs))
		case args[0] != "collect" && len(args) > 1, args[0] != "github" && *check, args[0] != "plan" && flags.Changed("targets"):
			return usagef("write `ci github [--check]`, `ci plan [--targets=LIST]` or `ci collect [DIR]`")
		}
		project, err := s.project()
		if err != nil {
			return err
		}
		switch args[0] {
		case "plan":
			platforms, err := project.Platforms(*targets)
			if err != nil {
				return usageError{err}
			}
			return s.printMatrix(ci.BuildMatrix(platforms, project.NodeMajor()), nil)
		case "collect":
			parts, err := s.folderArgument("ci collect", args[1:])
			if err != nil {
				return err
			}
			return s.printMatrix(project.Collect(ctx, parts))
		}
		return s.writeWorkflows(project, *check)
	}
}

func (s *session) writeWorkflows(project *release.Project, check bool) error {
	root, files, err := project.Workflows()
	if err != nil {
		return err
	}
	act := files.Write
	if check {
		act = files.Check
	}
	if err := act(root); err != nil {
		return err
	}
	var paths []string
	for _, name := range files.Names() {
		paths = append(paths, shown(filepath.Join(root, name)))
	}
	if err := s.result(map[string]any{"files": paths}, paths...); err != nil || check {
		return err
	}
	s.notef("\nCommit the workflow. On GitHub, create the environment %q and protect it; on the index, trust it as a publisher.", ci.PublishEnvironment)
	return nil
}

// printMatrix also makes the matrix the step's output.
func (s *session) printMatrix(matrix ci.Matrix, err error) error {
	if err != nil {
		return err
	}
	text, err := json.Marshal(matrix)
	if err != nil {
		return err
	}
	if err := s.result(matrix, string(text)); err != nil {
		return err
	}
	return s.ci.WriteOutputs(map[string]string{"matrix": string(text)})
}
