package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"nodewheel/exe/target"
	"nodewheel/release"
)

var buildCommand = command{
	name:    "build",
	summary: "build executables and wheels, and check them",
	about: `Builds an executable and a runtime wheel for each target, and each SDK's wheel. They are checked
as a set, and only then put in place, with release.json and SHA256SUMS. This project's wheels of
other versions are removed from the output folder.`,
	examples: []string{"build", "build --targets=all --tag python-v1.2.3", "-C apps/agent build --dry-run"},
	setup:    func(flags *pflag.FlagSet) action { return setupBuild(flags, true) },
}

var exeCommand = command{
	name:    "exe",
	summary: "build executables only",
	about: `Builds dist-exe/NAME-OS-CPU for each target. Where the project has an SDK or its own runtime
package, the executables and the node carrier are also put where an editable install finds them.`,
	examples: []string{"exe", "exe --targets=node24-linux-arm64,node24-macos-arm64 --skip-build"},
	setup:    func(flags *pflag.FlagSet) action { return setupBuild(flags, false) },
}

func setupBuild(flags *pflag.FlagSet, wheels bool) action {
	req := release.Request{Wheels: wheels}
	targets := flags.StringArray("targets", nil, "a `LIST` such as node24-linux-x64,node24-macos-arm64, or all (default: this machine)")
	if wheels {
		wheelFlags(flags, &req.Tag, &req.OutputDir)
	}
	flags.BoolVar(&req.SkipBuild, "skip-build", false, "do not run the app's build command")
	dryRun := flags.Bool("dry-run", false, "print the plan and write nothing")
	return func(ctx context.Context, s *session, _ []string) error {
		project, err := s.project()
		if err != nil {
			return err
		}
		if req.Platforms, err = project.Platforms(strings.Join(*targets, ",")); err != nil {
			return usageError{err}
		}
		req.OutputDir = s.path(req.OutputDir)
		plan, err := project.Plan(ctx, req)
		if err != nil {
			return err
		}
		if *dryRun {
			return s.printPlan(project, plan)
		}
		result, err := plan.Run(ctx)
		if err != nil {
			return err
		}
		return s.printResult(result, s.nextSteps(project, plan, result))
	}
}

func wheelFlags(flags *pflag.FlagSet, tag, outputDir *string) {
	flags.StringVar(tag, "tag", "", "the release's `TAG`, such as python-v1.2.3 (default: CI's or HEAD's, else a development version)")
	flags.StringVar(outputDir, "output-dir", "", "put the wheels in `DIR` (default: dist-python)")
}

var wheelCommand = command{
	name:    "wheel",
	summary: "build one kind of wheel, from an executable that exists",
	about: `Builds and checks the SDKs' wheels, or one platform's runtime wheel. The runtime's executable is
the one in dist-exe, or any native executable that --runtime-exe names; its tag is read from its
bytes. This needs neither Go nor Node.`,
	examples: []string{
		"wheel --package sdk --tag python-v1.2.3",
		"wheel --package runtime --platform macos-arm64",
		"wheel --package runtime --runtime-exe target/release/acme",
	},
	setup: setupWheel,
}

func setupWheel(flags *pflag.FlagSet) action {
	var req release.WheelRequest
	kind := flags.String("package", "", "the `KIND` of wheel: sdk or runtime")
	platform := flags.String("platform", "", "the runtime's `PLATFORM`, such as macos-arm64 (default: that of --runtime-exe, else this machine)")
	flags.StringVar(&req.Executable, "runtime-exe", "", "the executable `FILE` to wrap (default: the one in dist-exe)")
	wheelFlags(flags, &req.Tag, &req.OutputDir)
	return func(ctx context.Context, s *session, _ []string) error {
		switch req.SDK = *kind == "sdk"; {
		case *kind == "sdist":
			return usagef("there is never an sdist: pip would try to build it where no wheel fits, and install no runtime; use --package sdk or runtime")
		case !req.SDK && *kind != "runtime":
			return usagef("--package must be sdk or runtime")
		case req.SDK && (*platform != "" || req.Executable != ""):
			return usagef("an SDK wheel is pure Python, so --platform and --runtime-exe go with --package runtime only")
		case *platform != "":
			parsed, err := target.ParsePlatform(*platform)
			if err != nil {
				return usageError{fmt.Errorf("--platform: %w", err)}
			}
			req.Platform = &parsed
		}
		project, err := s.project()
		if err != nil {
			return err
		}
		req.Executable, req.OutputDir = s.path(req.Executable), s.path(req.OutputDir)
		result, err := project.BuildWheel(ctx, req)
		if err != nil {
			return err
		}
		return s.printResult(result, nil)
	}
}
