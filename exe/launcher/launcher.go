// Package launcher is the program inside every executable. It unpacks the payload once, checks
// on each run that the files are still there, and replaces itself with Node. It imports little,
// since every import costs each start some time.
//
// Its words:
//
//   - A place is a folder that may take an app's files (places.go). Once it is known to be safe
//     (trust.go), it is a store.
//   - A tree is one version of one app, unpacked in a store and named by its content (tree.go,
//     extract.go). Trees with the same Node share one copy of it.
//   - A stamp is a file in a tree that lets a later run check it cheaply (stamp.go, heal.go, inspect.go).
//   - An installation is an executable at one path. Its record tells an upgrade from a second
//     environment (upgrade.go).
//   - A store's ledger is a hidden folder of one user's records, locks and unfinished work (store.go).
//
// Every change becomes visible by one rename, so a kill at any moment does no harm. A tree is removed
// only if its lock is free and no process can be running from it (sweep.go, idle.go).
//
// start.go and environment.go start the app. They need only a folder and a launch record.
package launcher

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

// The settings of a built executable.
const (
	UnpackDirEnv  = "NODEWHEEL_UNPACK_DIR"
	UnpackOnlyEnv = "NODEWHEEL_UNPACK_ONLY"
	NodeEnv       = "NODEWHEEL_NODE"
)

// CommandEnv names the command to run. Whoever starts the executable as another command sets it, because an
// emulator may lose argv[0]. The app does not see it.
const CommandEnv = "NODEWHEEL_COMMAND"

// cannotStart is the status that shells give a command that cannot be run.
const cannotStart = 126

// Main runs the app in a payload. It returns only after unpacking alone was asked for.
func Main(source io.ReaderAt, size int64) {
	err := launch(source, size)
	if errors.Is(err, payload.ErrDamaged) {
		err = fmt.Errorf("%w; install or download it again", err)
	}
	if err != nil {
		say("%v", err)
		os.Exit(cannotStart)
	}
}

func say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", filepath.Base(os.Args[0]), fmt.Sprintf(format, args...))
}

// A run is one start of an executable.
type run struct {
	payload    *payload.Reader
	self       installation
	unpackOnly bool
	userMask   int
}

// A refusal says why a place will not do. Any other error ends the search.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func launch(source io.ReaderAt, size int64) error {
	reader, err := payload.NewReader(source, size)
	if err != nil {
		return err
	}
	r := run{payload: reader, self: thisInstallation(), unpackOnly: os.Getenv(UnpackOnlyEnv) == "1"}
	// Files get the same modes whoever unpacks them, so that root can do it for other users.
	r.userMask = sys.Umask(0o022)
	if os.Geteuid() != 0 && sys.HasCapabilities(r.self.path) {
		say("the capabilities that setcap gave this file do not reach the app; " +
			"grant them to the process instead, as systemd's AmbientCapabilities does")
	}

	var reasons []string
	for candidates := places(reader.Launch.AvoidsDots); len(candidates) > 0; {
		var volumes []place
		// A copy in a later place is used before a new one is made: an earlier place may be full.
		for _, create := range []bool{false, true} {
			for _, p := range candidates {
				err := r.startFrom(p, create)
				if _, refused := err.(refusal); !refused { //nolint:errorlint // startFrom does not wrap it.
					return err
				}
				reason := fmt.Sprintf("\n  %s: %v", p.dir(), err)
				switch {
				case !create: // To find no copy in a place is no reason against it.
				case errors.Is(err, errNotPrivate):
					volumes = append(volumes, p.asVolume())
				case !slices.Contains(reasons, reason):
					reasons = append(reasons, reason)
				}
			}
		}
		candidates = volumes
	}
	return fmt.Errorf("cannot unpack the app into any of these folders:%s\n"+
		"Set %s to a folder of your own that has room and may hold programs", strings.Join(reasons, ""), UnpackDirEnv)
}

// startFrom runs the app from its tree in a place. With create set, it unpacks a tree that is not there.
func (r run) startFrom(p place, create bool) error {
	t, err := r.prepare(p, create)
	if errors.Is(err, payload.ErrDamaged) {
		return err
	} else if err != nil {
		return refusal{err}
	}
	defer t.lock.Release()
	if r.unpackOnly {
		_, err := fmt.Println(t.dir)
		return err
	}
	sys.Umask(r.userMask)
	defer sys.Umask(0o022)
	if err := t.lock.KeepAcrossExec(); err != nil {
		return err
	}
	return start(t.dir, r.payload.Launch, r.self.path, t.exposed)
}
