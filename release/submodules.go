package release

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/progress"
	"nodewheel/release/checkout"
)

// A clone does not fetch a submodule that has `update = none`. A release does without it, unless it is needed.

// passOverSubmodules is for a release from this tree. It warns of those that are absent here.
func (p *Project) passOverSubmodules(ctx context.Context) (warnings []string, err error) {
	root := git.Root(p.Config.Dir)
	skipped, err := checkout.Skippable(ctx, root)
	absent := slices.DeleteFunc(skipped, func(path string) bool { return files.Exists(root, path, ".git") })
	if len(absent) == 0 {
		return nil, err
	}
	warning := "this is built without these submodules, which have `update = none`:" + progress.List(absent)
	return []string{warning}, p.refuseNeeded(root, absent, nil)
}

// refuseSkippedSources is for a release from a runner's clone, which lacks even those that are here.
func (p *Project) refuseSkippedSources(ctx context.Context, root string, foresee func() forecast) error {
	skipped, err := checkout.Skippable(ctx, root)
	if len(skipped) == 0 {
		return err
	}
	return p.refuseNeeded(root, skipped, foresee().claimedAs(selected, byPattern, byName))
}

// refuseNeeded reports a submodule that holds a file which ships, or that the config or package.json asks for.
func (p *Project) refuseNeeded(root string, submodules, shipped []string) error {
	var named []string // files and folders
	if p.manifest != nil {
		m := p.manifest
		for _, name := range slices.Concat(m.Files, []string{m.Main}, slices.Collect(maps.Values(m.Bin))) {
			if name != "" && !strings.HasPrefix(name, "!") {
				named = append(named, filepath.Join(p.appDir(), name))
			}
		}
	}
	needed := slices.Concat(shipped, named, p.spelledOut())
	for _, submodule := range submodules {
		dir := filepath.Join(root, submodule)
		liesInside := func(path string) bool { return files.Within(dir, path) }
		holdsIt := func(path string) bool { return files.Within(path, dir) }
		if slices.ContainsFunc(needed, liesInside) || slices.ContainsFunc(named, holdsIt) {
			return fmt.Errorf("files of the submodule %s are to ship, but it has `update = none` in .gitmodules, so a "+
				"clone lacks them; remove that setting and check it out, or leave it out of the app", submodule)
		}
	}
	return nil
}
