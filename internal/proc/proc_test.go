//go:build unix

package proc_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
)

func TestAFailureQuotesTheLastWords(t *testing.T) {
	_, err := proc.Command{Args: []string{"/bin/sh", "-c", "seq 100; echo $WORD >&2; exit 3"}, Env: []string{"WORD=why"}}.Output(t.Context())
	if err == nil || !strings.Contains(err.Error(), "exit status 3\n  62\n") || !strings.HasSuffix(err.Error(), "100\n  why") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsGrandchildren(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	stopped, said := errors.New("stopped"), make(chan []byte, 1)
	go func() {
		file, _ := os.Open(pipe) // This waits for the grandchild.
		defer file.Close()
		cancel(stopped)
		text, _ := io.ReadAll(file)
		said <- text
	}()
	_, err := proc.Command{Args: []string{"sh", "-c", `(sleep 20; echo alive) > "$0" & wait`, pipe}}.Output(ctx)
	if text := <-said; !errors.Is(err, stopped) || len(text) > 0 {
		t.Errorf("got %v, and the grandchild said %q", err, text)
	}
}

func TestAnInteractiveProgramMayCleanUp(t *testing.T) {
	lock := filepath.Join(t.TempDir(), "lock")
	if err := syscall.Mkfifo(lock, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(lock) // This waits for the trap.
		cancel()
	}()
	script := `trap 'rm "$0"; exit' TERM; : > "$0"; while :; do sleep 0.05; done`
	_, err := proc.Command{Args: []string{"sh", "-c", script, lock}, Interactive: true}.Output(ctx)
	if _, left := os.Stat(lock); !errors.Is(err, context.Canceled) || left == nil {
		t.Errorf("got %v; the lock is left: %t", err, left == nil)
	}
}

// lines is a reporter that passes on a program's output.
type lines struct {
	progress.Reporter
	heard chan string
}

func (lines) Detail(string)        {}
func (l lines) Output(line string) { l.heard <- line }

func TestALoggedProgramIsHeardWhileItHangs(t *testing.T) {
	reporter := lines{heard: make(chan string, 9)}
	ctx, cancel := context.WithCancel(progress.With(t.Context(), reporter))
	const script = `echo https://ann:secret@example.invalid/ >&2; printf 'waiting for'; sleep 600`
	var running sync.WaitGroup
	running.Go(func() { _, _ = proc.Command{Args: []string{"sh", "-c", script}, Logged: true}.Output(ctx) })
	defer running.Wait()
	defer cancel()
	for _, want := range []string{"https://***@example.invalid/", "waiting for"} {
		if got := <-reporter.heard; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoProgramGetsWhatPublishes(t *testing.T) {
	for name, value := range map[string]string{
		"TWINE_PASSWORD": "x", "UV_PUBLISH_TOKEN": "x", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "x", "PYPI_ID_TOKEN": "x",
		"TWINE_REPOSITORY_URL": "https://ann:x@example.invalid/", "MINE": "pypi-AgE" + strings.Repeat("x", 60), "NPM_TOKEN": "kept",
	} {
		t.Setenv(name, value)
		got, _ := proc.Command{Args: []string{"printenv", name}}.Output(t.Context())
		if (got != "") != (value == "kept") {
			t.Errorf("%s is %q", name, got)
		}
	}
}
