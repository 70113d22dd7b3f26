package smoke

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/wheel/locator"
)

// commandsToStart lists the commands that nothing else tries. A smoke command stands for the
// default one, which may need arguments, and for each other that it names.
func commandsToStart(smokeCommand string, ofRuntime, installed []string) []string {
	commands := slices.Clone(ofRuntime)
	if smokeCommand == "" {
		others := slices.DeleteFunc(slices.Clone(installed), func(name string) bool {
			return slices.Contains(commands, name)
		})
		return append(commands, slices.Compact(slices.Sorted(slices.Values(others)))...)
	}
	words := commandWord.FindAllString(smokeCommand, -1)
	return slices.DeleteFunc(commands, func(name string) bool {
		return name == ofRuntime[0] || slices.Contains(words, name)
	})
}

var commandWord = regexp.MustCompile(`[\w.-]+`)

// commandLine starts a command as a user would, or through Python if the wheels do not install it.
func (m *machine) commandLine(module, command string, installs installs) []string {
	if slices.Contains(installs.commands, command) || slices.Contains(installs.programs, command) {
		return []string{m.program(command)}
	}
	return []string{m.program("python"), "-I", "-c", locator.StartCode(module, command)}
}

// startLimit is how long a program must run to count as a server that has started.
const startLimit = 30 * time.Second

// start runs a command whose arguments are unknown. It may well refuse them, but it must not crash.
func (m *machine) start(ctx context.Context, name string, line []string, limit time.Duration) (err error) {
	defer progress.Start(ctx, "start "+name, 0).End()
	// A strict argument parser throws at an option that it does not know.
	for _, args := range [][]string{{"--version"}, nil} {
		limited, cancel := context.WithTimeout(ctx, limit)
		_, err = m.run(limited, m.empty, slices.Concat(line, args)...)
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !crashed(err) {
			return nil
		}
	}
	return fmt.Errorf("the command %s does not start (if it needs arguments, call it in smoke.run): %w", name, err)
}

// Node ends its report of an uncaught error with its version.
var uncaughtInNode = regexp.MustCompile(`\nNode\.js v\d+\.\d+\.\d+\s*$`)

func crashed(err error) bool {
	failure, failed := errors.AsType[*proc.Error](err)
	if !failed {
		return false
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return true
	}
	// A signal gives -1, and a fault on Windows has the same two top bits. 126 and 127 mean that nothing could be run.
	status := uint32(exit.ExitCode())
	killed, unrunnable := status >= 0xC0000000, status == 126 || status == 127
	uncaught := uncaughtInNode.MatchString(failure.Stderr) ||
		strings.Contains(failure.Stderr, "Traceback (most recent call last)")
	return killed || unrunnable || uncaught
}
