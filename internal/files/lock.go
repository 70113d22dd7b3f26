package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"nodewheel/internal/progress"
)

// LockPoll is how often a waiting process tries a lock again.
const LockPoll = 25 * time.Millisecond

// Lock waits until no other process holds the lock file at path, which it makes along with its
// folder. A wait is shown as "wait for " + holder. unlock removes the file again.
func Lock(ctx context.Context, path, holder string) (unlock func(), err error) {
	for {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		lock := flock.New(path, flock.SetPermissions(0o666))
		locked, err := lock.TryLock()
		if err == nil && !locked {
			step := progress.Start(ctx, "wait for "+holder, 0)
			_, err = lock.TryLockContext(ctx, LockPoll)
			step.End()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		// The last holder may have removed the file, or its folder, while this process waited.
		held, heldErr := lock.Stat()
		named, namedErr := os.Stat(path)
		if errors.Join(err, heldErr, namedErr) == nil && os.SameFile(held, named) {
			return func() { release(lock) }, nil
		}
		if err := errors.Join(lock.Close(), context.Cause(ctx)); err != nil {
			return nil, err
		}
	}
}

func release(lock *flock.Flock) {
	// Windows removes no open file. That also keeps the second try from taking the next holder's.
	if os.Remove(lock.Path()) != nil {
		defer os.Remove(lock.Path())
	}
	_ = lock.Close()
}
