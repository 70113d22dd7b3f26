package launcher_test

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestManyFirstRunsAtOnce(t *testing.T) {
	base := filepath.Join(folder(t, 0o755), "not", "yet made")
	var runs sync.WaitGroup
	for range 32 {
		runs.Go(func() { wantWhole(t, app(in(base))) })
	}
	runs.Wait()
	onlyTree(t, base)
}

func TestKillAtAnyMoment(t *testing.T) {
	base := folder(t, 0o755)
	interrupted := 0
	// Each run starts on what the last one left, and is killed later, until one gets through.
	for wait := time.Millisecond; ; wait += wait/3 + time.Millisecond {
		cmd := app(in(base))
		must(t, cmd.Start())
		time.Sleep(wait)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		list := names(t, base)
		if slices.ContainsFunc(list, func(name string) bool { return !strings.Contains(name, "nodewheel") }) {
			break
		}
		if len(list) > 0 {
			interrupted++
			if partial := names(t, filepath.Join(base, list[0])); len(partial) > 1 {
				t.Fatalf("killed runs pile up: %q", partial)
			}
		}
	}
	if interrupted == 0 {
		t.Error("no kill came while unpacking")
	}
	wantWhole(t, app(in(base)))
}

func TestFullDisk(t *testing.T) {
	base := folder(t, 0o755)
	for _, limit := range []string{"size=20m", "nr_inodes=100"} {
		script := `mount -t tmpfs -o mode=755,` + limit + ` none "$NODEWHEEL_UNPACK_DIR"; trap 'ls -A "$NODEWHEEL_UNPACK_DIR"' EXIT; "$@"`
		if left := wantRefusal(t, mounted(t, script, app(in(base))), base+": no space left on device", "NODEWHEEL_UNPACK_DIR"); left != "" {
			t.Errorf("left behind: %s", left)
		}
	}
}

func TestDamagedExecutable(t *testing.T) {
	sound, err := os.ReadFile(executable)
	must(t, err)
	start := bytes.Index(sound, []byte("\x89NW\x00nodewheel"))
	for _, at := range []int{start, start + 25, start + 1000, start + 20<<20} {
		damaged, base := slices.Clone(sound), folder(t, 0o755)
		damaged[at] ^= 1
		cmd := app(in(base))
		cmd.Path = filepath.Join(t.TempDir(), "damaged")
		must(t, os.WriteFile(cmd.Path, damaged, 0o755))
		wantRefusal(t, cmd, "the executable is damaged", "install or download it again")
		if left := names(t, base); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	}
}

func TestOldVersionsAreRemovedUnlessRunningOrKept(t *testing.T) {
	base := folder(t, 0o755)
	// Renaming a tree makes it another version's.
	retire := func(id string, days int) {
		fresh, _ := filepath.Glob(filepath.Join(base, "app-*"))
		old := filepath.Join(base, "old-"+strings.Repeat(id, 16))
		must(t, os.Rename(fresh[0], old))
		used := time.Now().AddDate(0, 0, -days)
		must(t, os.Chtimes(filepath.Join(old, ".nodewheel-stamp"), used, used))
	}
	running := app(in(base))
	running.Args = append(running.Args, "stay")
	stdin, _ := running.StdinPipe()
	stdout, _ := running.StdoutPipe()
	must(t, running.Start())
	_, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	retire("a", 40)
	must(t, app(in(base), unpackOnly).Run())
	retire("b", 40)
	wantWhole(t, app(in(base)))
	retire("c", 20)
	wantWhole(t, app(in(base)))
	retire("d", 40)
	theirs := filepath.Join(base, "old-"+strings.Repeat("e", 16))
	must(t, os.Mkdir(theirs, 0o755))
	must(t, os.Chtimes(theirs, time.Unix(1, 0), time.Unix(1, 0)))

	left := func() (ids string) {
		for _, name := range names(t, base) {
			if id, isOld := strings.CutPrefix(name, "old-"); isOld {
				ids += id[:1]
			}
		}
		return ids
	}
	wantWhole(t, app(in(base)))
	if left() != "abce" {
		t.Errorf("while a runs, %q are left", left())
	}

	// With no new version to unpack, the first run of a day does the removing.
	must(t, stdin.Close())
	must(t, running.Wait())
	current, _ := filepath.Glob(filepath.Join(base, "app-*", ".nodewheel-stamp"))
	must(t, os.Chtimes(current[0], time.Time{}, time.Now().AddDate(0, 0, -50)))
	wantWhole(t, app(in(base)))
	if left() != "bce" {
		t.Errorf("after a has ended, %q are left", left())
	}
}
