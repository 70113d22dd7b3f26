package tagging

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"nodewheel/internal/git"
)

// changes lists what differs from HEAD, whatever the user's settings hide.
func (r repository) changes(ctx context.Context) ([]string, error) {
	status, err := git.Run(ctx, r.dir, "-c", "core.quotePath=false",
		"status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	if status != "" {
		return strings.Split(status, "\n"), nil
	}
	committed, err := git.Run(ctx, r.dir, "ls-tree", "--name-only", "HEAD")
	if err != nil {
		return nil, err
	}
	if committed == "" {
		// Git reports no change in an ignored folder, yet the commit says nothing of it.
		if within, err := git.Run(ctx, r.dir, "rev-parse", "--show-prefix"); err != nil || within != "" {
			return []string{"!! " + within}, err
		}
	}
	return r.hiddenEdits(ctx)
}

// hiddenEdits lists the edited files that git was told not to look at, which is how people keep
// their own settings and keys in a tracked file.
func (r repository) hiddenEdits(ctx context.Context) (edits []string, err error) {
	index, err := git.List(ctx, r.dir, "ls-files", "-z", "-v", "--stage", "--", ":/")
	if err != nil {
		return nil, err
	}
	for _, entry := range index {
		about, path, _ := strings.Cut(entry, "\t") // FLAG MODE OBJECT STAGE, and the path
		if about[0] == 'H' {                       // git watches this file
			continue
		}
		// A sparse checkout flags the files that it leaves out.
		if info, err := os.Lstat(filepath.Join(r.dir, path)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		object, err := git.Run(ctx, r.dir, "hash-object", "--", path)
		if err != nil {
			return nil, err
		}
		if object != strings.Fields(about)[2] {
			edits = append(edits, " M "+path+" (hidden by assume-unchanged or skip-worktree)")
		}
	}
	return edits, nil
}
