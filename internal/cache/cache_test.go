package cache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "nodewheel/internal/testkit/cleanenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Cache {
	c, err := Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// keep adds an entry that was last used some days ago. Its bytes are a hole, so it costs no disk.
func keep(t *testing.T, c *Cache, kind Kind, key string, size int64, days time.Duration) {
	must(t, c.Put(kind, key, nil))
	must(t, os.Truncate(c.path(kind, key), size))
	must(t, os.Chtimes(c.path(kind, key), time.Time{}, time.Now().Add(-days*24*time.Hour)))
}

func wantKeys(t *testing.T, c *Cache, want string) {
	t.Helper()
	var keys []string
	for _, e := range list(c.root, kinds) {
		keys = append(keys, filepath.Base(e.path))
	}
	if got := strings.Join(keys, " "); got != want {
		t.Errorf("the cache holds %q, want %q", got, want)
	}
}

func TestTheLeastRecentlyUsedGoWhenItIsFull(t *testing.T) {
	c := open(t, t.TempDir())
	keep(t, c, Node, "new", maxBytes/2, 1)
	keep(t, c, Frames, "fits", maxBytes/2, 2)
	keep(t, c, Packages, "over", 1, 3)
	keep(t, c, Scratch, "remains", maxBytes, 0)
	must(t, c.Close())
	wantKeys(t, c, "new fits")
}

func TestWhatIsLongUnusedGoes(t *testing.T) {
	c := open(t, t.TempDir())
	for key, days := range map[string]time.Duration{"recent": 29, "old": 31, "read": 31} {
		keep(t, c, Frames, key, 1, days)
	}
	c.Get(Frames, "read")
	dir, err := c.Folder(t.Context(), Frames, "found", nil, func(string) error { return nil })
	must(t, errors.Join(err, os.Chtimes(dir, time.Time{}, time.Now().AddDate(0, 0, -31))))
	_, err = c.Folder(t.Context(), Frames, "found", nil, nil)
	must(t, err)
	must(t, c.Close())
	wantKeys(t, c, "found read recent")
}

func TestItIsMeasuredOnceAnHour(t *testing.T) {
	dir := t.TempDir()
	must(t, open(t, dir).Close())
	c := open(t, dir)
	keep(t, c, Frames, "over", maxBytes+1, 0)
	keep(t, c, Scratch, "remains", 1, 0)
	must(t, c.Close())
	wantKeys(t, c, "over")
	must(t, os.Chtimes(filepath.Join(c.root, "measured"), time.Time{}, time.Now().Add(-measureEvery)))
	must(t, open(t, dir).Close())
	wantKeys(t, c, "")
}

func TestNothingGoesWhileABuildRuns(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "node", "mine")
	must(t, os.MkdirAll(mine, 0o755))
	ended, running := open(t, dir), open(t, dir)
	keep(t, running, Frames, "old", 1, 31)
	keep(t, running, Frames, "new", 1, 0)
	must(t, ended.Close())
	if err := Clean(dir); err == nil || !strings.Contains(err.Error(), "running build") {
		t.Errorf("got %v", err)
	}
	wantKeys(t, running, "new old")
	must(t, running.Close())
	wantKeys(t, running, "new")
	must(t, Clean(dir))
	wantKeys(t, running, "")
	_, err := os.Stat(mine)
	must(t, err)
}

func TestAFolderIsWholeOrAbsent(t *testing.T) {
	c := open(t, t.TempDir())
	broken := errors.New("broken")
	for _, step := range []struct {
		damage, write, want string
		pins                map[string]string
		filled              error
	}{
		{write: "half", filled: broken},
		{write: "first", want: "first"},
		{write: "unasked", want: "first"},
		{write: "unasked", want: "first", pins: map[string]string{"f": fmt.Sprintf("%x", sha256.Sum256([]byte("first")))}},
		{write: "repinned", want: "repinned", pins: map[string]string{"f": "another"}},
		{damage: "echo >> f", write: "changed", want: "changed"},
		{damage: "rm f", write: "removed", want: "removed"},
		{damage: "touch g", write: "added", want: "added"},
		{damage: "chmod +x f", write: "mode", want: "mode"},
	} {
		if step.damage != "" {
			must(t, exec.Command("sh", "-c", `cd "$0" && `+step.damage, c.path(Node, "k")).Run())
		}
		_, err := c.Folder(t.Context(), Node, "k", step.pins, func(dir string) error {
			return errors.Join(os.WriteFile(dir+"/f", []byte(step.write), 0o644), step.filled)
		})
		if got, _ := os.ReadFile(c.path(Node, "k/f")); string(got) != step.want || !errors.Is(err, step.filled) {
			t.Errorf("%+v: got %q, %v", step, got, err)
		}
	}
}

func TestAnUnfitFolderIsRefusedWithTheRemedy(t *testing.T) {
	unlockable := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(shelves(unlockable), "lock"), 0o755))
	for _, dir := range []string{t.TempDir() + "/a:b", t.TempDir() + "/a;b", unlockable} {
		if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), DirEnv) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}
