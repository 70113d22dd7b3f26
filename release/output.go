package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"nodewheel/exe/closure"
	"nodewheel/internal/progress"
)

const stageName = closure.StageName

// What each kind of output folder tells git to ignore. A folder of wheels may be one that the user
// keeps other things in.
const (
	ignoreAll    = "*\n"
	ignoreWheels = "/.gitignore\n/" + stageName + "/\n/*.whl\n/" + manifestName + "\n/" + sumsName + "\n"
)

// An output is a folder that one build at a time fills. New files wait in its stage until all
// have passed their checks.
type output struct {
	dir, stage string
	lock       *flock.Flock
}

func openOutput(ctx context.Context, dir, ignore string) (*output, error) {
	o := &output{dir, filepath.Join(dir, stageName), flock.New(dir, flock.SetFlag(os.O_RDONLY))}
	if err := o.open(ctx, ignore); err != nil {
		o.close()
		return nil, fmt.Errorf("cannot write to the output folder %s: %w", dir, err)
	}
	return o, nil
}

func (o *output) open(ctx context.Context, ignore string) error {
	if err := os.MkdirAll(o.dir, 0o755); err != nil {
		return err
	}
	ignoreFile := filepath.Join(o.dir, ".gitignore")
	if _, err := os.Lstat(ignoreFile); errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(ignoreFile, []byte(ignore), 0o644); err != nil {
			return err
		}
	}
	locked, err := o.lock.TryLock()
	if err == nil && !locked {
		step := progress.Start(ctx, "wait for another build of "+o.dir, 0)
		_, err = o.lock.TryLockContext(ctx, 100*time.Millisecond)
		step.End()
	}
	if err != nil {
		return err
	}
	// A build that was killed leaves its stage.
	if err := os.RemoveAll(o.stage); err != nil {
		return err
	}
	return os.Mkdir(o.stage, 0o755)
}

func (o *output) close() {
	if o.lock.Locked() {
		os.RemoveAll(o.stage)
	}
	_ = o.lock.Close()
}

// is reports whether dir is another name of this folder, whose lock it would wait on for ever.
func (o *output) is(dir string) bool {
	own, err := os.Stat(o.dir)
	other, otherErr := os.Stat(dir)
	return err == nil && otherErr == nil && os.SameFile(own, other)
}

// final is where a staged file will be.
func (o *output) final(staged string) string { return filepath.Join(o.dir, filepath.Base(staged)) }

// commit moves the staged files into place, and then removes the earlier ones that stale picks.
func (o *output) commit(stale func(name string) bool) error {
	staged, err := os.ReadDir(o.stage)
	if err != nil {
		return err
	}
	fresh := map[string]bool{}
	for _, file := range staged {
		fresh[file.Name()] = true
		if err := os.Rename(filepath.Join(o.stage, file.Name()), o.final(file.Name())); err != nil {
			return err
		}
	}
	present, err := os.ReadDir(o.dir)
	for _, file := range present {
		if !file.IsDir() && !fresh[file.Name()] && stale(file.Name()) {
			err = errors.Join(err, os.Remove(o.final(file.Name())))
		}
	}
	return err
}
