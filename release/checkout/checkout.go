// Package checkout makes the fresh copy of a commit that a release is built in, so that nothing stale, edited or
// private in the user's tree can reach it. It also tells how that copy differs from the tree that the user has tested.
package checkout

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/progress"
	"nodewheel/tagging"
)

// A Request says what to check out.
type Request struct {
	Dir    string // in the user's repository; registry settings come from it and from each folder above
	Commit string
	// Tag, if set, is the release. The checkout has it even before it is cut, for scripts that ask git.
	Tag, TagMessage string
}

// A Checkout is a fresh copy of the user's repository at one commit.
type Checkout struct {
	Root, Dir string   // the user's repository, and its copy
	Borrowed  []string // the user's registry settings in Dir, which must never ship

	unlock func()
}

// Make checks a commit out. The caller must close the result.
func Make(ctx context.Context, store *cache.Cache, req Request) (*Checkout, error) {
	defer progress.Start(ctx, fmt.Sprintf("check out commit %.8s", req.Commit), 0).End()
	inCache := store.ScratchPath(fmt.Sprintf("checkout-%.12s", req.Commit))
	unlock, err := files.Lock(ctx, inCache+".lock", "another build of this commit")
	if err != nil {
		return nil, err
	}
	c := &Checkout{Root: git.Root(req.Dir), unlock: unlock}
	if err := c.fill(ctx, inCache, req); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Checkout) fill(ctx context.Context, inCache string, req Request) (err error) {
	if c.Dir, err = makeFolder(c.Root, inCache); err != nil {
		return err
	}
	if err := export(ctx, c.Root, req.Commit, c.Dir); err != nil {
		return err
	}
	if err := c.addTag(ctx, req); err != nil {
		return err
	}
	return c.borrowRegistrySettings(ctx, req.Dir)
}

// Close removes the checkout.
func (c *Checkout) Close() {
	files.RemoveScratch(c.Dir)
	c.unlock()
}

// Twin is where a path of the user's tree lies in the checkout.
func (c *Checkout) Twin(path string) string { return filepath.Join(c.Dir, c.Name(path)) }

// Name is how the release's records spell a path of the user's tree, or of the checkout.
func (c *Checkout) Name(path string) string {
	root := c.Root
	if c.Dir != "" && files.Within(c.Dir, path) {
		root = c.Dir
	}
	relative, _ := filepath.Rel(root, path) // Both are absolute.
	return filepath.ToSlash(relative)
}

// makeFolder makes the checkout's folder where Node, which searches every folder above a script, finds no package of
// the builder's. The path is the same for each build of a commit, since compilers record their paths.
func makeFolder(repository, inCache string) (string, error) {
	// The lock is in the cache, so each cache needs a name of its own.
	inTemp := fmt.Sprintf("nodewheel-%s-%.4x", filepath.Base(inCache), sha256.Sum256([]byte(inCache)))
	var obstacles []string
	for _, dir := range []string{inCache, filepath.Join(os.TempDir(), inTemp)} {
		parent, err := filepath.EvalSymlinks(filepath.Dir(dir))
		if err != nil {
			return "", err
		}
		obstacle := packagesAbove(repository, parent)
		if obstacle != "" {
			obstacles = append(obstacles, obstacle)
			continue
		}
		dir = filepath.Join(parent, filepath.Base(dir))
		if err := os.RemoveAll(dir); err != nil { // A build that was killed leaves it.
			return "", err
		}
		return dir, os.Mkdir(dir, 0o700)
	}
	return "", fmt.Errorf("a fresh checkout must not lie where Node finds packages that no lock file has, and both the "+
		"build cache and the temporary folder lie below one of these; remove it, or set %s to a folder elsewhere:%s",
		cache.DirEnv, progress.List(slices.Compact(obstacles)))
}

// packagesAbove returns the nearest node_modules at or above dir, or the repository if dir is in it, or "".
func packagesAbove(repository, dir string) string {
	if files.Within(repository, dir) {
		return repository
	}
	for ; ; dir = filepath.Dir(dir) {
		modules := filepath.Join(dir, "node_modules")
		packages, _ := os.ReadDir(modules)
		if len(packages) > 0 {
			return modules
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func (c *Checkout) addTag(ctx context.Context, req Request) error {
	if req.Tag == "" {
		return nil
	}
	if _, err := git.Run(ctx, c.Dir, "show-ref", "--verify", "--quiet", "refs/tags/"+req.Tag); err == nil {
		return nil
	}
	_, err := git.Run(ctx, c.Dir, "-c", "user.name=nodewheel", "-c", "user.email=nodewheel@localhost",
		"tag", "--annotate", "--no-sign", "--message", req.TagMessage, "--", req.Tag)
	return err
}

// borrowRegistrySettings brings the files that say where packages come from: those on the way to the app, even if they
// are edited, and the untracked ones of other folders, where app.build may install.
func (c *Checkout) borrowRegistrySettings(ctx context.Context, appDir string) error {
	names, err := git.List(ctx, c.Root, "ls-files", "-z", "--others", "--directory")
	if err != nil {
		return err
	}
	for dir := c.Name(appDir); ; dir = filepath.Dir(dir) {
		for _, name := range tagging.RegistrySettings {
			names = append(names, filepath.Join(dir, name))
		}
		if dir == "." {
			break
		}
	}
	for _, name := range names {
		if !slices.Contains(tagging.RegistrySettings, filepath.Base(name)) {
			continue
		}
		own, err := os.ReadFile(filepath.Join(c.Root, name))
		copied := filepath.Join(c.Dir, name)
		committed, _ := os.ReadFile(copied)
		if err != nil || bytes.Equal(own, committed) {
			continue
		}
		// The commit may have a link here, such as to ~/.npmrc, which must not be written through.
		if err := files.Replace(copied, bytes.NewReader(own), 0o600); err != nil {
			return err
		}
		c.Borrowed = append(c.Borrowed, copied)
	}
	return nil
}
