//go:build mage

//mage:multiline

// nodewheel's own tasks. Those that build act on the example in testdata/agent, or on -project=DIR.
// Flags are written -name=value.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/magefile/mage/mg"

	"nodewheel/internal/bench"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/release/cli"
	"nodewheel/release/selfdist"
)

// Every target takes a flag, even where it needs none: Mage runs a target that has no flags before
// it rejects a trailing --dry-run or --help.

// Build makes this machine's executable and wheels.
func Build(project, tag, targets *string, fresh, dryRun *bool) error {
	return nodewheel(project, "build", flag("tag", tag), flag("targets", targets),
		flag("fresh", fresh), flag("dry-run", dryRun))
}

// Release makes every target's executable and wheel. It uploads nothing.
func Release(project, tag *string, fresh, dryRun *bool) error {
	return Build(project, tag, new("all"), fresh, dryRun)
}

// Exe makes executables only.
func Exe(project, targets *string, skipBuild, dryRun *bool) error {
	return nodewheel(project, "exe", flag("targets", targets), flag("skip-build", skipBuild), flag("dry-run", dryRun))
}

// Wheel makes one kind of wheel: sdk or runtime.
func Wheel(kind string, project, tag, platform, runtimeExe, outputDir *string, skipBuild *bool) error {
	return nodewheel(project, "wheel", flag("package", &kind), flag("tag", tag), flag("platform", platform),
		flag("runtime-exe", runtimeExe), flag("output-dir", outputDir), flag("skip-build", skipBuild))
}

// Tag cuts the next release tag: major, minor, patch or X.Y.Z. -build first builds and smoke-tests that release.
func Tag(next string, project *string, build, push, dryRun *bool) error {
	if err := comesLast("tag", 1); err != nil {
		return err
	}
	return nodewheel(project, "tag", []string{next}, flag("build", build), flag("push", push), flag("dry-run", dryRun))
}

// Publish uploads the wheels in dist-python, or finishes an upload that broke off.
func Publish(project, repository, repositoryURL, indexURL *string, dryRun *bool) error {
	if err := comesLast("publish", 0); err != nil {
		return err
	}
	return nodewheel(project, "publish", flag("repository", repository), flag("repository-url", repositoryURL),
		flag("index-url", indexURL), flag("dry-run", dryRun))
}

// Test runs every test, or those that -run=PATTERN matches. It installs the tools that they need.
// -short runs only the quick ones, which need no root, Wine or download.
// On macOS and Windows it runs the tests of what differs there: starting programs, and the launcher.
func Test(ctx context.Context, short *bool, run *string) error {
	// The longest goes first, so that no core idles at the end.
	packages := []string{"./release", "./..."}
	if runtime.GOOS != "linux" { // The other tests need Linux's tools, such as qemu, Wine and namespaces.
		packages = []string{"./internal/proc", "./exe/launcher", "./exe/parity"}
	}
	goTest := []string{"go", "test", "-count=1", "-timeout=30m"}
	return execute(ctx, slices.Concat(goTest, packages, flag("short", short), flag("run", run))...)
}

// Lint runs the linters and type checkers. -fix applies the linters' fixes.
func Lint(ctx context.Context, fix *bool) error {
	commands, err := toolbox.Linters(fix != nil && *fix)
	for i := 0; err == nil && i < len(commands); i++ {
		err = execute(ctx, commands[i]...)
	}
	return err
}

// Bench measures nodewheel beside its peers. -caxa adds that slow one, and -baseline=FILE another nodewheel program.
// -only=PART,PART measures some of hello, harness, peers, commands, layouts, growth and first.
func Bench(ctx context.Context, caxa *bool, runs *int, only, baseline *string) error {
	options := bench.Options{Caxa: caxa != nil && *caxa, Runs: 3}
	if runs != nil {
		options.Runs = *runs
	}
	if only != nil {
		options.Only = *only
	}
	if baseline != nil {
		options.Baseline = *baseline
	}
	return bench.Run(ctx, options, os.Stdout, os.Stderr)
}

// Dist makes wheels of nodewheel itself, for every platform, in dist. Their version is that of a vX.Y.Z tag.
func Dist(ctx context.Context, tag *string) error {
	if tag == nil {
		tag = new("")
	}
	paths, err := selfdist.Build(ctx, ".", "dist", *tag)
	for _, path := range paths {
		fmt.Println(path)
	}
	return err
}

// comesLast guards a target that cannot be undone. Mage takes a stray word, such as dryRun without
// its dash, for the next target, and would reject it only after running this one.
func comesLast(target string, arguments int) error {
	words := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
	at := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, target) })
	if rest := words[at+1+arguments:]; len(rest) > 0 {
		return mg.Fatalf(2, "%q follows %s, which must be the last target; flags are written -name=value", rest[0], target)
	}
	return nil
}

// flag is the command line's spelling of a Mage flag, or nothing if that was not given.
func flag[T any](name string, value *T) []string {
	if value == nil {
		return nil
	}
	return []string{fmt.Sprintf("--%s=%v", name, *value)}
}

func nodewheel(project *string, command string, flags ...[]string) error {
	args := append(flag("directory", project), command)
	for _, words := range flags {
		args = append(args, words...)
	}
	if status := cli.Run([]string{"go", "run", "."}, args); status != 0 {
		return mg.Fatalf(status, "%s did not succeed", command)
	}
	return nil
}

func execute(ctx context.Context, args ...string) error {
	fmt.Fprintln(os.Stderr, filepath.Base(args[0]), args[1:])
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
