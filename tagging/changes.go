package tagging

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/git"
)

// RegistrySettings are the files in which package managers keep their registries and tokens.
var RegistrySettings = []string{".npmrc", ".yarnrc", ".yarnrc.yml"}

// Changes lists what the working tree around dir holds that HEAD does not, as `git status` spells it.
func Changes(ctx context.Context, dir string) ([]string, error) {
	return repository{dir: dir}.changes(ctx)
}

// isRegistrySetting reports a status line for an untracked file of RegistrySettings. Such a file never ships, and a
// developer or a CI step must be able to log in without spoiling a release.
func isRegistrySetting(line string) bool {
	name, untracked := strings.CutPrefix(line, "?? ")
	return untracked && slices.Contains(RegistrySettings, path.Base(strings.Trim(name, `"`)))
}

// changes lists what differs from HEAD, whatever the user's settings hide.
func (r repository) changes(ctx context.Context) ([]string, error) {
	status, err := git.Run(ctx, r.dir, "-c", "core.quotePath=false",
		"status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	lines := strings.FieldsFunc(status, func(r rune) bool { return r == '\n' })
	lines = slices.DeleteFunc(lines, isRegistrySetting)
	if len(lines) > 0 {
		return lines, nil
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
		about, name, _ := strings.Cut(entry, "\t") // FLAG MODE OBJECT STAGE, and the path
		if about[0] == 'H' {                       // git watches this file
			continue
		}
		// A sparse checkout flags the files that it leaves out.
		if info, err := os.Lstat(filepath.Join(r.dir, name)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		object, err := git.Run(ctx, r.dir, "hash-object", "--", name)
		if err != nil {
			return nil, err
		}
		if object != strings.Fields(about)[2] {
			edits = append(edits, " M "+name+" (hidden by assume-unchanged or skip-worktree)")
		}
	}
	return edits, nil
}
