package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/release"
)

const tagArgument = "one argument: major, minor, patch, or a version such as 1.2.3"

func (s *session) tagCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tag [major|minor|patch|X.Y.Z]",
		Short: "cut the next release tag",
		Long: `Gives HEAD an annotated tag, signed if git is set to sign. It refuses
uncommitted changes, a tag that exists here or on the remote, a version that is
not above the latest release, and a mismatch with tag.match.

With --build, it first builds every target as that version and runs the smoke
test, so that no version is spent on a broken release. The wheels are then
ready for "nodewheel publish".

A wrapper with tag.follow needs no argument. Its tag is the tool's locked
version or, if that is released, the next X.Y.Z.postN.`,
		Example:           examples("tag patch --dry-run", "tag 1.0.0 --build", "tag minor --build --push", "tag"),
		Args:              takes(0, tagArgument),
		ValidArgsFunction: offer("major", "minor", "patch"),
	}
	req := release.TagRequest{Warn: s.warn}
	cmd.Flags().BoolVar(&req.Build, "build", false, "build and smoke-test the release first, and tag only if that passes")
	cmd.Flags().BoolVar(&req.Push, "push", false, "also push the tag, which starts the release workflow")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "make every check and print the tag, but build and cut nothing")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
		req.Next = first(args)
		// Only a wrapper may leave the argument out. An empty one, as from an unset shell variable, must not cut a release.
		followsTool := len(args) == 0 && project.Config.Tag.Follow != ""
		if req.Next == "" && !followsTool {
			return usagef("tag takes %s", tagArgument)
		}
		if req.Next == "next" { // Mage cannot leave an argument out, so its users say this.
			req.Next = ""
		}
		tag, err := project.Tag(ctx, req)
		if err != nil {
			return err
		}
		return s.printTagged(project, req, tag)
	})
	return cmd
}

func (s *session) printTagged(project *release.Project, req release.TagRequest, tag *release.Tagged) error {
	report := map[string]any{
		"tag": tag.Tag, "version": tag.PEP440, "semver": tag.SemVer, "commit": tag.Commit,
		"created": !req.DryRun, "pushed": req.Push && !req.DryRun,
	}
	s.display.settle()
	isBuilt := len(tag.Artifacts) > 0
	if isBuilt {
		var files []fileReport
		for _, a := range tag.Artifacts {
			files = append(files, describe(a))
		}
		report["files"] = files
		s.notef("\n%s\n", strings.Join(byFolder(tag.Artifacts), "\n"))
	}
	if tag.Smoke != nil {
		report["smoke"] = tag.Smoke
		s.notef("The smoke test passed on Python %s.", tag.Smoke.Python)
	}
	switch {
	case req.DryRun:
		s.notef("Commit %.8s can be released as %s. Nothing was tagged.", tag.Commit, tag.PEP440)
	case req.Push:
		s.notef("Tagged commit %.8s, and pushed the tag to %s.", tag.Commit, tag.Remote)
	case tag.Remote != "":
		git := shellLine("git", "-C", s.dir)
		if s.dir == "." {
			git = "git"
		}
		s.notef("Tagged commit %.8s. Push the tag:\n  %s %s", tag.Commit, git, shellLine("push", tag.Remote, tag.Tag))
	case isBuilt:
		s.notef("Tagged commit %.8s.", tag.Commit)
	default:
		s.notef("Tagged commit %.8s. Build the release:\n  %s", tag.Commit, s.suggestedCommand("build", "--targets=all"))
	}
	if isBuilt {
		s.notef("The wheels are ready. %s", strings.Join(s.towardsPublishing(project, project.WheelDir("")), "\n"))
	}
	return s.result(report, tag.Tag)
}
