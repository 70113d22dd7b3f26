//go:build unix

package release_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"nodewheel/internal/testkit/toolbox"
)

// slowBuild starts a build, and returns once its build command has written a line to the pipe
// ../alive. What is left to read of that pipe ends when its last writer does.
func slowBuild(t *testing.T, cmd *exec.Cmd, script string) (alive io.Reader) {
	t.Helper()
	if err := toolbox.WriteFiles(cmd.Dir, map[string]string{"nodewheel.toml": fmt.Sprintf("app.build = %q", script)}); err != nil {
		t.Fatal(err)
	}
	name := filepath.Join(filepath.Dir(cmd.Dir), "alive")
	if err := errors.Join(syscall.Mkfifo(name, 0o600), cmd.Start()); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pipe.Close() })
	lines := bufio.NewReader(pipe)
	_, _ = lines.ReadString('\n')
	return lines
}

func TestInterruptLeavesNoFileOrChild(t *testing.T) {
	t.Parallel()
	cmd := command(t, hello(t), nodewheel, "build", "--verbose")
	tee, _ := cmd.StderrPipe()
	alive := slowBuild(t, cmd, "(echo started; exec sleep 600) > ../alive & wait")
	_ = tee.Close() // Ctrl-C ends the whole pipeline.
	_ = cmd.Process.Signal(os.Interrupt)
	_, _ = io.ReadAll(alive)
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 130 {
		t.Error(cmd.ProcessState)
	}
	if left := run(t, cmd.Dir, "find", "dist-exe", "dist-python", "-mindepth", "1", "!", "-name", ".gitignore"); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
}

func TestAKilledBuildTakesItsChildAlong(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can do this")
	}
	cmd := command(t, hello(t), nodewheel, "exe")
	alive := slowBuild(t, cmd, `exec node -e "console.log(); setTimeout(console.log, 20000, 'alive')" > ../alive`)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if said, _ := io.ReadAll(alive); len(said) > 0 {
		t.Errorf("the child said %q", said)
	}
}

func TestUnderNohupAHangupIsIgnored(t *testing.T) {
	t.Parallel()
	cmd := command(t, hello(t), "nohup", nodewheel, "exe")
	slowBuild(t, cmd, "kill -HUP $PPID; echo sent > ../alive; sleep 1; exit 3")
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 1 {
		t.Error(cmd.ProcessState)
	}
}

func TestAnUnreadResultIsNoError(t *testing.T) {
	t.Parallel()
	head, stdout, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	_ = head.Close()
	var stderr strings.Builder
	cmd := command(t, hello(t), nodewheel, "build", "--dry-run")
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	_ = cmd.Run()
	if cmd.ProcessState.ExitCode() != 141 || stderr.Len() > 0 {
		t.Error(cmd.ProcessState, &stderr)
	}
}

func TestOnATerminal(t *testing.T) {
	t.Parallel()
	onTerminal := func(dir string, env ...string) string {
		cmd := command(t, dir, nodewheel, "build")
		cmd.Env = append(append(os.Environ(), "TERM=xterm"), env...)
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 80})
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
	plain := onTerminal(t.TempDir(), "NO_COLOR=1")
	if !strings.HasPrefix(plain, "error: ") || strings.Contains(plain, "\x1b") {
		t.Errorf("with NO_COLOR: %q", plain)
	}
	for line := range strings.SplitSeq(plain, "\r\n") {
		if len(line) > 80 && strings.Contains(line, " ") {
			t.Errorf("wider than the terminal: %q", line)
		}
	}
}
