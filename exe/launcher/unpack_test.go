package launcher_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"nodewheel/internal/sys"
)

func TestManyFirstRunsUnpackOneNode(t *testing.T) {
	store := filepath.Join(folder(t), "not", "yet made")
	var runs sync.WaitGroup
	for i := range 18 {
		version := []string{app1, app2, other1}[i%3]
		cmd := in(store, executable(t, version))
		runs.Go(func() { prints(t, version, cmd) })
	}
	runs.Wait()
	all := trees(t, store)
	if len(all) != 3 || len(leftovers(store)) > 0 {
		t.Fatalf("the store holds %q and %q", all, leftovers(store))
	}
	const node = "node/bin/node" + sys.ExeSuffix
	for _, tree := range all {
		isClone := runtime.GOOS == "darwin" // Nothing tells one from a copy.
		if !isClone && !os.SameFile(stat(t, tree, node), stat(t, all[0], node)) {
			t.Errorf("%s has a Node of its own", tree)
		}
	}
}

func TestADamagedNodeIsNotShared(t *testing.T) {
	store := folder(t)
	node, err := os.OpenFile(pathsOf(t, in(store, executable(t, app1))).Node, os.O_WRONLY, 0)
	must(t, err)
	_, err = node.WriteAt(make([]byte, 4096), 0)
	must(t, err)
	must(t, node.Close())
	prints(t, other1, in(store, executable(t, other1)))
}

func TestKillAtAnyMoment(t *testing.T) {
	store := folder(t)
	interrupted := 0
	// Each run starts on what the last one left, and is killed later, until one gets through.
	for wait := time.Millisecond; len(trees(t, store)) == 0; wait += wait/3 + time.Millisecond {
		cmd := in(store, executable(t, app1))
		must(t, cmd.Start())
		time.Sleep(wait)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		partial := leftovers(store)
		if interrupted += len(partial); len(partial) > 2 {
			t.Fatalf("killed runs pile up: %q", partial)
		}
	}
	if interrupted == 0 {
		t.Error("no kill came while unpacking")
	}
	prints(t, app1, in(store, executable(t, app1)))
}

func TestDamagedExecutable(t *testing.T) {
	sound, err := os.ReadFile(executable(t, app1))
	must(t, err)
	start := bytes.Index(sound, []byte("\x89NW\x00nodewheel"))
	for _, at := range []int{start, start + 25, start + 1000, start + 20<<20} {
		damaged, store := slices.Clone(sound), folder(t)
		damaged[at] ^= 1
		program := filepath.Join(t.TempDir(), "damaged"+sys.ExeSuffix)
		must(t, os.WriteFile(program, damaged, 0o755))
		if signed := bytes.HasPrefix(sound, []byte("\xcf\xfa\xed\xfe")); signed {
			// macOS may end a program whose signature fails before it can say anything.
			if in(store, program).Run() == nil {
				t.Error("a damaged executable ran")
			}
			continue
		}
		refuses(t, in(store, program), "the executable is damaged", "install or download it again")
		holds(t, store)
	}
}
