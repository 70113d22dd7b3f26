package nodedist

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/sys"
	"nodewheel/internal/textfile"
)

const lockFormat = 1

// pins maps a platform to the SHA-256 of its Node. That of its libraries has a key of its own.
type pins map[string]string

const librariesKey = "-libraries"

func (all pins) of(p target.Platform) pin { return pin{all[p.String()], all[p.String()+librariesKey]} }

func (all pins) add(p target.Platform, found pin) {
	all[p.String()] = found.binary
	if found.libraries != "" {
		all[p.String()+librariesKey] = found.libraries
	}
}

type lock struct {
	Format int             `json:"format"`
	Node   map[string]pins `json:"node"` // by version
}

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

func readLock(name string) (lock, error) {
	l := lock{Node: map[string]pins{}}
	err := textfile.JSON(name, &l)
	if errors.Is(err, fs.ErrNotExist) {
		l.Format = lockFormat
	} else if err != nil {
		return l, fmt.Errorf("%w; restore it from git, or delete it to record the hashes again", err)
	}
	if l.Format != lockFormat {
		return l, fmt.Errorf("%s has format %d, and this nodewheel reads format %d; "+
			"upgrade nodewheel, or delete the file to record the hashes again", name, l.Format, lockFormat)
	}
	for version, hashes := range l.Node {
		for platform, hash := range hashes {
			if !sha256Hex.MatchString(hash) {
				return l, fmt.Errorf("%s: the hash of Node %s for %s is not a SHA-256; restore the file from git",
					name, version, platform)
			}
		}
	}
	return l, nil
}

func (l lock) write(name string) error {
	text, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	return files.Replace(name, bytes.NewReader(append(text, '\n')), 0o644)
}

// lockedPin returns p's hash from the lock file, where it is recorded first if need be.
func (s Source) lockedPin(ctx context.Context, c *cache.Cache, p target.Platform) (pin, error) {
	if s.LockFile == "" {
		return pin{}, fmt.Errorf("no lock file is named for the hashes of Node %s", s.Version)
	}
	l, err := readLock(s.LockFile)
	if l.Node[s.Version][p.String()] != "" || err != nil {
		return l.Node[s.Version].of(p), err
	}
	unlock, err := files.Lock(ctx, s.LockFile+".busy", "the hashes of Node "+s.Version)
	if err != nil {
		return pin{}, err
	}
	defer unlock()
	// Another build may have recorded it during the wait.
	l, err = readLock(s.LockFile)
	if l.Node[s.Version][p.String()] != "" || err != nil {
		return l.Node[s.Version].of(p), err
	}
	recorded, err := s.complete(ctx, c, l.Node[s.Version], p)
	if err != nil {
		return pin{}, err
	}
	if l.Node == nil {
		l.Node = map[string]pins{}
	}
	l.Node[s.Version] = recorded
	return recorded.of(p), l.write(s.LockFile)
}

// complete adds to known the hash for wanted. It adds the default platforms too, so that a later
// build for one of them leaves the file as committed. No other platform is downloaded unasked.
func (s Source) complete(ctx context.Context, c *cache.Cache, known pins, wanted target.Platform) (pins, error) {
	all := pins{}
	maps.Copy(all, known)
	var writing sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range target.Supported() {
		isPinned := s.Version == p.NodeVersion || known[p.String()] != ""
		isAskedFor := p.IsDefault || p == wanted
		if isPinned || !isAskedFor {
			continue
		}
		group.Go(func() error {
			hash, err := s.firstDownload(ctx, c, p)
			if errors.Is(err, errNoBuild) && p != wanted {
				return nil
			}
			writing.Lock()
			defer writing.Unlock()
			all.add(p, hash)
			return err
		})
	}
	return all, group.Wait()
}

// firstDownload caches a Node that has no pin yet, and returns its hash.
func (s Source) firstDownload(ctx context.Context, c *cache.Cache, p target.Platform) (pin, error) {
	scratch, err := c.TempDir()
	if err != nil {
		return pin{}, err
	}
	defer os.RemoveAll(scratch)
	hash, err := s.download(ctx, c, p, scratch)
	if err != nil {
		return pin{}, err
	}
	_, err = s.cached(ctx, c, p, hash, func(dir string) error {
		return errors.Join(os.Remove(dir), sys.MoveNew(scratch, dir))
	})
	return hash, err
}

// Lock returns the text of a lock file that pins this version alone, for these platforms. It keeps the pins that
// s.LockFile has for it, and does not change that file.
func (s Source) Lock(ctx context.Context, c *cache.Cache, platforms []target.Platform) ([]byte, error) {
	old, err := readLock(s.LockFile)
	if err != nil {
		return nil, err
	}
	kept := lock{Format: lockFormat, Node: map[string]pins{}}
	if known := old.Node[s.Version]; known != nil {
		kept.Node[s.Version] = known
	}
	scratch, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	s.LockFile, s.IsChosen = filepath.Join(scratch, "lock"), true
	if err := kept.write(s.LockFile); err != nil {
		return nil, err
	}
	for _, p := range withHost(platforms) {
		if _, err := s.Get(ctx, c, p); err != nil {
			return nil, err
		}
	}
	return os.ReadFile(s.LockFile)
}
