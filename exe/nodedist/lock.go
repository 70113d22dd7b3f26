package nodedist

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/textfile"
)

const lockFormat = 1

// pins maps a platform to the SHA-256 of its bin/node.
type pins map[string]string

type lock struct {
	Format int             `json:"format"`
	Node   map[string]pins `json:"node"` // by version
}

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

func readLock(name string) (lock, error) {
	l := lock{Node: map[string]pins{}}
	if err := textfile.JSON(name, &l); errors.Is(err, fs.ErrNotExist) {
		l.Format = lockFormat
	} else if err != nil {
		return l, fmt.Errorf("%w; restore it from git, or delete it to record the hashes again", err)
	}
	if l.Format != lockFormat {
		return l, fmt.Errorf("%s has format %d, and this nodewheel reads format %d; upgrade nodewheel, or delete the file to record the hashes again", name, l.Format, lockFormat)
	}
	for version, hashes := range l.Node {
		for platform, hash := range hashes {
			if !sha256Hex.MatchString(hash) {
				return l, fmt.Errorf("%s: the hash of Node %s for %s is not a SHA-256; restore the file from git", name, version, platform)
			}
		}
	}
	return l, nil
}

// lockedPin returns p's hash from the lock file. The first use of a version records
// every platform, so that a later build for another one leaves the file as committed.
func (s Source) lockedPin(ctx context.Context, c *cache.Cache, p target.Platform) (string, error) {
	if s.LockFile == "" {
		return "", fmt.Errorf("no lock file is named for the hashes of Node %s", s.Version)
	}
	l, err := readLock(s.LockFile)
	if pin := l.Node[s.Version][p.String()]; pin != "" || err != nil {
		return pin, err
	}
	// The file is replaced by renaming, so writers take turns on its folder.
	turn := flock.New(filepath.Dir(s.LockFile), flock.SetFlag(os.O_RDONLY))
	if _, err := turn.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return "", err
	}
	defer turn.Close()
	l, err = readLock(s.LockFile)
	if pin := l.Node[s.Version][p.String()]; pin != "" || err != nil {
		return pin, err
	}

	platforms := target.Default()
	hashes := make([]string, len(platforms))
	group, ctx := errgroup.WithContext(ctx)
	for i, other := range platforms {
		if hashes[i] = l.Node[s.Version][other.String()]; hashes[i] != "" {
			continue
		}
		group.Go(func() (err error) {
			if hashes[i], err = s.firstDownload(ctx, c, other); errors.Is(err, errNoBuild) && other != p {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	recorded := pins{}
	for i, other := range platforms {
		if hashes[i] != "" {
			recorded[other.String()] = hashes[i]
		}
	}
	if l.Node == nil {
		l.Node = map[string]pins{}
	}
	l.Node[s.Version] = recorded
	text, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return "", err
	}
	return recorded[p.String()], renameio.WriteFile(s.LockFile, append(text, '\n'), 0o644)
}

// firstDownload caches a Node that has no pin yet, and returns its hash.
func (s Source) firstDownload(ctx context.Context, c *cache.Cache, p target.Platform) (string, error) {
	scratch, err := c.TempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	hash, err := s.download(ctx, c, p, scratch)
	if err != nil {
		return "", err
	}
	_, err = s.cached(ctx, c, p, hash, func(dir string) error {
		return errors.Join(os.Remove(dir), os.Rename(scratch, dir))
	})
	return hash, err
}
