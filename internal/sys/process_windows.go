package sys

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// VenvBin is the folder of a Python environment that holds its commands.
const VenvBin = "Scripts"

// Python is the usual name of Python 3 on PATH.
const Python = "python"

// ExeSuffix ends the name of this system's programs.
const ExeSuffix = ".exe"

// Shell is the command that runs a line of the system's shell. Run it with package proc, which
// knows that cmd.exe takes the line unquoted.
func Shell(line string) []string { return []string{systemProgram("cmd.exe"), "/d", "/s", "/c", line} }

// OwnSession starts a program away from the terminal, so that Ctrl-C does not reach it.
func OwnSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// KillGroup ends a process that was started with OwnSession, and all that it started.
func KillGroup(p *os.Process) error {
	taskkill := systemProgram("taskkill.exe")
	args := []string{taskkill, "/f", "/t", "/pid", strconv.Itoa(p.Pid)}
	killer, err := os.StartProcess(taskkill, args, &os.ProcAttr{Files: make([]*os.File, 3), Sys: OwnSession()})
	if err == nil {
		_, err = killer.Wait()
	}
	return err
}

// AskToEnd ends a process, but lets it clean up first. Windows has no signal for that, and needs
// none: a process on our terminal got the same Ctrl-C as we did.
func AskToEnd(*os.Process) error { return nil }

// systemProgram does not search PATH, which a caller may have emptied.
func systemProgram(name string) string {
	dir, _ := windows.GetSystemDirectory()
	return filepath.Join(dir, name)
}
