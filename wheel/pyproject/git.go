package pyproject

import (
	"context"
	"slices"
	"strings"

	"nodewheel/internal/git"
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
	if g == "" || git.Root(root) == "" {
		return nil, nil
	}
	args := slices.Concat([]string{"ls-files", "-z"}, strings.Fields(string(g)), []string{"--"}, folders)
	listed, err := git.List(ctx, root, args...)
	files := map[string]bool{}
	for _, file := range listed {
		files[file] = true
	}
	return files, err
}
