package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

// A tree is an app's unpacked files. Its shared lock says that the app is running.
type tree struct {
	store   store
	name    string
	dir     string
	payload *payload.Reader
	lock    *sys.Lock
	exposed bool // other users could put modules above it
}

// A tree's name ends in this many digits of its payload's ID. Format 1 used 16, and its launchers
// remove what they take for their own.
const idDigits = 20

func treeName(packed *payload.Reader) string { return packed.Launch.Name + "-" + packed.ID[:idDigits] }

func isTreeName(name string) bool {
	id, _, _ := strings.Cut(name[strings.LastIndex(name, "-")+1:], ".u")
	isID := (len(id) == idDigits || len(id) == 16) && strings.Trim(id, "0123456789abcdef") == ""
	return isID && filepath.Base(name) == name
}

// prepare returns the app's whole tree in a place, locked. With create set, it unpacks one that is not there.
func (r run) prepare(p place, create bool) (*tree, error) {
	try := func(name string) (t *tree, err error) {
		if !create && !isFolder(filepath.Join(p.dir(), name)) {
			return nil, fs.ErrNotExist
		}
		// A cleaner or another run may take a folder away at any step.
		for range 5 {
			if t, err = r.prepareTree(p, name, create); !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
		return t, err
	}
	name := treeName(r.payload)
	t, err := try(name)
	if p.trust != named || !errors.Is(err, errReadOnly) && !errors.Is(err, errForeign) {
		return t, err
	}
	// Users may share a named folder. Where the plain name will not do, each has one of their own.
	t, ownErr := try(name + ".u" + userID())
	if ownErr != nil {
		return nil, fmt.Errorf("%w; %w", err, ownErr)
	}
	return t, nil
}

func (r run) prepareTree(p place, name string, create bool) (*tree, error) {
	s, exposed, err := p.open(create)
	if err != nil {
		return nil, err
	}
	t := &tree{store: s, name: name, dir: s.path(name), payload: r.payload, exposed: exposed}
	// Root's store is open to all, so its trees start closed.
	closed := os.Geteuid() == 0 && p.trust != named
	fresh := create && !isFolder(t.dir)
	if fresh {
		if err := t.unpack(closed); err != nil {
			return nil, err
		}
	}
	if err := checkOwner(t.dir); err != nil {
		return nil, err
	}
	if err := t.hold(); err != nil {
		return nil, err
	}
	state, err := t.lock.Lstat(".")
	writable := err == nil && isOurs(state) && sys.CanWrite(t.dir)
	if closed && state.Mode&0o001 == 0 && readableByAll(r.self.path) {
		_ = os.Chmod(t.dir, 0o755) // A server may give up root, and go on to read its files.
	}
	var lastChecked time.Time
	if !fresh || r.unpackOnly {
		if lastChecked, err = t.heal(writable, r.unpackOnly); err != nil {
			t.lock.Release()
			return nil, err
		}
	}
	if writable {
		s.markRun(name)
		s.recordRun(r.self, t)
		if time.Since(lastChecked) > sweepEvery {
			sweepAll(r.self, t)
		}
	}
	return t, nil
}

func isFolder(path string) bool {
	state, err := sys.Lstat(path)
	return err == nil && state.Mode.IsDir()
}

func exists(path string) bool {
	_, err := sys.Lstat(path)
	return err == nil
}

// hold takes the tree's shared lock. Only a run that is about to remove the tree stands in the way, and briefly.
func (t *tree) hold() (err error) {
	for polls := 0; ; polls++ {
		t.lock, err = t.store.lockTree(t.name, false)
		if err != nil && !isFolder(t.dir) {
			return fs.ErrNotExist // It is gone, and an upgrade may have left a link in its place.
		} else if !errors.Is(err, sys.ErrLocked) {
			return err
		}
		if polls == stallPolls {
			say("waiting for another process, which may be suspended, to unlock %s", t.dir)
		}
		time.Sleep(pollEvery)
	}
}

func (s store) lockTree(name string, exclusive bool) (*sys.Lock, error) {
	return sys.LockFolder(s.path(name), s.ledger(name+lockSuffix), exclusive)
}

// unpack makes the tree, whole or not at all.
func (t *tree) unpack(closed bool) error {
	index, err := t.index()
	if err != nil {
		return err
	}
	return t.store.withScratch(func(scratch string) error {
		if isFolder(t.dir) {
			return nil // Another run did it while this one waited.
		}
		s := t.newStamp(index)
		if err := t.extract(index.Entries, scratch); err != nil {
			return err
		}
		s.unflushed = time.Now()
		if err := s.write(scratch, scratch); err != nil {
			return err
		}
		if closed {
			if err := os.Chmod(scratch, 0o700); err != nil {
				return err
			}
		}
		// An upgrade leaves a link here, and this is the older version again.
		if _, err := os.Readlink(t.dir); err == nil {
			_ = os.Remove(t.dir)
		}
		if err := sys.MoveNew(scratch, t.dir); err != nil && !isFolder(t.dir) {
			return err
		}
		return nil
	})
}
