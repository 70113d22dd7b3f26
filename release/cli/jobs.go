package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/ci"
	"nodewheel/exe/target"
	"nodewheel/release"
	"nodewheel/tagging"
)

// jobCommands are those that a pipeline's own jobs run.
func (s *session) jobCommands() []*cobra.Command {
	plan := &cobra.Command{Use: "plan", Short: "for a job: print a matrix with each target's runner"}
	s.onTargets(plan, func(_ context.Context, project *release.Project, platforms []target.Platform) error {
		return s.printMatrix(ci.BuildMatrix(platforms, project.Config.Exe.NodeMajor()), nil)
	})
	wrap := &cobra.Command{Use: "wrap", Short: "for a job: make all wheels from the executables in dist-exe"}
	s.onTargets(wrap, func(ctx context.Context, project *release.Project, platforms []target.Platform) error {
		return s.build(ctx, project, release.Request{RuntimeWheels: true, SDKWheels: len(project.Config.SDK) > 0,
			Platforms: platforms, Fresh: true}, false)
	})
	npm := &cobra.Command{
		Use: "npm", Short: "for a job: install, globally, the npm that package.json pins",
		RunE: s.onProject(func(ctx context.Context, project *release.Project, _ []string) error {
			version, err := project.InstallNpm(ctx)
			if err != nil {
				return err
			}
			return s.result(map[string]string{"npm": version}, "npm "+version)
		}),
	}
	gather := &cobra.Command{
		Use: "gather PARTS SIGNED", Short: "for a job: put the wheels below two folders into dist-python",
		Args: cobra.ExactArgs(2),
		RunE: s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
			return project.Gather(ctx, s.path(args[0]), s.path(args[1]))
		}),
	}
	collect := &cobra.Command{
		Use: "collect [DIR]", Short: "for a job: gather and check wheels, and plan their tests",
		Args: folderOfWheels,
		RunE: s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
			return s.printMatrix(project.Collect(ctx, s.path(first(args))))
		}),
	}
	archive := &cobra.Command{
		Use: "archive DIR", Short: "for a job: put an archive of each executable into DIR",
		Args: takes(1, "the folder to write to"), RunE: s.onProject(s.writeArchives),
	}
	return []*cobra.Command{plan, s.framesCommand(), npm, wrap, gather, collect, archive}
}

// onTargets gives a command the flag --targets, and its action.
func (s *session) onTargets(cmd *cobra.Command, act func(context.Context, *release.Project, []target.Platform) error) {
	targets := cmd.Flags().String("targets", "all", "the `LIST` of targets")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, _ []string) error {
		platforms, err := project.Platforms(*targets)
		if err != nil {
			return usageError{err}
		}
		return act(ctx, project, platforms)
	})
}

func (s *session) framesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "frames DIR", Short: "for a job: use the compressed Node in DIR, if it is genuine",
		Args: takes(1, "the folder that a cache keeps"),
	}
	fill := cmd.Flags().Bool("fill", false, "first compress Node into DIR for each target that it lacks")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
		ready, err := project.Frames(ctx, s.path(args[0]), *fill)
		if err != nil {
			return err
		}
		names := append([]string{}, target.Names(ready)...)
		return s.result(map[string]any{"ready": names}, "Node is compressed already for: "+
			cmp.Or(strings.Join(names, ", "), "no target"))
	})
	return cmd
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
