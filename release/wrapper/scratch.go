package wrapper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
)

// npm's files in a wrapper.
const (
	ManifestName = "package.json"
	LockName     = "package-lock.json"
)

// ShallowInstall is the npm setting that lays the tool out as a global install does. A tool that finds a dependency
// missing from its own node_modules may go on to load one from the working folder.
const ShallowInstall = "install-strategy=shallow"

// A Scratch is a copy of a project for npm to work in, so that a failure leaves the user's folder as it was.
// No install script runs in it.
type Scratch struct {
	Dir string

	cache   *cache.Cache
	nodeDir string
}

// NewScratch copies npm's files from dir, which need not have any. The caller must close it.
func NewScratch(ctx context.Context, c *cache.Cache, dir string, node nodedist.Source) (*Scratch, error) {
	if err := nodedist.ProvideNpm(ctx, c); err != nil {
		return nil, err
	}
	if err := proc.Require("npm", "lock the tool and its dependencies"); err != nil {
		return nil, err
	}
	temp, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	s := &Scratch{Dir: temp, cache: c}
	if err := s.fill(ctx, dir, node); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Scratch) fill(ctx context.Context, from string, source nodedist.Source) error {
	// Without a package.json, npm would take a folder above for the project.
	if err := os.WriteFile(filepath.Join(s.Dir, ManifestName), []byte("{}"), 0o600); err != nil {
		return err
	}
	for _, name := range []string{".npmrc", ManifestName, LockName} {
		err := files.Copy(filepath.Join(from, name), filepath.Join(s.Dir, name), 0o600)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	host, err := target.Host()
	if err != nil {
		return err
	}
	// npm chooses versions whose "engines" fit the Node that it runs under.
	source.Dir = s.Dir
	node, err := source.Get(ctx, s.cache, host)
	s.nodeDir = filepath.Dir(node.Binary)
	return err
}

// Close removes the copy.
func (s *Scratch) Close() { os.RemoveAll(s.Dir) }

// NPM runs npm in the copy.
func (s *Scratch) NPM(ctx context.Context, args ...string) (string, error) {
	env := []string{
		proc.PathWith(s.nodeDir), "npm_config_audit=false", "npm_config_fund=false", "npm_config_loglevel=error",
	}
	return proc.Command{Args: append([]string{"npm"}, args...), Dir: s.Dir, Env: env}.Output(ctx)
}

// Resolve is the first Lock, which asks the registry for versions, and so is worth showing.
func (s *Scratch) Resolve(ctx context.Context, args ...string) error {
	defer progress.Start(ctx, "lock the dependencies", 0).End()
	return s.Lock(ctx, args...)
}

// Lock brings the lock file up to date with package.json. args go to `npm install`.
func (s *Scratch) Lock(ctx context.Context, args ...string) error {
	install := []string{
		"install", "--package-lock-only", "--package-lock", "--save", "--save-exact", "--ignore-scripts",
	}
	if _, err := s.NPM(ctx, append(install, args...)...); err != nil {
		return fmt.Errorf("npm cannot lock the package; check its name and version: %w", err)
	}
	return nil
}

// Tool fetches the locked version of the named dependency.
func (s *Scratch) Tool(ctx context.Context, name string) (*Tool, error) {
	locked, err := Find(s.Dir, name)
	if err != nil {
		return nil, err
	}
	return locked.Fetch(ctx, s.cache)
}
