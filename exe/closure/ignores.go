package closure

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/unicode/norm"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/proc"
)

// ignores holds what git ignores in a folder.
type ignores struct {
	dir   string
	asked []string // the folders that git was asked about
	paths map[string]bool
}

// start asks about dir, if a checkout or a .gitignore up to the project's root has a say in it.
func (g *ignores) start(ctx context.Context, root, dir string) error {
	g.dir, g.paths = dir, map[string]bool{}
	if git.Root(dir) != "" {
		return g.ask(ctx, dir, dir)
	}
	if isInstalled(dir) || !files.Within(root, dir) {
		root = dir // The project's rules are not about a manager's copy, or a folder beside it.
	}
	for above := range upTo(root, dir) {
		if files.Exists(above, ".gitignore") {
			return g.ask(ctx, root, dir)
		}
	}
	return nil
}

// enter asks about a folder that no earlier answer covers: a submodule, or the first with a .gitignore.
func (g *ignores) enter(ctx context.Context, dir string) error {
	covered := slices.ContainsFunc(g.asked, func(asked string) bool { return files.Within(asked, dir) })
	hasOwnRules := files.Exists(dir, ".git") || !covered && files.Exists(dir, ".gitignore")
	if g.dir == "" || g.top(dir) != "" || !hasOwnRules {
		return nil
	}
	return g.ask(ctx, dir, dir)
}

// ask needs git even outside a checkout, since only git reads a .gitignore exactly as git does.
func (g *ignores) ask(ctx context.Context, top, dir string) error {
	if err := proc.Require("git", "tell which files of "+dir+" are ignored"); err != nil {
		return fmt.Errorf(`%w, or list the files to ship in package.json's "files"`, err)
	}
	ignored, err := git.Ignored(ctx, top, dir)
	g.asked = append(g.asked, dir)
	for _, file := range ignored {
		g.paths[norm.NFC.String(file)] = true // On macOS git composes the accents of a name.
	}
	return err
}

// ignoreIfOnlyGitkeep takes a folder for ignored if git keeps nothing of it but a marker file.
func (g *ignores) ignoreIfOnlyGitkeep(dir string) {
	entries, _ := os.ReadDir(dir) // The walk reports an unreadable folder.
	kept := func(entry os.DirEntry) bool {
		isMarker := slices.Contains([]string{".gitkeep", ".keep", ".gitignore"}, entry.Name())
		return !isMarker && g.top(filepath.Join(dir, entry.Name())) == ""
	}
	if len(g.paths) > 0 && !slices.ContainsFunc(entries, kept) {
		g.paths[norm.NFC.String(dir)] = true
	}
}

// top returns the highest ignored path at or above file, or "".
func (g *ignores) top(file string) (top string) {
	for ; len(g.paths) > 0 && len(file) > len(g.dir); file = filepath.Dir(file) {
		if g.paths[norm.NFC.String(file)] {
			top = file
		}
	}
	return top
}
