package cli

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"nodewheel/internal/cache"
	"nodewheel/release/scaffold"
)

var initCommand = command{
	name:    "init",
	usage:   "[npm:PACKAGE[@VERSION]]",
	summary: "write a config, or a whole project around a published npm tool",
	about: `Finds the app's entry, build script, workspace and Python packages, and writes nodewheel.toml.
With npm:PACKAGE, writes a locked project whose wheels have every command of that package.
It never overwrites a file.`,
	examples: []string{"init", "-C prettier-wheel init npm:prettier", "init npm:typescript@5"},
	setup:    func(*pflag.FlagSet) action { return runInit },
}

func runInit(ctx context.Context, s *session, args []string) error {
	result, err := scaffoldFor(ctx, s.path("."), args)
	if err != nil {
		return err
	}
	var lines []string
	for _, file := range result.Files {
		lines = append(lines, shown(file))
	}
	if err := s.result(result, lines...); err != nil {
		return err
	}
	for _, note := range result.Notes {
		s.warn(note)
	}
	s.notef("Next: %s", s.again("build"))
	return nil
}

func scaffoldFor(ctx context.Context, dir string, args []string) (*scaffold.Result, error) {
	if len(args) == 0 {
		return scaffold.Config(dir)
	}
	spec, isPackage := strings.CutPrefix(args[0], "npm:")
	if len(args) > 1 {
		return nil, usagef("init takes one package, not `%s`", shellLine(args...))
	} else if !isPackage {
		return nil, usagef("init takes a package as npm:%s, or a folder with -C", spec)
	} else if err := scaffold.CheckSpec(spec); err != nil {
		return nil, usageError{err}
	}
	cacheDir, err := cache.Dir()
	if err != nil {
		return nil, err
	}
	c, err := cache.Open(ctx, cacheDir)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return scaffold.Tool(ctx, c, dir, spec)
}
