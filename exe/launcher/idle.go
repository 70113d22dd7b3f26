package launcher

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/sys"
)

// lockIdle locks one of this user's trees for a change. It returns nil if something runs from it, or that cannot be told.
func (s store) lockIdle(name string) *sys.Lock {
	if state, err := sys.Lstat(s.path(name)); err != nil || !isOurs(state) || s.openLedger() != nil {
		return nil
	}
	lock, err := s.lockTree(name, true)
	if err != nil {
		return nil
	}
	if !lock.Held || s.ranOutOfSight(name) || s.mayBeRunning(name) {
		lock.Release()
		return nil
	}
	return lock
}

// mayBeRunning looks for the processes that hold no lock: daemons that the app detached, and
// programs that were started by a saved path, which may lead through an upgrade's link.
func (s store) mayBeRunning(name string) bool {
	words, err := sys.RunningCommands()
	if err != nil {
		return true
	}
	dirs := []string{s.path(name)}
	for link, target := range s.links() {
		if target == name {
			dirs = append(dirs, s.path(link))
		}
	}
	all := strings.Join(words, "\x00")
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.Contains(all, dir+string(filepath.Separator)) })
}

// mark names an empty file which says that a tree was run here. A list of processes shows only one
// container of one machine, and spells paths as that container does. The name's parts are the
// prefix, the tree, the machine, its boot, and the container.
func (s store) mark(tree string) string {
	var machine string // On a local disk there is only one, whatever each container calls it.
	if sys.IsRemote(string(s)) {
		machine, _ = os.Hostname()
	}
	boot, container := sys.ProcessList()
	return markPrefix + tree + "@" + checksum([]byte(machine)) + "@" + checksum([]byte(boot)) + "@" +
		checksum([]byte(container+string(s)))
}

func (s store) markRun(tree string) {
	file := s.ledger(s.mark(tree))
	if !exists(file) && s.openLedger() == nil {
		_ = os.WriteFile(file, nil, 0o600)
	}
}

// ranOutOfSight reports whether a tree may have left a daemon in another container, or on another machine.
func (s store) ranOutOfSight(tree string) bool {
	s.forgetRuns()
	ours := s.mark(tree)
	return slices.ContainsFunc(s.ledgerNames(), func(name string) bool {
		return strings.HasPrefix(name, markPrefix+tree+"@") && name != ours
	})
}

// forgetRuns deletes the marks of trees that are gone, and those that a restart has made void.
func (s store) forgetRuns() {
	const tree, machine, boot = 1, 2, 3
	ours := strings.Split(s.mark(""), "@")
	for _, name := range s.ledgerNames() {
		mark := strings.Split(name, "@")
		if !strings.HasPrefix(name, markPrefix) || len(mark) != len(ours) {
			continue
		}
		// Neither sign is enough alone: a clock can jump, and without /proc the boot is unknown.
		state, _ := sys.Lstat(s.ledger(name))
		restarted := mark[machine] == ours[machine] && mark[boot] != ours[boot] && state.Modified.Before(sys.BootTime())
		if restarted || !isFolder(s.path(mark[tree])) {
			_ = os.Remove(s.ledger(name))
		}
	}
}
