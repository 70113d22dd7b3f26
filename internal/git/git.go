// Package git is the one place that runs git.
package git

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/proc"
)

// Run runs git in dir, in a language that we can read and without taking the index's lock.
// It returns the output without its final newline.
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	env := []string{"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0"}
	out, err := proc.Command{Args: append([]string{"git"}, args...), Dir: dir, Env: env}.Output(ctx)
	return strings.TrimRight(out, "\n"), err
}

// RunOnTerminal runs a command that may ask for a password or a passphrase.
func RunOnTerminal(ctx context.Context, dir string, args ...string) (string, error) {
	return proc.Command{Args: append([]string{"git"}, args...), Dir: dir, Interactive: true}.Output(ctx)
}

// List runs a command that was given -z, and returns its entries.
func List(ctx context.Context, dir string, args ...string) ([]string, error) {
	out, err := Run(ctx, dir, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// Status is the exit status behind an error of Run: 0 for none, and -1 if git did not run to its end.
func Status(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

// Root is the top folder of the checkout around dir, or "" if there is none. It needs no git.
func Root(dir string) string {
	for dir, _ = filepath.Abs(dir); !files.Exists(dir, ".git"); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}
