package closure

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
)

// ownItems lists what ships of the user's packages, and what belongs to no package.
func (t *Tree) ownItems() []item {
	lists := [][]item{t.extras}
	for _, p := range t.order {
		if p.own {
			lists = append(lists, p.items)
		}
	}
	return slices.Concat(lists...)
}

// ownPaths lists the files and links that ship from outside the install.
func (t *Tree) ownPaths() (paths []string) {
	for _, it := range t.ownItems() {
		if !it.dir && !t.isInModules(it.path) {
			paths = append(paths, it.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// isInModules reports what lies in a manager's node_modules. One that a build wrote, as in dist/, is the user's own.
func (t *Tree) isInModules(path string) bool {
	above, _, found := strings.Cut("/"+relative(t.project.Root, path), "/node_modules/")
	dir := filepath.Join(t.project.Root, above)
	return found && t.isPackageDir(dir)
}

// checkInCheckout keeps from a release what a link or a dependency's path finds outside the fresh checkout.
func (t *Tree) checkInCheckout(context.Context) error {
	root := git.Root(t.project.AppDir)
	if !t.app.Fresh || root == "" {
		return nil
	}
	items := slices.Clone(t.extras)
	for _, p := range t.order {
		items = append(items, item{source: p.dir})
		if p.own {
			items = append(items, p.items...)
		}
	}
	for _, it := range items {
		if !files.Within(root, it.source) {
			return fmt.Errorf("%s would ship, but lies outside the git repository, so the release's commit does not "+
				"fix its content; move it into the repository, or make it a submodule or a published package",
				it.source)
		}
	}
	return nil
}

// maxListed bounds how many files a message names.
const maxListed = 40

// checkUntracked looks for files that git neither tracks nor ignores. Nobody has decided that those belong to the app,
// and they are where other tools' credentials turn up under names that we do not know.
func (t *Tree) checkUntracked(ctx context.Context) error {
	standings, err := git.Standings(ctx, t.ownPaths())
	if err != nil && t.app.Fresh {
		return err
	}
	// A development build does without the list where git is missing, or refuses a checkout of another user's.
	var names []string
	for _, file := range standings[git.IsUntracked] {
		names = append(names, relative(t.rules.appDir, file.Path))
	}
	if len(names) == 0 {
		return nil
	}
	list := strings.Join(names[:min(len(names), maxListed)], "\n    ")
	if len(names) > maxListed {
		list += fmt.Sprintf("\n    and %d more", len(names)-maxListed)
	}
	if t.app.Fresh {
		t.refuse(fmt.Errorf("the install or app.build left files that git neither tracks nor ignores, "+
			"and a release ships no such file:\n    %s\n  If they are the build's output, add them to .gitignore and "+
			"commit that. Otherwise list them in `exclude` under [app]", list))
		return nil
	}
	t.notef("this build ships files that git neither tracks nor ignores; a release will not:\n    %s", list)
	return nil
}
