package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"nodewheel/internal/progress"
	"nodewheel/release"
)

func (s *session) publishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish [DIR]",
		Short: "upload a release, or finish one that broke off",
		Long: `Uploads the wheels in DIR (default: dist-python), the runtime's first. They must
be the whole set, pass the check, and come from the tagged commit. It skips the
files that the index has, so after any failure the same command completes the
release.

There is no built-in address. Credentials come from TWINE_USERNAME and
TWINE_PASSWORD, .pypirc, GitLab's job token, or trusted publishing.`,
		Example: examples("publish --dry-run", "publish --repository testpypi",
			"publish --repository-url http://localhost:8080/ downloads"),
		Args: folderOfWheels,
	}
	flags := cmd.Flags()
	var req release.PublishRequest
	settings := &req.Settings
	flags.StringVar(&settings.Flags.RepositoryURL, "repository-url", "", "upload to this `URL` (default: TWINE_REPOSITORY_URL, else the config's)")
	flags.StringVarP(&settings.Repository, "repository", "r", "", "take the address and credentials from the .pypirc section `NAME`")
	flags.StringVar(&settings.Flags.IndexURL, "index-url", "", "the `URL` that pip installs from (default: derived from the upload address)")
	flags.StringVar(&settings.Pypirc, "config-file", "", "read this `FILE` in place of ~/.pypirc")
	flags.BoolVar(&req.DryRun, "dry-run", false, "make every check, and upload nothing")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
		// An unset shell variable must not send the wheels to whichever address comes next.
		for _, name := range []string{"repository-url", "repository"} {
			if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "" {
				return usagef("--%s is empty", name)
			}
		}
		req.Dir, settings.Pypirc, settings.Getenv = s.path(first(args)), s.path(settings.Pypirc), os.Getenv
		result, err := project.Publish(ctx, req)
		if err != nil {
			return err
		}
		var rows [][]string
		for _, file := range result.Files {
			rows = append(rows, []string{file.Name, progress.Size(file.Size), string(file.Status)})
		}
		if err := s.result(result, table(rows...)...); err != nil {
			return err
		}
		if req.DryRun {
			s.notef("\nEvery check passed for %s. Nothing was uploaded.", result.RepositoryURL)
			return nil
		}
		s.notef("\n%s is complete on %s", result.Tag, result.IndexURL)
		return s.ci.WriteSummary("Published "+result.Tag, []string{"file", "size", "status"}, rows)
	})
	return cmd
}
