// Command env is a small env(1) for Wine: env NAME=value... PROGRAM ARG... It also copies the standard
// streams through Windows pipes, since Node cannot use the Unix pipes that Wine hands on.
package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func main() {
	args := os.Args[1:]
	for ; strings.Contains(args[0], "=") && !strings.HasPrefix(args[0], "/"); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		check(os.Setenv(name, value))
	}
	if strings.HasPrefix(args[0], "/") {
		args[0] = "Z:" + args[0]
	}
	cmd := exec.Command(filepath.FromSlash(args[0]), args[1:]...)
	// os/exec makes a pipe for whatever is not a file.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = io.MultiWriter(os.Stdout), io.MultiWriter(os.Stderr), time.Second
	stdin, err := cmd.StdinPipe()
	check(err)
	check(cmd.Start())
	go func() {
		_, _ = io.Copy(stdin, os.Stdin)
		_ = stdin.Close()
	}()
	_ = cmd.Wait()
	os.Exit(int(min(uint32(cmd.ProcessState.ExitCode()), 255)))
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "env:", err)
		os.Exit(127)
	}
}
