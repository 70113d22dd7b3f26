package wheel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/proc"
)

// The .gitignore that Sync writes in runtime/ is also its record of what it put there.
const (
	ignoreFile   = ".gitignore"
	ignoreHeader = "# Written by `nodewheel exe`, which replaces or removes the files below.\n"
)

var (
	globCharacter = regexp.MustCompile(`[\\*?\[ ]`)
	escaped       = regexp.MustCompile(`\\(.)`)
)

func ignoreText(products []string) []byte {
	text := ignoreHeader + partialPrefix + "*\n"
	for _, name := range append(slices.Clone(products), ignoreFile) {
		text += "/" + globCharacter.ReplaceAllString(name, `\$0`) + "\n"
	}
	return []byte(text)
}

// syncedNames lists what Sync has put in dir. ours is false when the team has a .gitignore of its own there.
func syncedNames(dir string) (names []string, ours bool, err error) {
	data, err := os.ReadFile(filepath.Join(dir, ignoreFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, true, nil
	}
	lines, ours := strings.CutPrefix(string(data), ignoreHeader)
	for line := range strings.SplitSeq(lines, "\n") {
		if name, listed := strings.CutPrefix(line, "/"); ours && listed && !strings.Contains(name, "/") {
			names = append(names, escaped.ReplaceAllString(name, "$1"))
		}
	}
	return names, ours, err
}

// The statuses of `git check-ignore`. Any other means that there is no git, or no repository to keep clean.
const ignored, notIgnored = 0, 1

func askGit(ctx context.Context, dir, name string) (status int) {
	_, err := proc.Command{Args: []string{"git", "check-ignore", "--quiet", "--", name}, Dir: dir}.Output(ctx)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return ignored
}

// checkIgnored refuses to leave products where git would list them. The team's .gitignore is not ours to edit.
func checkIgnored(ctx context.Context, dir string, products []string) error {
	var lines []string
	for _, name := range products {
		asked := name
		if name == carrierFolder {
			asked += "/package.json"
		}
		if askGit(ctx, dir, asked) == notIgnored {
			lines = append(lines, "/"+name)
		}
	}
	if len(lines) == 0 {
		return context.Cause(ctx)
	}
	return fmt.Errorf("git does not ignore what is built into %s; add these lines to the %s there:\n%s", dir, ignoreFile, strings.Join(lines, "\n"))
}
