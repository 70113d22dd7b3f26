package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"nodewheel/ci"
	"nodewheel/release"
)

// A session is one run of the command line: its global flags, and where it prints.
type session struct {
	dir                  string
	json, quiet, verbose bool

	program        []string
	stdout, stderr *os.File
	ci             ci.Environment
	display        *display         // nil until a command has begun
	loaded         *release.Project // whose config places the errors about its keys
}

// onProject makes a command's action of one that needs the project which -C names.
func (s *session) onProject(
	act func(ctx context.Context, project *release.Project, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if s.loaded, err = release.Load(s.dir); err != nil {
			return err
		}
		return act(cmd.Context(), s.loaded, args)
	}
}

// path makes a path from the command line absolute. It leaves "" alone.
func (s *session) path(given string) string {
	if given == "" || filepath.IsAbs(given) {
		return given
	}
	absolute, err := filepath.Abs(filepath.Join(s.dir, given))
	if err != nil {
		return given
	}
	return absolute
}

// shown is a path as the user can type it: relative when it is below the working folder.
func shown(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

// suggestedCommand spells another nodewheel command on the same project.
func (s *session) suggestedCommand(args ...string) string {
	if s.dir != "." {
		args = append([]string{"-C", s.dir}, args...)
	}
	return shellLine(slices.Concat(s.program, args)...)
}

// result prints to stdout: value with --json, and otherwise lines.
func (s *session) result(value any, lines ...string) error {
	s.display.settle()
	if s.json {
		encoder := json.NewEncoder(s.stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(s.stdout, forOutput(s.stdout, line)); err != nil {
			return err
		}
	}
	return nil
}

// notef prints a line for people to stderr, unless --quiet is set.
func (s *session) notef(format string, args ...any) {
	if !s.quiet {
		s.display.line(fmt.Sprintf(format, args...))
	}
}

// warn prints a warning, also as an annotation in CI.
func (s *session) warn(message string) {
	s.notef("warning: %s", message)
	fmt.Fprint(s.stderr, s.ci.Annotation(ci.Warning, message))
}

const red = "31;1"

func (s *session) paint(style, text string) string {
	if !isTerminal(s.stderr) || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
