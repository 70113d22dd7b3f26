package launcher

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

// An installation is an executable at one path. Installers replace it there when they upgrade it.
type installation struct {
	path    string // "" where the system does not tell
	edition string // the file's size and time, which change when it is replaced
}

func thisInstallation() installation {
	path, _ := sys.Executable()
	return installationAt(path)
}

func installationAt(path string) installation {
	info, err := os.Stat(path)
	if err != nil {
		return installation{}
	}
	return installation{path: path, edition: fmt.Sprint(info.Size(), info.ModTime().UnixNano())}
}

// isCurrent reports whether the executable has been neither replaced nor deleted.
func (i installation) isCurrent() bool { return i.path != "" && installationAt(i.path) == i }

// A record says which tree an installation ran last. Its file holds the fields, with NULs between.
type record struct {
	installation
	tree   string
	former []string // the trees that it ran before an upgrade, until they are gone
}

func readRecord(file string) record {
	data, _ := sys.ReadFile(file)
	fields := strings.Split(string(data), "\x00")
	if len(fields) < 3 || slices.ContainsFunc(fields[2:], func(name string) bool { return !isTreeName(name) }) {
		return record{}
	}
	return record{installation: installation{path: fields[0], edition: fields[1]}, tree: fields[2], former: fields[3:]}
}

func (r record) String() string {
	return strings.Join(append([]string{r.path, r.edition, r.tree}, r.former...), "\x00")
}

// withPayload returns the result of use, or false if the executable no longer holds the payload of the record's tree.
func (r record) withPayload(use func(*payload.Reader) bool) bool {
	file, err := os.Open(r.path)
	if err != nil {
		return false
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	packed, err := payload.Find(file, size)
	return err == nil && strings.HasPrefix(r.tree, treeName(packed)) && use(packed)
}

func (s store) recordFile(self installation, t *tree) string {
	return s.ledger(t.payload.Launch.Name + "-" + checksum([]byte(self.path)) + recordSuffix)
}

// records returns the store's records, by their files.
func (s store) records() map[string]record {
	records := map[string]record{}
	for _, name := range s.ledgerNames() {
		if strings.HasSuffix(name, recordSuffix) {
			records[s.ledger(name)] = readRecord(s.ledger(name))
		}
	}
	return records
}

// installedTrees names the trees whose executable is still installed somewhere.
func (s store) installedTrees() map[string]bool {
	installed := map[string]bool{}
	for _, r := range s.records() {
		// Installing the same version again gives a new file with the same payload.
		if r.isCurrent() || r.withPayload(func(*payload.Reader) bool { return true }) {
			installed[r.tree] = true
		}
	}
	return installed
}

// recordRun notes that an installation runs a tree, and retires the trees that it ran before. With
// nothing to retire, a later run reads one small file. It is housekeeping: what fails is left for next time.
func (s store) recordRun(self installation, t *tree) {
	file := s.recordFile(self, t)
	was := readRecord(file)
	now := record{installation: self, tree: t.name}
	// If the executable was replaced while this run unpacked, this version must not retire the newer one.
	if was.String() == now.String() || !self.isCurrent() || s.openLedger() != nil {
		return
	}
	if was.path == self.path {
		now.former = append(slices.Clone(was.former), was.tree)
		now.former = slices.DeleteFunc(now.former, func(old string) bool { return old == t.name })
	}
	save := func() {
		draft, text := s.newName(trashPrefix), now.String()
		if text != was.String() && os.WriteFile(draft, []byte(text), 0o600) == nil {
			_ = sys.MoveNew(draft, file)
		}
	}
	save() // From here on, the old record does not count as an installation.
	if len(now.former) > 0 {
		was, now.former = now, slices.Clone(now.former)
		installed := s.installedTrees()
		now.former = slices.DeleteFunc(now.former, func(old string) bool { return !installed[old] && s.retire(old, t.dir) })
		save()
	}
}

// retire replaces an old version's tree with a link to its successor's folder, so that the paths which the app
// saved in hooks and settings lead to the new version. It reports false if the tree is in use.
func (s store) retire(old, successor string) bool {
	if _, err := os.Readlink(s.path(old)); err == nil {
		return true // Another installation's upgrade did it.
	}
	if isFolder(s.path(old)) && !s.removeIfIdle(old) {
		return false
	}
	_ = sys.LinkFolder(s.path(old), successor)
	// The system follows only so many links in a row.
	for name, target := range s.links() {
		if target == old {
			_ = sys.LinkFolder(s.path(name), successor)
		}
	}
	return true
}

// links returns the links that upgrades left, with the tree that each leads to.
func (s store) links() map[string]string {
	links := map[string]string{}
	items, _ := os.ReadDir(string(s))
	for _, item := range items {
		if item.IsDir() || !isTreeName(item.Name()) {
			continue
		}
		if target, err := os.Readlink(s.path(item.Name())); err == nil && isTreeName(filepath.Base(target)) {
			links[item.Name()] = filepath.Base(target)
		}
	}
	return links
}

// forgetUninstalled deletes the records of executables that are gone, and the links that can lead nowhere again.
func (s store) forgetUninstalled() {
	wanted := map[string]bool{}
	for file, r := range s.records() {
		if _, err := os.Stat(r.path); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(file)
			continue
		}
		for _, tree := range append(r.former, r.tree) {
			wanted[tree] = true
		}
	}
	for name, target := range s.links() {
		if wanted[target] || isFolder(s.path(target)) {
			continue
		}
		if state, err := sys.Lstat(s.path(name)); err == nil && isOurs(state) {
			_ = os.Remove(s.path(name))
		}
	}
}
