package pyproject

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/proc"
)

// gitFiles is the options of `git ls-files` that list what a backend leaves out. Unlike hatchling,
// these backends ask git, so every .gitignore counts.
type gitFiles string

const (
	ignoredFiles   gitFiles = "--others --ignored --exclude-standard"
	untrackedFiles gitFiles = "--others"
)

// list gives the files below folders, relative to root. Outside a repository there are none.
func (g gitFiles) list(ctx context.Context, root string, folders []string) (map[string]bool, error) {
	if g == "" || !inRepository(root) {
		return nil, nil
	}
	args := slices.Concat([]string{"git", "ls-files", "-z"}, strings.Fields(string(g)), []string{"--"}, folders)
	out, err := proc.Command{Args: args, Dir: root}.Output(ctx)
	files := map[string]bool{}
	for file := range strings.SplitSeq(out, "\x00") {
		files[file] = true
	}
	return files, err
}

func inRepository(dir string) bool {
	return exists(filepath.Join(dir, ".git")) || dir != filepath.Dir(dir) && inRepository(filepath.Dir(dir))
}
