package proc_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nodewheel/internal/proc"
	"nodewheel/internal/sys"
)

// TestMain lets the test program stand in for others.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "echo":
		_ = json.NewEncoder(os.Stdout).Encode(os.Args[1:])
	case "linger":
		connection, _ := net.Dial("tcp", os.Args[1])
		time.Sleep(20 * time.Second)
		fmt.Fprint(connection, "alive")
	default:
		m.Run()
	}
}

// batch puts tool.cmd on PATH, in a folder with an awkward name. Like npm.cmd, it hands on its arguments.
func batch(t *testing.T) {
	self, err := os.Executable()
	dir := filepath.Join(t.TempDir(), "Program Files (x86)")
	script := []byte(":: a comment\r\n\"" + self + `" %*` + "\r\n")
	if err := errors.Join(err, os.Mkdir(dir, 0o755), os.WriteFile(filepath.Join(dir, "tool.cmd"), script, 0o644)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
}

func TestABatchFileGetsItsArgumentsAsText(t *testing.T) {
	batch(t)
	want := []string{"a&echo", "x@^1.0 || >2", "@a%2fb%2f", "", `C:\a b\`, "(é)", "!ROLE!"}
	out, err := proc.Command{Args: append([]string{"tool"}, want...), Env: []string{"ROLE=echo"}}.Output(t.Context())
	var got []string
	if err := errors.Join(err, json.Unmarshal([]byte(out), &got)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", out, err)
	}
	_, err = proc.Command{Args: []string{"tool", `"&echo`}, Env: []string{"ROLE=echo"}}.Output(t.Context())
	if err == nil || !strings.Contains(err.Error(), "cannot safely take") {
		t.Errorf("got %v", err)
	}
}

func TestALineOfTheShellIsNotQuotedAgain(t *testing.T) {
	batch(t)
	_, err := proc.Command{Args: sys.Shell(`tool "a b" c&& exit 3`), Env: []string{"ROLE=echo"}}.Output(t.Context())
	if err == nil || !strings.Contains(err.Error(), "exit status 3\n  "+`["a b","c"]`) {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsGrandchildren(t *testing.T) {
	batch(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	said := make(chan []byte, 1)
	go func() {
		connection, _ := listener.Accept()
		cancel()
		text, _ := io.ReadAll(connection)
		said <- text
	}()
	_, err = proc.Command{Args: []string{"tool", listener.Addr().String()}, Env: []string{"ROLE=linger"}}.Output(ctx)
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if text := <-said; len(text) > 0 {
		t.Errorf("the grandchild said %q", text)
	}
}
