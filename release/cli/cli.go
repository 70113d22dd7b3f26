// Package cli is the command line: the only place that reads flags or prints. Results go to
// stdout and progress to stderr.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"nodewheel/ci"
	"nodewheel/exe/target"
	"nodewheel/internal/problems"
	"nodewheel/internal/progress"
	"nodewheel/release"
	"nodewheel/release/config"
)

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
	// Git sets these for its hooks. They would turn commands that are meant for a fresh checkout on the user's repository.
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"} {
		_ = os.Unsetenv(name)
	}
	ctx, stop := untilInterrupted()
	defer stop()
	s := &session{program: program, stdout: os.Stdout, stderr: os.Stderr, ci: ci.Detect(os.Getenv)}
	root := s.rootCommand(args)
	cmd, err := root.ExecuteContextC(ctx)
	s.display.settle()
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(s.stderr, "nodewheel: interrupted")
		return exitInterrupted
	case s.isUnread(err):
		return exitUnread
	case errors.Is(err, errAnswerIsNo):
		return exitFailure
	}
	_, isUsage := errors.AsType[usageError](err)
	if s.loaded != nil {
		err = s.loaded.Config.Locate(err)
	}
	s.printProblems(problems.Split(err))
	// Until a command has begun, only its words can have been refused.
	if isUsage || s.display == nil {
		fmt.Fprintf(s.stderr, "See `%s --help`.\n", cmd.CommandPath())
		return exitUsage
	}
	fmt.Fprint(s.stderr, s.ci.Annotation(ci.Error, err.Error()))
	return exitFailure
}

// errAnswerIsNo makes a command that has printed its answer exit with 1, though nothing went wrong.
var errAnswerIsNo = errors.New("the answer is no")

func (s *session) printProblems(all []error) {
	// One stale install can make hundreds.
	const label, most = "error:", 20
	for _, problem := range all[:min(len(all), most)] {
		fmt.Fprintln(s.stderr, s.paint(red, label)+forOutput(s.stderr, label+" "+withRemedy(problem))[len(label):])
	}
	if len(all) > most {
		fmt.Fprintf(s.stderr, "and %s\n", progress.Count(len(all)-most, "more error"))
	}
}

// withRemedy completes an error of the system's, unless its message has gone on past the bare reason.
func withRemedy(err error) string {
	message := err.Error()
	for reason, remedy := range map[syscall.Errno]string{
		syscall.ENOENT:  "check the path",
		syscall.EISDIR:  "a file belongs there; name one, or move the folder away",
		syscall.ENOTDIR: "a file is in the place of a folder; check the path, or move the file away",
		syscall.EACCES:  "check its owner and mode, which a run under sudo may have changed",
		syscall.EROFS:   "work in a folder that can be written",
		syscall.ENOSPC:  "make room on that disk, and run this again",
		syscall.EMFILE:  "raise the limit with `ulimit -n`, and run this again",
	} {
		if errors.Is(err, reason) && strings.HasSuffix(message, reason.Error()) {
			return message + "; " + remedy
		}
	}
	return message
}

// isUnread reports that the whole failure is a result which nobody reads, as after `| head`.
func (s *session) isUnread(err error) bool {
	failed, ok := err.(*fs.PathError) //nolint:errorlint // A wrapped one is part of a larger failure.
	return ok && failed.Path == s.stdout.Name() && errors.Is(failed, syscall.EPIPE)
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

func (s *session) rootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use: "nodewheel",
		Long: `nodewheel turns a Node.js app into executables and Python wheels, and releases
them. Start with "nodewheel build" in the folder of the app's package.json.`,
		SilenceErrors: true, SilenceUsage: true,
	}
	cobra.EnableCommandSorting = false // The help lists them in the order of a release.
	root.AddCommand(
		s.initCommand(), s.updateCommand(),
		s.buildCommand(), s.exeCommand(), s.wheelCommand(), s.checkCommand(), s.signCommand(), s.smokeCommand(),
		s.tagCommand(), s.publishCommand(), s.ciCommand(), s.inspectCommand(), s.cacheCommand(), s.schemaCommand(),
	)
	flags := root.PersistentFlags()
	flags.StringVarP(&s.dir, "directory", "C", ".", "work on the project in `DIR`; other paths are relative to it")
	flags.BoolVar(&s.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&s.quiet, "quiet", "q", false, "print results and errors only")
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "also show each program that is run, its output, and each step's time")
	flags.BoolP("help", "h", false, "show help")
	version := flags.Bool("version", false, "print nodewheel's version")

	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if *version && cmd != root {
			return usagef("--version prints nodewheel's own version, and stands alone; a release's version comes from its tag")
		}
		if s.quiet && s.verbose {
			return usagef("--quiet and --verbose cannot be combined")
		}
		s.display = newDisplay(s.stderr, s.quiet, s.verbose)
		cmd.SetContext(progress.With(cmd.Context(), s.display))
		return nil
	}
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *version {
			about := map[string]string{"version": release.ToolVersion, "node": target.DefaultNode, "go": runtime.Version()}
			return s.result(about, "nodewheel "+release.ToolVersion)
		}
		return needCommand(cmd, args)
	}
	setUpUsage(root, args)
	return root
}

func (s *session) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "print the JSON Schema of nodewheel.toml, for editors",
		Long: `Prints the JSON Schema of nodewheel.toml. Save it, and start the config with the
line "#:schema ./nodewheel.schema.json" for completion and checks in an editor.`,
		Example: examples("schema > nodewheel.schema.json"),
		RunE: func(*cobra.Command, []string) error {
			s.json = true
			return s.result(config.Schema())
		},
	}
}
