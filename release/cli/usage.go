package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"nodewheel/internal/suggest"
)

// A usageError is a mistake in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// examples lays out command lines, each given without its leading "nodewheel".
func examples(lines ...string) string { return "  nodewheel " + strings.Join(lines, "\n  nodewheel ") }

// setUpUsage gives all commands help that fits 80 columns, and errors that suggest what was meant.
func setUpUsage(root *cobra.Command, args []string) {
	root.SetArgs(append([]string{}, args...)) // For nil, cobra would read the process's own.
	cobra.AddTemplateFunc("flagHelp", flagHelp)
	narrower := strings.NewReplacer(".FlagUsages ", " | flagHelp ", "more information about a command", "a command's help")
	root.SetUsageTemplate(narrower.Replace(root.UsageTemplate()))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return explainFlag(cmd, args, err) })
	root.InitDefaultCompletionCmd()
	root.SetHelpCommand(&cobra.Command{
		Use: "help [COMMAND]", Short: "show a command's help",
		RunE: func(_ *cobra.Command, words []string) error {
			topic, rest, _ := root.Find(words)
			if err := knownCommand(topic, rest); err != nil {
				return err
			}
			return topic.Help()
		},
	})
	setUpArguments(root)
}

// flagHelp blanks out the value that a switch may take, which nobody needs to write.
func flagHelp(flags *pflag.FlagSet) string {
	const value = "[=true|false]"
	return strings.ReplaceAll(flags.FlagUsagesWrapped(80), value, strings.Repeat(" ", len(value)))
}

// setUpArguments makes cobra strict: by itself it takes stray words, and passes a group with no command.
func setUpArguments(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	if cmd.Args == nil {
		cmd.Args = knownCommand
	}
	if !cmd.Runnable() {
		cmd.Args, cmd.RunE = knownCommand, needCommand
	}
	for _, sub := range cmd.Commands() {
		setUpArguments(sub)
	}
}

// knownCommand refuses any word that is left once cobra has found the command.
func knownCommand(cmd *cobra.Command, words []string) error {
	if len(words) == 0 {
		return nil
	}
	if !cmd.HasSubCommands() {
		return usagef("%s takes flags only, but was given %q", cmd.Name(), words[0])
	}
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return usagef("unknown command %q%s", words[0], suggest.Hint(words[0], names))
}

func needCommand(cmd *cobra.Command, _ []string) error {
	cmd.PrintErr(cmd.UsageString())
	return usagef("name a command")
}

// takes accepts one argument, or also none if least is 0. what completes "COMMAND takes ...".
func takes(least int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > 1 {
			return usagef("%s takes %s", cmd.Name(), what)
		}
		return nil
	}
}

// folderOfWheels accepts one optional folder.
func folderOfWheels(cmd *cobra.Command, args []string) error {
	if len(args) > 1 || strings.HasSuffix(first(args), ".whl") {
		return usagef("%s takes one folder of wheels, since they go together as a set", cmd.Name())
	}
	return nil
}

// first is a command's optional argument, or "".
func first(args []string) string { return append(args, "")[0] }

func explainFlag(cmd *cobra.Command, args []string, err error) error {
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	// Mage's spelling, -name=value, is read as a run of short flags.
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); slices.Contains(names, "-"+name) {
			return usagef("unknown flag %s (did you mean %q?)", name, "-"+name)
		}
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		name := "--" + unknown.GetSpecifiedName()
		return usagef("unknown flag %s%s", name, suggest.Hint(name, names))
	}
	return usageError{err}
}
