package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/internal/cache"
	"nodewheel/release/scaffold"
)

func (s *session) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [npm:PACKAGE[@VERSION]]",
		Short: "write a config, or a whole project around a published npm tool",
		Long: `Finds the app's entry, build script, workspace and Python packages, and writes
nodewheel.toml. With npm:PACKAGE, it writes a locked project whose wheels have
every command of that package. It never overwrites a file.`,
		Example: examples("init", "-C prettier-wheel init npm:prettier", "init npm:typescript@5"),
		Args:    takes(0, 1, "one package"),
		RunE:    func(cmd *cobra.Command, args []string) error { return s.init(cmd.Context(), args) },
	}
}

func (s *session) init(ctx context.Context, args []string) error {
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
	s.notef("Next: %s", s.suggestedCommand("build"))
	return nil
}

func scaffoldFor(ctx context.Context, dir string, args []string) (*scaffold.Result, error) {
	if len(args) == 0 {
		return scaffold.Config(dir)
	}
	spec, isPackage := strings.CutPrefix(args[0], "npm:")
	if !isPackage {
		return nil, usagef("init takes a package as npm:%s, or a folder with -C", spec)
	} else if err := scaffold.CheckSpec(spec); err != nil {
		return nil, usageError{err}
	}
	c, err := cache.OpenDefault(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return scaffold.Tool(ctx, c, dir, spec)
}
