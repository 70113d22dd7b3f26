// A launcher is too short-lived to need the goroutine that watches the number of CPUs.
//go:debug updatemaxprocs=0

// The main package of every executable. Package stub compiles it once for each platform.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"nodewheel/exe/launcher"
	"nodewheel/exe/stub/attached"
	"nodewheel/internal/sys"
)

// cannotStart is the status that shells give a command that cannot be run.
const cannotStart = 126

func main() {
	payload, size := attached.Payload()
	alias, isAlias := attached.ReadAlias(payload, size)
	if !isAlias {
		launcher.Main(payload, size)
		return
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", alias.Command, follow(alias))
	os.Exit(cannotStart)
}

// follow becomes the executable that alias names. It returns only on failure.
func follow(alias attached.Alias) error {
	self, err := sys.Executable()
	if err != nil {
		return err
	}
	dir := filepath.Dir(self)
	sibling := filepath.Join(dir, alias.Sibling)
	if err := os.Setenv(launcher.CommandEnv, alias.Command); err != nil {
		return err
	}
	// Executables of payload formats 1 and 2, which a wheel may hold, pick their command by argv[0] alone.
	err = sys.Exec(sibling, []string{filepath.Join(dir, alias.Command)}, os.Environ())
	return fmt.Errorf("cannot start %s: %w; install the package again", sibling, err)
}
