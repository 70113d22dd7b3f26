package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/exe/npm"
	"nodewheel/internal/cache"
	"nodewheel/release/scaffold"
	"nodewheel/release/wrapper"
	"nodewheel/wheel/metadata"
)

func (s *session) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [npm:PACKAGE[@VERSION]]",
		Short: "write a config, or a whole project around a published npm tool",
		Long: `Finds the app, its build script and the Python packages, and writes
nodewheel.toml. Where it cannot know the app or its entry, the config shows the
choices. With npm:PACKAGE, it writes a locked project whose wheels have every
command of that package. It sets exe.node if the package needs another Node.
It never overwrites a file.`,
		Example: examples("init", "-C prettier-wheel init npm:prettier --thin", "init npm:typescript@5 --name tsc-bin",
			"init npm:eslint --with @eslint/js --with globals --pre-commit"),
		Args: takes(0, "one package"),
	}
	var choices scaffold.Choices
	cmd.Flags().BoolVar(&choices.Thin, "thin", false, "make small wheels, which take Node from another wheel")
	cmd.Flags().StringVar(&choices.Name, "name", "", "the project's `NAME` on the index (default: from package.json)")
	cmd.Flags().StringArrayVar(&choices.With, "with", nil, "bundle a plugin or shared config, as `PACKAGE[@VERSION]`")
	cmd.Flags().BoolVar(&choices.PreCommit, "pre-commit", false, "let the repository serve as a pre-commit hook")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := metadata.CheckName(choices.Name)
		if err != nil && cmd.Flags().Changed("name") {
			return usagef("--name: %w", err)
		}
		return s.init(cmd.Context(), choices, args)
	}
	return cmd
}

func (s *session) init(ctx context.Context, choices scaffold.Choices, args []string) error {
	result, err := scaffoldFor(ctx, s.path("."), choices, args)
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
	if len(args) > 0 {
		s.notef(`Set "author" and "repository" in package.json, so that the page on the index leads to you.`)
	}
	if len(args) > 0 && !choices.Thin {
		s.notef(`Each wheel will hold Node, which is 35 MB or more. For wheels without it, set layout = "thin" under [runtime].`)
	}
	if result.Incomplete {
		s.notef("Next: edit %s, then run %s", lines[0], s.suggestedCommand("build"))
	} else {
		s.notef("Next: %s", s.suggestedCommand("build"))
	}
	return nil
}

func scaffoldFor(ctx context.Context, dir string, choices scaffold.Choices, args []string) (*scaffold.Result, error) {
	if len(args) == 0 && (choices.PreCommit || len(choices.With) > 0) {
		return nil, usagef("--with and --pre-commit are for a wrapper; name its tool, as in `init npm:prettier`")
	}
	if len(args) == 0 {
		return scaffold.Config(dir, choices)
	}
	spec, isPackage := strings.CutPrefix(args[0], wrapper.Scheme)
	if !isPackage {
		return nil, usagef("init takes a package as npm:%s, or a folder with -C", spec)
	}
	for i, plugin := range choices.With {
		choices.With[i] = strings.TrimPrefix(plugin, wrapper.Scheme)
	}
	if err := checkSpecs(append([]string{spec}, choices.With...)); err != nil {
		return nil, usageError{err}
	}
	c, err := cache.OpenDefault(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return scaffold.Tool(ctx, c, dir, spec, choices)
}

func checkSpecs(specs []string) error {
	named := map[string]bool{}
	for _, spec := range specs {
		if err := wrapper.CheckSpec(spec); err != nil {
			return err
		}
		name, _ := npm.SplitSpec(spec)
		if named[name] {
			return fmt.Errorf("%s is named twice; a wrapper holds one version of each package", name)
		}
		named[name] = true
	}
	return nil
}
