package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/ci"
	"nodewheel/ci/github"
	"nodewheel/ci/gitlab"
	"nodewheel/exe/target"
	"nodewheel/release"
)

func (s *session) ciCommand() *cobra.Command {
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
			s.adviseGitLab))
	cmd.AddCommand(s.jobCommands()...)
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
		if err := s.result(map[string]any{"files": paths}, paths...); err != nil {
			return err
		}
		if *check {
			return nil
		}
		for _, warning := range pipeline.Warnings {
			s.warn(warning)
		}
		advise(pipeline, files)
		if pipeline.Wraps {
			s.notef("The build expects the executables here, for the targets in $BUILD_TARGETS:")
			for _, platform := range pipeline.Targets {
				s.notef("  %s/%s", release.ExeDir, platform.FileName(pipeline.Name))
			}
		}
		return nil
	})
	return cmd
}

func (s *session) adviseGitHub(pipeline ci.Pipeline, _ ci.Files) {
	if !pipeline.HasIndex {
		s.warn("the config names no upload address, so a release would stop at its last job. Set repository-url " +
			"under [publish], or the variable TWINE_REPOSITORY_URL in the repository's settings")
	}
	s.notef("\nCommit what was written. In the repository's settings, create and protect each\n" +
		"environment below. On the index, add it as its projects' trusted publisher.")
	s.listUploads(pipeline)
	if pipeline.Signing.IsWanted() {
		s.notef("Also create and protect the environment %s.", ci.SigningEnvironment)
	}
	s.listVariables("Give that environment these secrets", pipeline.Signing.Secrets)
	s.listVariables("For the build, create these secrets of the repository", pipeline.Secrets)
	s.listVariables("For smoke.env, create these secrets or variables of the repository", pipeline.SmokeEnv)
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
		s.notef("PyPI trusts only gitlab.com. On any other GitLab, give each of these\n" +
			"environments an API token instead, as the variable TWINE_PASSWORD.")
	} else if pipeline.HasIndex {
		s.notef("Unless the index is this GitLab's own, give each environment below the\n" +
			"variables TWINE_USERNAME and TWINE_PASSWORD.")
		s.listUploads(pipeline)
	}
	const limited = "Create these variables, limited to the environment "
	s.listVariables(limited+gitlab.BuildEnvironment(pipeline), pipeline.Secrets)
	s.listVariables(limited+ci.SigningEnvironment, pipeline.Signing.Secrets)
	s.listVariables(limited+gitlab.SmokeEnvironment(pipeline), pipeline.SmokeEnv)
}

func (s *session) listVariables(heading string, names []string) {
	if len(names) > 0 {
		s.notef("%s:\n  %s", heading, strings.Join(names, ", "))
	}
}

func (s *session) listUploads(pipeline ci.Pipeline) {
	for _, upload := range pipeline.Uploads {
		s.notef("  %s: %s", upload.Environment, strings.Join(upload.Projects, ", "))
	}
	isShared := func(upload ci.Upload) bool { return len(upload.Projects) > 1 }
	if pipeline.Audience != "" && slices.ContainsFunc(pipeline.Uploads, isShared) {
		s.warn("PyPI creates only one new project for each environment. If more than one of these is not on PyPI yet, " +
			"give each its own under [ci.environment]")
	}
}
