package cli

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/ci"
	"nodewheel/ci/github"
	"nodewheel/ci/gitlab"
	"nodewheel/exe/target"
	"nodewheel/release"
	"nodewheel/tagging"
)

func (s *session) ciCommand() *cobra.Command {
	plan := &cobra.Command{Use: "plan", Short: "for the workflow: print a job matrix with each target's runner"}
	targets := plan.Flags().String("targets", "all", "the `LIST` of targets")
	plan.RunE = s.onProject(func(_ context.Context, project *release.Project, _ []string) error {
		platforms, err := project.Platforms(*targets)
		if err != nil {
			return usageError{err}
		}
		return s.printMatrix(ci.BuildMatrix(platforms, project.Config.Exe.NodeMajor()), nil)
	})
	collect := &cobra.Command{
		Use: "collect [DIR]", Short: "for the workflow: gather and check wheels, and plan their tests",
		Args: folderOfWheels,
		RunE: s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
			return s.printMatrix(project.Collect(ctx, s.path(first(args))))
		}),
	}
	archive := &cobra.Command{
		Use: "archive DIR", Short: "for the workflow: put an archive of each executable into DIR",
		Args: takes(1, "the folder to write to"), RunE: s.onProject(s.writeArchives),
	}
	cmd := &cobra.Command{
		Use:   "ci",
		Short: "write a release pipeline for GitHub or GitLab",
		Long: `Writes a pipeline that builds and smoke-tests the wheels, and publishes them for
a release tag. The [ci] table of the config describes it, and must say in
ci.nodewheel which nodewheel the jobs install.`,
		Example: examples("ci github", "ci gitlab", "ci github --check"),
	}
	cmd.AddCommand(
		s.serviceCommand("github", ".github/workflows/wheels.yml", github.Workflows, s.adviseGitHub),
		s.serviceCommand("gitlab", ".gitlab/wheels.yml, for .gitlab-ci.yml to include", gitlab.Pipeline,
			s.adviseGitLab),
		plan, collect, archive)
	return cmd
}

// serviceCommand writes or checks one service's files. advise says what the user must still set up.
func (s *session) serviceCommand(
	name, writes string, generate func(ci.Pipeline) (ci.Files, error), advise func(ci.Pipeline, ci.Files),
) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: "write " + writes}
	check := cmd.Flags().Bool("check", false, "write nothing, and fail with a diff if a file is not current")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, _ []string) error {
		pipeline, root, err := project.Pipeline(ctx)
		if err != nil {
			return err
		}
		files, err := generate(pipeline)
		if err != nil {
			return err
		}
		act := files.Write
		if *check {
			act = files.Check
		}
		if err := act(root); err != nil {
			return err
		}
		var paths []string
		for _, name := range files.Names() {
			paths = append(paths, shown(filepath.Join(root, name)))
		}
		if err := s.result(map[string]any{"files": paths}, paths...); err != nil || *check {
			return err
		}
		advise(pipeline, files)
		return nil
	})
	return cmd
}

func (s *session) adviseGitHub(pipeline ci.Pipeline, _ ci.Files) {
	s.notef("\nCommit what was written. In the repository's settings, create and protect each\n" +
		"environment below. On the index, add it as its projects' trusted publisher.")
	s.listUploads(pipeline)
	if pipeline.Update != "" {
		s.notef("For updates, also allow GitHub Actions to create pull requests.")
	}
}

func (s *session) adviseGitLab(pipeline ci.Pipeline, files ci.Files) {
	untried := slices.DeleteFunc(slices.Clone(pipeline.Targets), func(p target.Platform) bool {
		return gitlab.HasRunner(pipeline, p)
	})
	if len(untried) > 0 {
		s.warn("no job tries the wheels for " + strings.Join(target.Names(untried), ", ") +
			"; name their runners under [ci.gitlab-runners]")
	}
	if pipeline.Update != "" || pipeline.GitHubRelease {
		s.warn("ci.update and ci.github-release are for GitHub, and add nothing to this pipeline")
	}
	s.notef("\nAdd this to .gitlab-ci.yml, commit both files, and protect the release tags:\n  include: %s",
		files.Names()[0])
	if pipeline.Audience != "" {
		s.notef("On the index, add .gitlab-ci.yml with each environment below as a trusted\npublisher.")
		s.listUploads(pipeline)
	}
}

func (s *session) listUploads(pipeline ci.Pipeline) {
	for _, upload := range pipeline.Uploads {
		s.notef("  %s: %s", upload.Environment, strings.Join(upload.Projects, ", "))
	}
}

func (s *session) writeArchives(ctx context.Context, project *release.Project, args []string) error {
	paths, version, err := project.Archives(ctx, s.path(args[0]))
	if err != nil {
		return err
	}
	for i, path := range paths {
		paths[i] = shown(path)
	}
	if err := s.result(map[string]any{"files": paths}, paths...); err != nil {
		return err
	}
	return s.ci.WriteOutputs(map[string]string{"prerelease": strconv.FormatBool(tagging.IsPrerelease(version))})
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
