//go:build unix

package proc

import "os/exec"

// spellLine has nothing to do here: a program gets its arguments as a list.
func spellLine(*exec.Cmd) error { return nil }
