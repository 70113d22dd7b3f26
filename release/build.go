package release

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"nodewheel/exe"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/release/output"
	"nodewheel/wheel"
	"nodewheel/wheel/develop"
)

// A Result is what a build has to say beside its artifacts.
type Result struct {
	Warnings []string
	Editable string // the runtime package to `pip install -e`, or ""
}

// A build is a plan being carried out. Until the commit, its artifacts' paths are in the stages.
type build struct {
	*Plan
	exeOut, wheelOut *output.Folder // nil where nothing goes
	outputs          []*output.Folder
	cache            *cache.Cache
	working          *Project // as it is in the user's tree
	checkout         checkout // unset for a build from that tree
	ignored          []ignoredFile
	cleanUps         []func()
	runtime          *wheel.Set // builds the runtime wheels
	development      develop.Sync

	mutex    sync.Mutex // guards the rest, since targets are staged side by side
	staged   []exe.Executable
	warnings []string
}

// Run is the whole build: stage, audit, commit. It fills in the plan's artifacts.
func (plan *Plan) Run(ctx context.Context) (*Result, error) {
	b := &build{Plan: plan, working: plan.Project, warnings: plan.Warnings}
	defer b.close()
	for _, step := range []func(context.Context) error{
		b.openOutputs,
		b.openCache,
		b.checkOut,
		b.addToolsPage,
		b.stageTargets,
		b.stageSDKs,
		b.audit,
		b.stageRecords,
		b.prepareCommit,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.New(b.inUsersTerms(b.Project.Config.Locate(err).Error()))
		}
	}
	// Nothing refuses from here on, and an interrupt waits: the outputs are all new, or all old.
	return b.commit(context.WithoutCancel(ctx))
}

func (b *build) openOutputs(ctx context.Context) (err error) {
	if b.Executables {
		if b.exeOut, err = output.Open(ctx, b.Project.exeDir(), output.Executables); err != nil {
			return err
		}
		b.outputs = append(b.outputs, b.exeOut)
		// Under another name, it would wait for its own lock for ever.
		if files.Same(b.exeOut.Dir, b.WheelDir) {
			return sharedOutputDirError(b.WheelDir)
		}
	}
	if b.wantsWheels() {
		if b.wheelOut, err = output.Open(ctx, b.WheelDir, output.Wheels); err != nil {
			return err
		}
		b.outputs = append(b.outputs, b.wheelOut)
	}
	return nil
}

func (b *build) openCache(ctx context.Context) (err error) {
	// Merely wrapping an executable must work where there is no place for a cache.
	if fetchesPage := b.Project.Config.Tag.Follow != ""; !b.Executables && !b.Fresh && !fetchesPage {
		return nil
	}
	if b.cache, err = cache.OpenDefault(ctx); err != nil {
		return err
	}
	b.cleanUps = append(b.cleanUps, func() { _ = b.cache.Close() }) // It can only fail to trim.
	return nil
}

func (b *build) warn(messages ...string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, message := range messages {
		b.warnings = append(b.warnings, b.inUsersTerms(message))
	}
}

func (b *build) close() {
	for _, cleanUp := range slices.Backward(b.cleanUps) {
		cleanUp()
	}
	for _, out := range b.outputs {
		out.Close()
	}
}

// inUsersTerms names files as the user knows them. The stages and the checkout are about to go.
func (b *build) inUsersTerms(message string) string {
	for _, out := range b.outputs {
		message = strings.ReplaceAll(message, out.Stage, out.Dir)
	}
	if b.checkout.dir != "" {
		message = strings.ReplaceAll(message, b.checkout.dir, b.checkout.root)
	}
	return message
}
