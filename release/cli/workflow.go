package cli

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/spf13/cobra"

	"nodewheel/ci"
	"nodewheel/release"
)

func (s *session) ciCommand() *cobra.Command {
	github := &cobra.Command{Use: "github", Short: "write the workflow that builds, smoke-tests and publishes a tag"}
	check := github.Flags().Bool("check", false, "write nothing, and fail with a diff if the workflow is not current")
	github.RunE = s.onProject(func(_ context.Context, project *release.Project, _ []string) error {
		return s.writeWorkflows(project, *check)
	})

	plan := &cobra.Command{Use: "plan", Short: "for the workflow: print a job matrix with each target's runner"}
	targets := plan.Flags().String("targets", "all", "the `LIST` of targets")
	plan.RunE = s.onProject(func(_ context.Context, project *release.Project, _ []string) error {
		platforms, err := project.Platforms(*targets)
		if err != nil {
			return usageError{err}
		}
		return s.printMatrix(ci.BuildMatrix(platforms, project.Config.Exe.NodeMajor()), nil)
	})

	cmd := &cobra.Command{
		Use:     "ci",
		Short:   "write the GitHub release workflow, or report drift",
		Example: examples("ci github", "ci github --check"),
	}
	cmd.AddCommand(github, plan, &cobra.Command{
		Use:   "collect [DIR]",
		Short: "for the workflow: gather and check wheels, and plan their tests",
		Args:  folderOfWheels,
		RunE: s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
			return s.printMatrix(project.Collect(ctx, s.path(first(args))))
		}),
	})
	return cmd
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
