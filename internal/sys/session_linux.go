package sys

import "syscall"

// OwnSession starts a program away from the terminal, at the head of a group that KillGroup can end.
// The program also ends when this process is killed, so that an install does not run on into the next build.
func OwnSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
