package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"nodewheel/internal/progress"
	"nodewheel/release"
	"nodewheel/release/publish"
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
TWINE_PASSWORD, .pypirc, GitLab's job token, or trusted publishing.

--dry-run first looks up the project's name on the index. That works before
there is a tag or a wheel.`,
		Example: examples("publish --dry-run", "publish --repository testpypi",
			"publish --repository-url http://localhost:8080/ downloads"),
		Args: folderOfWheels,
	}
	flags := cmd.Flags()
	req := release.PublishRequest{Warn: s.warn}
	settings := &req.Settings
	flags.StringVar(&settings.Flags.RepositoryURL, "repository-url", "",
		"upload to this `URL` (default: TWINE_REPOSITORY_URL, else the config's)")
	flags.StringVarP(&settings.Repository, "repository", "r", "",
		"take the address and credentials from the .pypirc section `NAME`")
	flags.StringVar(&settings.Flags.IndexURL, "index-url", "",
		"the `URL` that pip installs from (default: derived from the upload address)")
	flags.StringVar(&settings.Pypirc, "config-file", "", "read this `FILE` in place of ~/.pypirc")
	flags.StringSliceVar(&req.Only, "only", nil,
		"upload just the projects in `LIST`; those that they pin must be there")
	flags.BoolVar(&req.DryRun, "dry-run", false, "make every check, and upload nothing")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
		// An unset shell variable must not send the wheels to whichever address comes next.
		for _, name := range []string{"repository-url", "repository"} {
			flag := flags.Lookup(name)
			if flag.Changed && flag.Value.String() == "" {
				return usagef("--%s is empty", name)
			}
		}
		req.Dir, settings.Pypirc, settings.Getenv = s.path(first(args)), s.path(settings.Pypirc), os.Getenv
		if flags.Changed("only") && len(req.Only) == 0 {
			return usagef("--only is empty")
		}
		return s.publish(ctx, project, req)
	})
	return cmd
}

func (s *session) publish(ctx context.Context, project *release.Project, req release.PublishRequest) error {
	var lookupErr error
	if req.DryRun { // This comes first, since it needs no tag, no wheels and no right to upload.
		var names publish.Names
		names, lookupErr = project.CheckNames(ctx, req.Settings)
		for _, name := range names.Unused {
			s.notef("The index lists no files under the name %s yet.", name)
		}
		for _, warning := range names.Warnings {
			s.warn(warning)
		}
	}
	result, err := project.Publish(ctx, req)
	if lookupErr != nil && lookupErr.Error() != fmt.Sprint(err) { // Both may fail for one reason.
		s.warn("the project's name could not be looked up: " + lookupErr.Error())
	}
	if err != nil {
		return err
	}
	return s.printPublished(result, req.DryRun)
}

func (s *session) printPublished(result publish.Result, dryRun bool) error {
	var rows [][]string
	for _, file := range result.Files {
		rows = append(rows, []string{string(file.Status), progress.Size(file.Size), file.Name})
	}
	if err := s.result(result, table(rows...)...); err != nil {
		return err
	}
	if len(result.Quotas) > 0 { // The project that fills up first decides.
		tightest := slices.MinFunc(result.Quotas, func(a, b publish.Quota) int {
			return cmp.Compare(a.ReleasesLeft, b.ReleasesLeft)
		})
		s.notef("\nquota: %s", tightest)
	}
	if dryRun {
		s.notef("\nEvery check passed for %s. Nothing was uploaded.", result.RepositoryURL)
		return nil
	}
	isMissing := func(file publish.File) bool { return file.Status == publish.Missing }
	if slices.ContainsFunc(result.Files, isMissing) {
		s.notef("\n%s is not complete until the other projects are published too.", result.Tag)
	} else {
		s.notef("\n%s is complete on %s", result.Tag, result.IndexURL)
	}
	return s.ci.WriteSummary("Published "+result.Tag, []string{"status", "size", "file"}, rows)
}
