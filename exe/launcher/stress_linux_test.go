package launcher_test

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"nodewheel/internal/sys"
)

var (
	stressSeed  = flag.Uint64("stress.seed", 1, "picks the steps of TestStress")
	stressSteps = flag.Int("stress.steps", 25, "the number of steps for each installation in TestStress")
)

// TestStress has two users work on three installations each, all at once. Every run that is not
// killed must print its own version, and so must every app that was running meanwhile.
func TestStress(t *testing.T) {
	m := newHost(t)
	m.sh(0, "rm -r /home/4202") // One user has a home, and one has none.
	stores := map[int]string{ann: annsCache, bob: "/var/tmp/nodewheel-4202"}

	var workers sync.WaitGroup
	for _, uid := range []int{ann, bob} {
		for i, versions := range [][]string{{app1, app2}, {app2, app1}, {other1, other2}} {
			random := rand.New(rand.NewPCG(*stressSeed, uint64(uid+10*i)))
			workers.Go(func() { work(m, uid, stores[uid], fmt.Sprintf("/opt/%d/env%d/command", uid, i), versions, random) })
		}
	}
	workers.Wait()

	for _, uid := range []int{ann, bob} {
		must(t, m.cacheClean(uid).Run())
		if left := m.sh(0, fmt.Sprintf("find /var/tmp /tmp /home -user %d -type f -size +1k", uid)); left != "" {
			t.Errorf("a last clean left %s", left)
		}
	}
}

func work(m *machine, uid int, store, command string, versions []string, random *rand.Rand) {
	t, version := m.t, versions[0]
	install(t, version, m.path(command))
	var running []func()
	for range *stressSteps {
		switch random.IntN(10) {
		case 0, 1:
			versions = []string{versions[1], versions[0]}
			version = versions[0]
			install(t, version, m.path(command))
		case 2:
			killed := m.as(uid, command)
			killed.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			if killed.Start() == nil {
				time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
				_ = sys.KillGroup(killed.Process)
				_ = killed.Wait()
			}
		case 3:
			if out, err := m.cacheClean(uid).CombinedOutput(); err != nil {
				t.Errorf("clean: %v: %s", err, out)
			}
		case 4:
			cleanLikeTmpfiles(m.path(store), random.Uint64())
		case 5:
			want, finish := version, stay(t, m.as(uid, command))
			running = append(running, func() {
				if got := finish(); got != want {
					t.Errorf("a running %s ended with %q", want, got)
				}
			})
		case 6:
			for _, finish := range running {
				finish()
			}
			running = nil
		default:
			prints(t, version, m.as(uid, command))
		}
	}
	for _, finish := range running {
		finish()
	}
	prints(t, version, m.as(uid, command))
}

// cleanLikeTmpfiles deletes some files of each tree. As systemd-tmpfiles does, it leaves out a folder that is locked.
func cleanLikeTmpfiles(store string, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	items, _ := os.ReadDir(store)
	for _, item := range items {
		if !item.IsDir() || strings.HasPrefix(item.Name(), ".") {
			continue
		}
		tree := filepath.Join(store, item.Name())
		lock, err := sys.LockFolder(tree, "", true)
		if err != nil {
			continue
		}
		_ = filepath.WalkDir(tree, func(path string, item fs.DirEntry, err error) error {
			if err == nil && !item.IsDir() && random.IntN(5) == 0 {
				_ = os.Remove(path)
			}
			return nil
		})
		lock.Release()
	}
}
