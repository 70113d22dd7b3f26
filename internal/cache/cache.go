// Package cache keeps what builds can reuse: Node, platform packages, launchers and
// compressed frames. Any number of builds may share it, and it stays bounded.
package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"nodewheel/internal/files"

	"github.com/gofrs/flock"
)

// DirEnv moves the cache.
const DirEnv = "NODEWHEEL_CACHE_DIR"

// A Kind is one shelf of the cache.
type Kind string

// The shelves. Nothing else in the cache's folder is ever removed.
const (
	Node     Kind = "node"
	Packages Kind = "packages"
	Frames   Kind = "frames"
	Tools    Kind = "tools" // launchers, the npm that nodewheel brings, and each Python's pip
	Scratch  Kind = "scratch"
)

var kinds = []Kind{Node, Packages, Frames, Tools, Scratch}

// A Cache is open until Close, and nothing is trimmed from it meanwhile.
type Cache struct {
	root  string // holds the shelves
	inUse *flock.Flock
}

// Dir is the cache's folder. It need not exist.
func Dir() (string, error) {
	chosen := os.Getenv(DirEnv)
	if chosen != "" {
		return filepath.Abs(chosen)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the build cache (%w); set %s", err, DirEnv)
	}
	return filepath.Join(dir, "nodewheel"), nil
}

// shelves is a folder of our own below dir, which may be one that holds users' files.
func shelves(dir string) string { return filepath.Join(dir, "build-v1") }

func useLock(dir string) *flock.Flock { return flock.New(filepath.Join(shelves(dir), "lock")) }

// OpenDefault opens the cache in Dir.
func OpenDefault(ctx context.Context) (*Cache, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	return Open(ctx, dir)
}

// Open opens the cache in dir, creating it if need be.
func Open(ctx context.Context, dir string) (*Cache, error) {
	// The cache's Node and npm go on PATH, which Unix splits at a colon and Windows at a semicolon.
	if strings.ContainsAny(dir[len(filepath.VolumeName(dir)):], ":;") {
		return nil, fmt.Errorf("the build cache cannot be in %s, whose name has a colon or semicolon; set %s to another folder", dir, DirEnv)
	}
	c := &Cache{shelves(dir), useLock(dir)}
	if err := c.open(ctx); err != nil {
		return nil, unwritable(err)
	}
	return c, nil
}

func (c *Cache) open(ctx context.Context) error {
	for _, kind := range kinds {
		if err := os.MkdirAll(c.path(kind, ""), 0o755); err != nil {
			return err
		}
	}
	// The cache may lie inside a repository, as on GitLab, and must not dirty it.
	if err := os.WriteFile(filepath.Join(c.root, ".gitignore"), []byte("*\n"), 0o644); err != nil {
		return err
	}
	_, err := c.inUse.TryRLockContext(ctx, files.LockPoll)
	return err
}

func unwritable(err error) error {
	return fmt.Errorf("cannot write the build cache (%w); make it writable, or set %s to a folder of your own", err, DirEnv)
}

// Close releases the cache, and trims it if no other build has it open.
func (c *Cache) Close() error {
	if err := c.inUse.Unlock(); err != nil {
		return err
	}
	alone, err := c.inUse.TryLock()
	if !alone {
		return err
	}
	return errors.Join(c.tidy(), c.inUse.Unlock())
}

func (c *Cache) path(kind Kind, key string) string { return filepath.Join(c.root, string(kind), key) }

// ScratchPath is a place for the caller to fill and remove, under a name of its choice.
func (c *Cache) ScratchPath(name string) string { return c.path(Scratch, name) }

// TempDir makes a scratch folder for the caller to remove. Those of killed builds are trimmed.
func (c *Cache) TempDir() (string, error) { return os.MkdirTemp(c.path(Scratch, ""), "") }

// Get returns the bytes kept under key, or nil. The caller checks them.
func (c *Cache) Get(kind Kind, key string) []byte {
	data, err := os.ReadFile(c.path(kind, key))
	if err != nil {
		return nil
	}
	touch(c.path(kind, key))
	return data
}

// Put keeps bytes under key. It does not wait for the disk, since readers check what they get.
func (c *Cache) Put(kind Kind, key string, data []byte) error {
	return files.Replace(c.path(kind, key), bytes.NewReader(data), 0o644)
}

// touch records a use. If it fails, the entry is only trimmed early.
func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }
