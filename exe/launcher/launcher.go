// Package launcher is the program inside every executable. It unpacks the payload once, checks
// on each run that the files are still there, and replaces itself with Node. It imports little,
// since every import costs each start some time.
package launcher

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"nodewheel/exe/payload"
)

// The settings of a built executable.
const (
	UnpackDirEnv  = "NODEWHEEL_UNPACK_DIR"
	UnpackOnlyEnv = "NODEWHEEL_UNPACK_ONLY"
)

// cannotStart is the status that shells give a command that cannot be run.
const cannotStart = 126

// Main runs the app in an embedded payload. It returns only after unpacking alone was asked for.
func Main(source io.ReaderAt, size int64) {
	err := run(source, size)
	if errors.Is(err, payload.ErrDamaged) {
		err = fmt.Errorf("%w; install or download it again", err)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(cannotStart)
	}
}

func run(source io.ReaderAt, size int64) error {
	r, err := payload.NewReader(source, size)
	if err != nil {
		return err
	}
	unpackOnly := os.Getenv(UnpackOnlyEnv) == "1"
	// Files get the same modes whoever unpacks them, so that root can do it for other users.
	userMask := syscall.Umask(0o022)
	var refusals []string
	// A copy in a later place is used before a new one is made: an earlier place may be full.
	for _, create := range []bool{false, true} {
		for _, p := range places(treeName(r)) {
			t, err := prepare(r, p, create, unpackOnly)
			if err == nil && unpackOnly {
				_, err := fmt.Println(t.dir)
				return err
			}
			if err == nil {
				syscall.Umask(userMask)
				err = start(t, r.Launch)
				syscall.Umask(0o022)
				t.close()
				if !errors.Is(err, syscall.EACCES) && !errors.Is(err, syscall.EPERM) {
					return err
				}
			}
			if errors.Is(err, payload.ErrDamaged) {
				return err
			}
			if refusal := fmt.Sprintf("\n  %s: %v", p.base, err); create && !slices.Contains(refusals, refusal) {
				refusals = append(refusals, refusal)
			}
		}
	}
	return fmt.Errorf("no folder can take its files:%s\nSet %s to a folder of your own that has room and may hold programs", strings.Join(refusals, ""), UnpackDirEnv)
}

// start replaces this process with the app. It returns only on failure.
func start(t *tree, launch payload.Launch) error {
	command, argv0 := choose(launch.Commands)
	node, entry := filepath.Join(t.dir, payload.NodePath), filepath.Join(t.dir, command.Path)
	program, args := node, slices.Concat([]string{argv0}, launch.NodeFlags, command.NodeFlags, []string{entry})
	for i, arg := range args {
		args[i] = strings.Replace(arg, payload.RootMark, t.dir, 1)
	}
	if command.Direct {
		program, args = entry, []string{entry}
	}
	if err := t.keepLockAcrossExec(); err != nil {
		return err
	}
	err := syscall.Exec(program, append(args, os.Args[1:]...), endPathWith(os.Environ(), filepath.Dir(node)))
	if errors.Is(err, syscall.ENOENT) {
		// The file was just seen, so it is its interpreter that is absent.
		return fmt.Errorf("cannot start %s: this system lacks its loader or interpreter (on Linux it needs glibc; musl, as on Alpine, will not do)", program)
	}
	return fmt.Errorf("cannot start %s: %w", program, err)
}

// choose picks the command that argv[0] names, or else the first. It also returns a path that
// starts that command again.
func choose(commands []payload.Command) (payload.Command, string) {
	called := os.Args[0]
	for _, c := range commands[1:] {
		if c.Name == filepath.Base(called) {
			if absolute, err := filepath.Abs(called); err == nil && called != c.Name {
				return c, absolute
			}
			return c, called
		}
	}
	if executable, err := os.Executable(); err == nil {
		return commands[0], executable
	}
	return commands[0], called
}

// endPathWith lets `#!/usr/bin/env node` helpers work, without hiding a Node that the user has.
func endPathWith(env []string, dir string) []string {
	i := slices.IndexFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
	switch {
	case strings.Contains(dir, ":"): // PATH has no way to spell it.
	case i < 0:
		env = append(env, "PATH=/usr/bin:/bin:"+dir) // What Node searches when PATH is unset.
	case env[i] == "PATH=":
		env[i] += dir
	case !strings.HasSuffix(env[i], ":"+dir):
		env[i] += ":" + dir
	}
	return env
}
