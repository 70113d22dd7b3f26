package sys

import "syscall"

// OwnSession starts a program away from the terminal, at the head of a group that KillGroup can end.
func OwnSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
