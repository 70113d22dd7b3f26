package launcher

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"nodewheel/internal/sys"
)

// A store is the real path of a place that is safe to use. Other users and other files may share it.
type store string

func (s store) path(name string) string { return filepath.Join(string(s), name) }

// ledger is a path in this user's hidden folder. Everything in that folder is nodewheel's.
func (s store) ledger(name string) string {
	return filepath.Join(string(s), ".nodewheel."+userID(), name)
}

// The names in a ledger, or how they start or end.
const (
	turnFile      = "lock"
	scratchPrefix = "scratch-"
	trashPrefix   = "trash-"
	recordSuffix  = ".installed"
	lockSuffix    = ".lock"
	markPrefix    = "ran@"
)

// openLedger makes the ledger, and checks that no other user made it first.
func (s store) openLedger() error {
	if err := os.Mkdir(s.ledger(""), 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return withoutPath(err)
	}
	state, err := sys.Lstat(s.ledger(""))
	if err == nil && (!isOurs(state) || !state.Mode.IsDir()) {
		return fmt.Errorf("%s %w", s.ledger(""), errForeign)
	}
	return err
}

func (s store) ledgerNames() (names []string) {
	items, _ := os.ReadDir(s.ledger(""))
	for _, item := range items {
		names = append(names, item.Name())
	}
	return names
}

func (s store) newName(prefix string) string {
	return s.ledger(prefix + strconv.FormatUint(rand.Uint64(), 36))
}

// discard deletes a folder. Moving it first means that nobody finds half of it under its name.
func (s store) discard(dir string) {
	trash := s.newName(trashPrefix)
	if os.Rename(dir, trash) == nil {
		_ = os.RemoveAll(trash)
	}
}

// withScratch runs work with an empty folder. When the disk is full, idle trees give way and work runs again.
func (s store) withScratch(work func(scratch string) error) error {
	err := s.tryWithScratch(work)
	for _, free := range []func(store) bool{store.removeUninstalled, store.hollowInstalled} {
		if sys.IsDiskFull(err) && s.onThisDisk(free) {
			err = s.tryWithScratch(work)
		}
	}
	if sys.IsDiskFull(err) {
		return withoutPath(err)
	}
	return err
}

func (s store) tryWithScratch(work func(scratch string) error) error {
	if err := s.openLedger(); err != nil {
		return err
	}
	endTurn, err := s.takeTurn()
	if err != nil {
		return withoutPath(err)
	}
	defer endTurn()
	scratch := s.newName(scratchPrefix)
	if err := os.Mkdir(scratch, 0o755); err != nil {
		return withoutPath(err)
	}
	defer os.RemoveAll(scratch)
	return work(scratch)
}

const (
	pollEvery  = 10 * time.Millisecond
	beatEvery  = 250 * time.Millisecond
	stallPolls = 300 // Polls are counted, since the clock also runs while the waiting process is suspended.
)

// takeTurn waits until no other run is writing in the store, so that many first runs unpack once.
// That only saves work. So the holder keeps touching the lock, and a run that sees it stop, as
// after Ctrl-Z, goes ahead without it.
func (s store) takeTurn() (end func(), err error) {
	file := s.ledger(turnFile)
	lock, err := sys.LockFile(file)
	var lastBeat time.Time
	for silent := 0; errors.Is(err, sys.ErrLocked); silent++ {
		state, _ := sys.Lstat(file)
		if !state.Modified.Equal(lastBeat) {
			lastBeat, silent = state.Modified, 0
		} else if silent > stallPolls {
			return func() {}, nil
		}
		time.Sleep(pollEvery)
		lock, err = sys.LockFile(file)
	}
	if err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		for {
			select {
			case now := <-time.After(beatEvery):
				_ = os.Chtimes(file, now, now)
			case <-ended:
				return
			}
		}
	}()
	// These are from killed runs. A run that went ahead without the lock starts again.
	if lock.Held {
		s.clearLeftovers()
	}
	return func() {
		close(ended)
		lock.Release()
	}, nil
}

// clearLeftovers takes the trash first, so that runs which are killed while they clear up add nothing to it.
func (s store) clearLeftovers() {
	names := s.ledgerNames()
	for _, name := range names {
		if strings.HasPrefix(name, trashPrefix) && isFolder(s.ledger(name)) { // A file is another run's draft.
			_ = os.RemoveAll(s.ledger(name))
		}
	}
	for _, name := range names {
		if strings.HasPrefix(name, scratchPrefix) {
			s.discard(s.ledger(name))
		}
	}
}
