package closure

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
)

// ignores holds what git ignores in a folder. Outside a repository, as in an exported
// source archive, git is still asked to apply the .gitignore files.
type ignores struct {
	cache *cache.Cache
	dir   string
	asked []string // the folders that git was asked about
	paths map[string]bool
}

// start asks about dir, if a repository or a .gitignore up to root has a say in it.
func (g *ignores) start(ctx context.Context, root, dir string) error {
	g.dir = dir
	if isInstalled(dir) || !within(root, dir) {
		root = dir
	}
	for repo := dir; repo != "/" && !isInstalled(dir); repo = filepath.Dir(repo) {
		if !exists(repo + "/.git") {
			continue
		}
		if err := g.ask(ctx, dir); err != nil || !g.paths[dir] {
			return err
		}
		// A repository that ignores the whole folder is not the folder's own.
		g.asked, g.paths, root = nil, nil, dir
		break
	}
	for above := dir; within(root, above); above = filepath.Dir(above) {
		if exists(above + "/.gitignore") {
			return g.askWithoutRepository(ctx, root, dir)
		}
		if above == root {
			break
		}
	}
	return nil
}

// enter asks about a folder that no earlier answer covers: a submodule, or the first with a .gitignore.
func (g *ignores) enter(ctx context.Context, dir string) error {
	if g.dir == "" || g.top(dir) != "" {
		return nil
	}
	if exists(dir + "/.git") {
		return g.ask(ctx, dir)
	}
	if (len(g.asked) == 0 || !within(g.asked[0], dir)) && exists(dir+"/.gitignore") {
		return g.askWithoutRepository(ctx, g.dir, g.dir)
	}
	return nil
}

func (g *ignores) askWithoutRepository(ctx context.Context, root, dir string) error {
	scratch, err := g.cache.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if _, err := git(ctx, dir, "init", "--quiet", "--bare", "--template=", scratch); err != nil {
		return err
	}
	g.asked = nil
	return g.ask(ctx, dir, "--git-dir="+scratch, "--work-tree="+root)
}

func (g *ignores) ask(ctx context.Context, dir string, options ...string) error {
	out, err := git(ctx, dir, append(options, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")...)
	if g.paths == nil {
		g.paths = map[string]bool{}
	}
	g.asked = append(g.asked, dir)
	// Asked from inside an ignored folder, some versions of git fail instead of listing it.
	if err != nil && len(options) == 0 {
		if _, notIgnored := git(ctx, dir, "check-ignore", "--quiet", "."); notIgnored == nil {
			g.paths[dir] = true
			return nil
		}
	}
	for name := range strings.SplitSeq(out, "\x00") {
		if name != "" {
			g.paths[filepath.Join(dir, name)] = true
		}
	}
	return err
}

// seeThroughPlaceholder takes a folder for ignored if git keeps nothing of it but a marker file.
func (g *ignores) seeThroughPlaceholder(dir string) {
	entries, _ := os.ReadDir(dir) // The walk reports an unreadable folder.
	kept := func(entry os.DirEntry) bool {
		return !g.paths[filepath.Join(dir, entry.Name())] && !matchAny([]string{".gitkeep", ".keep", ".gitignore"}, entry.Name())
	}
	if len(g.paths) > 0 && !slices.ContainsFunc(entries, kept) {
		g.paths[dir] = true
	}
}

// top returns the highest ignored path at or above file, or "".
func (g *ignores) top(file string) (top string) {
	for ; len(g.paths) > 0 && len(file) > len(g.dir); file = filepath.Dir(file) {
		if g.paths[file] {
			top = file
		}
	}
	return top
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	if err := proc.Require("git", "tell which files of "+dir+" are ignored"); err != nil {
		return "", fmt.Errorf(`%w, or list the files to ship in package.json's "files"`, err)
	}
	return proc.Command{Args: append([]string{"git"}, args...), Dir: dir}.Output(ctx)
}
