//go:build unix

package sys

import (
	"os"
	"syscall"
)

// VenvBin is the folder of a Python environment that holds its commands.
const VenvBin = "bin"

// Python is the usual name of Python 3 on PATH.
const Python = "python3"

// ExeSuffix ends the name of this system's programs.
const ExeSuffix = ""

// Shell is the command that runs a line of the system's shell.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// KillGroup ends a process that was started with OwnSession, and all that it started.
func KillGroup(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }

// AskToEnd ends a process, but lets it clean up first.
func AskToEnd(p *os.Process) error { return p.Signal(syscall.SIGTERM) }
