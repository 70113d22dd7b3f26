package release_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"nodewheel/testdata/toolbox"
)

func TestInterruptLeavesNoFileOrChild(t *testing.T) {
	t.Parallel()
	dir := hello(t)
	if err := toolbox.WriteFiles(dir, map[string]string{"nodewheel.toml": `app.build = "(echo started; exec sleep 600) > ../alive & wait"`}); err != nil {
		t.Fatal(err)
	}
	// The build's grandchild holds this pipe open for as long as it lives.
	alive := filepath.Join(filepath.Dir(dir), "alive")
	if err := syscall.Mkfifo(alive, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(nodewheel, "build")
	cmd.Dir, cmd.Env = dir, toolbox.Environ()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.Open(alive)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	lines := bufio.NewReader(pipe)
	_, _ = lines.ReadString('\n')
	_ = cmd.Process.Signal(os.Interrupt)
	_, _ = io.ReadAll(lines)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Error(cmd.ProcessState)
	}
	if left := run(t, dir, "find", "dist-exe", "dist-python", "-mindepth", "1", "!", "-name", ".gitignore"); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
}

func TestOnATerminal(t *testing.T) {
	t.Parallel()
	onTerminal := func(dir string, env ...string) string {
		cmd := exec.Command(nodewheel, "build")
		cmd.Dir, cmd.Env = dir, append(append(toolbox.Environ(), "TERM=xterm", "NO_COLOR="), env...)
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()
		out, _ := io.ReadAll(terminal)
		_ = cmd.Wait()
		return string(out)
	}
	app := hello(t)
	if err := toolbox.WriteFiles(app, map[string]string{"nodewheel.toml": `app.build = "sleep 1"`}); err != nil {
		t.Fatal(err)
	}
	// A bar is redrawn by moving the cursor up.
	wantIn(t, onTerminal(app), "build the app", "A\x1b[J", "dist-python/hello-0.0.1", "pip install")
	wantIn(t, onTerminal(t.TempDir()), "\x1b[31;1merror:")
	if plain := onTerminal(t.TempDir(), "NO_COLOR=1"); !strings.HasPrefix(plain, "error: ") || strings.Contains(plain, "\x1b") {
		t.Errorf("with NO_COLOR: %q", plain)
	}
}
