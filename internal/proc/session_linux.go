package proc

import "syscall"

// ownSession also ends the program when this process is killed, so that an install does not run on into the next build.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
