package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/exe/target"
	"nodewheel/release"
)

func (s *session) buildCommand() *cobra.Command {
	return s.withBuildFlags(release.Request{Executables: true, RuntimeWheels: true, SDKWheels: true}, &cobra.Command{
		Use:   "build",
		Short: "build executables and wheels, and check them",
		Long: `For each target, such as linux-x64, builds an executable and the "runtime" wheel
that holds it. Also builds a wheel of each SDK, which is a Python package of
yours that requires the runtime. It checks them as a set, and only then puts
them in place, with release.json and SHA256SUMS. It removes the wheels that it
built for this project's other versions from the output folder, but a
development build only moves a release's wheels aside.

With runtime.layout = "thin", the runtime wheels hold the app as plain files,
and no executable is built. An app with no native file then gets one wheel.

A release is built from a fresh checkout of its commit. Any other build reads
the working tree, unless you pass --fresh.`,
		Example: examples("build", "build --targets=all --tag python-v1.2.3", "-C apps/agent build --dry-run"),
	})
}

func (s *session) exeCommand() *cobra.Command {
	return s.withBuildFlags(release.Request{Executables: true}, &cobra.Command{
		Use:   "exe",
		Short: "build executables only",
		Long: `Builds dist-exe/NAME-OS-CPU for each target. If the project has an SDK or its
own runtime package, this also updates the package that "pip install -e" uses.`,
		Example: examples("exe", "exe --targets=linux-arm64,macos-arm64 --skip-build"),
	})
}

func (s *session) withBuildFlags(req release.Request, cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	targets := flags.StringArray("targets", nil, "a `LIST` such as linux-x64,macos-arm64, or all (default: this machine)")
	_ = cmd.RegisterFlagCompletionFunc("targets", offer(append(target.Names(target.Supported()), "all")...))
	if req.RuntimeWheels {
		addWheelFlags(cmd, &req)
	}
	addSkipBuild(cmd, &req)
	flags.BoolVar(&req.Fresh, "fresh", false, "build HEAD from a fresh checkout and install, as a release is built")
	dryRun := flags.Bool("dry-run", false, "print the plan and write nothing")
	cmd.RunE = s.onProject(func(ctx context.Context, project *release.Project, _ []string) (err error) {
		if req.Platforms, err = project.Platforms(strings.Join(*targets, ",")); err != nil {
			return usageError{err}
		}
		return s.build(ctx, project, req, *dryRun)
	})
	return cmd
}

func addSkipBuild(cmd *cobra.Command, req *release.Request) {
	cmd.Flags().BoolVar(&req.SkipBuild, "skip-build", false,
		"do not run app.build; a fresh checkout then gets your git-ignored files as they are")
}

func addWheelFlags(cmd *cobra.Command, req *release.Request) {
	cmd.Flags().StringVar(&req.Tag, "tag", "",
		"the release's `TAG`, such as python-v1.2.3 (default: CI's or HEAD's, else a development version)")
	cmd.Flags().StringVar(&req.OutputDir, "output-dir", "", "put the wheels in `DIR` (default: dist-python)")
}

func offer(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func (s *session) build(ctx context.Context, project *release.Project, req release.Request, dryRun bool) error {
	req.OutputDir = s.path(req.OutputDir)
	plan, err := project.Plan(ctx, req)
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings {
		s.warn(warning)
	}
	if dryRun {
		return s.printPlan(plan)
	}
	result, err := plan.Run(ctx)
	if err != nil {
		return err
	}
	return s.printResult(plan, result)
}

func (s *session) wheelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wheel",
		Short: "build one kind of wheel, from an executable that exists",
		Long: `Builds and checks the SDKs' wheels, or one platform's runtime wheel. The runtime
wheel holds the executable in dist-exe, or any native executable that
--runtime-exe names. This builds no executable. A thin runtime wheel is made
from the app itself.

For a release it works in a fresh checkout and runs app.build there, so that
the wheel is the one that "nodewheel build" makes. Nothing else needs Node.`,
		Example: examples(
			"wheel --package sdk --tag python-v1.2.3",
			"wheel --package runtime --platform macos-arm64",
			"wheel --package runtime --runtime-exe target/release/acme",
		),
	}
	var req release.Request
	kind := cmd.Flags().String("package", "", "the `KIND` of wheel: sdk or runtime")
	platform := cmd.Flags().String("platform", "",
		"the runtime's `PLATFORM`, such as macos-arm64 (default: that of --runtime-exe, else this machine)")
	cmd.Flags().StringVar(&req.Wrap, "runtime-exe", "", "the executable `FILE` to wrap (default: the one in dist-exe)")
	addWheelFlags(cmd, &req)
	addSkipBuild(cmd, &req)
	_ = cmd.RegisterFlagCompletionFunc("package", offer("sdk", "runtime"))
	_ = cmd.RegisterFlagCompletionFunc("platform", offer(target.Names(target.Supported())...))
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		req.SDKWheels, req.RuntimeWheels, req.Wrap = *kind == "sdk", *kind == "runtime", s.path(req.Wrap)
		switch {
		case *kind == "sdist":
			return usagef("there is never an sdist: pip would try to build it where no wheel fits, " +
				"and install no runtime; use --package sdk or runtime")
		case !req.SDKWheels && !req.RuntimeWheels:
			return usagef("--package must be sdk or runtime")
		case req.SDKWheels && *platform+req.Wrap != "":
			return usagef("an SDK wheel is pure Python, so --platform and --runtime-exe go with --package runtime only")
		case req.RuntimeWheels:
			if req.Platforms, err = platformToWrap(*platform, req.Wrap); err != nil {
				return err
			}
		}
		if s.loaded, err = release.LoadToWrap(s.dir, req.Wrap); err != nil {
			return err
		}
		return s.build(cmd.Context(), s.loaded, req, false)
	}
	return cmd
}

func platformToWrap(name, executable string) ([]target.Platform, error) {
	if name == "" {
		p, err := release.PlatformOf(executable)
		return []target.Platform{p}, err
	}
	p, err := target.ParsePlatform(name)
	if err != nil {
		return nil, usagef("--platform: %w", err)
	}
	return []target.Platform{p}, nil
}
