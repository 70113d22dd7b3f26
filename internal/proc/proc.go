// Package proc runs other programs, so that a cancelled run leaves no child
// behind and a failure quotes the program's own words.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"nodewheel/internal/progress"
	"nodewheel/internal/secrets"
	"nodewheel/internal/sys"
)

// A Command is a program to run, without a shell.
type Command struct {
	Args []string // the program, then its arguments
	Dir  string
	Env  []string // NAME=value pairs that override this process's environment
	// OnlyEnv makes Env the whole environment.
	OnlyEnv bool
	Stdin   []byte // what the program reads; nil for nothing
	// Interactive keeps the program on the terminal, where it can ask for a passphrase.
	Interactive bool
	// Logged is for a long step whose words the user may need. Its two streams become one, which keeps their order,
	// and each line goes to the progress reporter as it comes. On a failure all of it is saved in a file.
	Logged bool
}

// An Error is a program's failure.
type Error struct {
	Args           []string
	Stdout, Stderr string // a logged command has both in Stdout
	Log            string // the file that holds all of a logged command's output
	Err            error
}

// quotedLines bounds how much of a failed program's output an error repeats.
const quotedLines = 40

func (e *Error) Error() string {
	message := fmt.Sprintf("`%s` failed: %v", spell(e.Args), e.Err)
	output := strings.TrimSpace(strings.TrimSpace(e.Stdout) + "\n" + e.Stderr)
	if output == "" {
		return message
	}
	lines := strings.Split(plain(output), "\n")
	if e.Log != "" {
		message += "; all its output is in " + e.Log
	}
	return message + "\n  " + strings.Join(lines[max(0, len(lines)-quotedLines):], "\n  ")
}

func (e *Error) Unwrap() error { return e.Err }

// Output runs the command and returns what it wrote to stdout. A failure is an *Error.
func (c Command) Output(ctx context.Context) (string, error) {
	progress.Detailf(ctx, "run %s", spell(c.Args))
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, &stdout, &stderr
	if c.Stdin != nil {
		cmd.Stdin = bytes.NewReader(c.Stdin)
	}
	if c.Logged {
		lines := &lineReporter{ctx: ctx}
		defer lines.flush()
		cmd.Stdout = io.MultiWriter(&stdout, lines)
		cmd.Stderr = cmd.Stdout
	}
	cmd.Env = c.environment(cmd.Environ())
	// A daemon that the program started may hold its pipes open for ever.
	cmd.WaitDelay = 2 * time.Second
	if c.Interactive {
		cmd.Stdin = os.Stdin
		// Killed outright, git would leave its lock files in the user's repository.
		cmd.Cancel = func() error { return sys.AskToEnd(cmd.Process) }
	} else {
		cmd.SysProcAttr = sys.OwnSession()
		cmd.Cancel = func() error { return sys.KillGroup(cmd.Process) }
	}
	if err := spellLine(cmd); err != nil {
		return "", err
	}
	err := cmd.Run()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return stdout.String(), nil
	}
	failure := &Error{Args: c.Args, Stdout: stdout.String(), Stderr: stderr.String(), Err: err}
	if c.Logged {
		failure.Log = saveLog(failure.Stdout)
	}
	return failure.Stdout, failure
}

func (c Command) environment(inherited []string) []string {
	if c.OnlyEnv {
		return c.Env
	}
	// No program that a build starts has any business with the index, and a bundler may inline its environment.
	// The interactive ones are the user's own git commands.
	if !c.Interactive {
		inherited = slices.DeleteFunc(inherited, secrets.IsForPublishing)
	}
	return append(inherited, c.Env...)
}

// Require reports a tool that is not on PATH. purpose completes "it is needed to ...".
func Require(tool, purpose string) error {
	if _, err := exec.LookPath(tool); err != nil {
		return fmt.Errorf("%s is not on PATH, and it is needed to %s; install it and run this again", tool, purpose)
	}
	return nil
}

// PathWith is a PATH setting for Command.Env that searches dir first.
func PathWith(dir string) string {
	return "PATH=" + dir + string(filepath.ListSeparator) + os.Getenv("PATH")
}

func spell(args []string) string {
	return HidePasswords(strings.Join(append([]string{filepath.Base(args[0])}, args[1:]...), " "))
}
