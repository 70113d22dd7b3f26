// Package cli is the command line: the only place that reads flags or prints. Results go to
// stdout and progress to stderr.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"nodewheel/ci"
	"nodewheel/internal/progress"
	"nodewheel/internal/suggest"
)

// commands is in the order of the help.
var commands = []command{
	initCommand,
	buildCommand,
	exeCommand,
	wheelCommand,
	checkCommand,
	smokeCommand,
	tagCommand,
	publishCommand,
	ciCommand,
	inspectCommand,
	cacheCommand,
}

// A command is one verb of the command line.
type command struct {
	name     string
	usage    string // its arguments; "" when it takes none
	summary  string // one line
	about    string
	examples []string // each without the leading "nodewheel"
	// setup declares the command's flags and returns what to run once they are parsed.
	setup func(flags *pflag.FlagSet) action
}

type action func(ctx context.Context, s *session, args []string) error

// A usageError is a mistake in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// The exit statuses beside 0.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitUnread      = 141 // as after SIGPIPE: the result's reader has gone
)

// Main runs a command line and returns its exit status.
func Main(args []string) int { return Run([]string{"nodewheel"}, args) }

// Run is Main for another door. program is what its users type to start nodewheel.
func Run(program, args []string) int {
	// The heap is a list of files and some large buffers. Collecting it is cheap, and letting it double is not.
	debug.SetGCPercent(33)
	ctx, stop := untilInterrupted()
	defer stop()
	s := &session{program: program, stdout: os.Stdout, stderr: os.Stderr, ci: ci.Detect(os.Getenv)}
	name, err := s.dispatch(ctx, args)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		fmt.Fprintln(s.stderr, "nodewheel: interrupted")
		return exitInterrupted
	}
	if failed, ok := err.(*fs.PathError); ok && failed.Path == s.stdout.Name() && failed.Err == syscall.EPIPE { //nolint:errorlint // Only when it is the whole failure.
		return exitUnread
	}
	fmt.Fprintf(s.stderr, "%s %s\n", s.paint(red, "error:"), printable(err.Error()))
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(s.stderr, "See `%s --help`.\n", strings.TrimSpace("nodewheel "+name))
		return exitUsage
	}
	fmt.Fprint(s.stderr, s.ci.Annotation(ci.Error, err.Error()))
	return exitFailure
}

// untilInterrupted turns the signals that would end nodewheel at once into ones that let it clean up.
func untilInterrupted() (context.Context, context.CancelFunc) {
	// Ctrl-C also ends the `tee` that reads the log. signal.Ignore would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), signals...)
}

// dispatch also returns the command's name, once that is known.
func (s *session) dispatch(ctx context.Context, args []string) (string, error) {
	global := s.globalFlags()
	before := newFlagSet()
	before.AddFlagSet(global)
	before.SetInterspersed(false)
	if err := parse(before, args); err != nil {
		return "", err
	}
	if args = before.Args(); len(args) > 0 && args[0] == "help" {
		args, s.help = args[1:], true
	}
	if len(args) == 0 && !s.version {
		if s.help {
			writeOverview(s.stdout, global)
			return "", nil
		}
		writeOverview(s.stderr, global)
		return "", usagef("name a command")
	}
	if s.version || args[0] == "version" {
		return "", s.printVersion()
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		return "", usagef("unknown command %q%s", args[0], suggest.Hint(args[0], commandNames()))
	}
	return args[0], s.run(ctx, commands[i], global, args[1:])
}

func (s *session) run(ctx context.Context, c command, global *pflag.FlagSet, args []string) error {
	own, all := newFlagSet(), newFlagSet()
	act := c.setup(own)
	all.AddFlagSet(own)
	all.AddFlagSet(global)
	switch err := parse(all, args); {
	case err != nil:
		return err
	case s.help:
		writeHelp(s.stdout, c, own, global)
		return nil
	case s.version:
		return usagef("--version prints nodewheel's own version, and stands alone; a release's version comes from its tag")
	case s.quiet && s.verbose:
		return usagef("--quiet and --verbose cannot be combined")
	case c.usage == "" && all.NArg() > 0:
		return usagef("%s takes flags only, but was given %q", c.name, all.Arg(0))
	}
	s.display = newDisplay(s.stderr, s.quiet, s.verbose)
	defer s.display.settle()
	return act(progress.With(ctx, s.display), s, all.Args())
}

func (s *session) globalFlags() *pflag.FlagSet {
	flags := newFlagSet()
	flags.StringVarP(&s.dir, "directory", "C", ".", "work on the project in `DIR`; other paths are relative to it")
	flags.BoolVar(&s.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&s.quiet, "quiet", "q", false, "print results and errors only")
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "also show each program that is run, and each step's time")
	flags.BoolVarP(&s.help, "help", "h", false, "show help")
	flags.BoolVar(&s.version, "version", false, "print nodewheel's version")
	return flags
}

func newFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("nodewheel", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	return flags
}

func parse(flags *pflag.FlagSet, args []string) error {
	var names []string
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	// Mage's spelling, -name=value, would otherwise be read as a run of short flags.
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); slices.Contains(names, "-"+name) {
			return usagef("unknown flag %s (did you mean %q?)", name, "-"+name)
		}
	}
	err := flags.Parse(args)
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		name := "--" + unknown.GetSpecifiedName()
		return usagef("unknown flag %s%s", name, suggest.Hint(name, names))
	} else if err != nil {
		return usageError{err}
	}
	return nil
}

func commandNames() (names []string) {
	for _, c := range commands {
		names = append(names, c.name)
	}
	return names
}
