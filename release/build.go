package release

import (
	"context"
	"os"
	"strings"
	"sync"

	"nodewheel/exe"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/problems"
	"nodewheel/release/checkout"
	"nodewheel/release/output"
	"nodewheel/wheel"
	"nodewheel/wheel/develop"
)

// A Result is what a build has made, and has to say.
type Result struct {
	Artifacts Artifacts // the plan's, with what the build has filled in
	Warnings  []string  // beyond the plan's
	Editable  string    // the runtime package to `pip install -e`, or ""
}

// A build is a plan being carried out.
type build struct {
	*Plan                   // for the sources: the user's tree, or a fresh checkout
	working   *Project      // as it is in the user's tree
	artifacts Artifacts     // until the commit, their paths are in the stages
	release   wheel.Release // the plan's, with the git-ignored files that were taken
	account   *account      // nil for a build from the user's tree

	exeOut, wheelOut *output.Folder // nil where nothing goes
	outputs          []*output.Folder
	cache            *cache.Cache
	fresh            *checkout.Checkout // nil for a build from the user's tree
	prepared         *exe.Prepared      // nil when the app is neither installed nor built
	development      develop.Sync
	sidecarDir       string // where a thin build keeps its sidecars until they are in wheels

	mutex    sync.Mutex // guards the rest, since targets are staged side by side
	staged   []exe.Executable
	warnings []string
}

// Run is the whole build.
func (plan *Plan) Run(ctx context.Context) (*Result, error) {
	b := &build{Plan: plan, working: plan.Project, release: plan.release}
	defer b.close()
	for _, step := range []func(context.Context) error{
		b.openOutputs,
		b.openCache,
		b.checkOut,
		b.prepareApp,
		b.stage,
		b.audit,
		b.try,
		b.stageRecords,
		b.prepareCommit,
	} {
		if err := step(ctx); err != nil {
			inUsersTerms := func(problem error) string { return b.inUsersTerms(problem.Error()) }
			return nil, problems.Reword(b.Project.Config.Locate(err), inUsersTerms)
		}
	}
	// Nothing refuses from here on, and an interrupt waits: the outputs are all new, or all old.
	return b.commit(context.WithoutCancel(ctx))
}

// checkOut moves the build on to a fresh checkout, and to a new plan for it.
func (b *build) checkOut(ctx context.Context) (err error) {
	if !b.NeedsCheckout {
		return nil
	}
	b.fresh, err = checkout.Make(ctx, b.cache, checkout.Request{
		Dir: b.working.appDir(), Commit: b.Version.Commit,
		Tag: b.Version.Tag, TagMessage: b.working.TagRules().Message(b.Version.Tag),
	})
	if err != nil {
		return err
	}
	if b.account, err = b.openAccount(ctx, b.fresh); err != nil {
		return err
	}
	// With no build to make them, the ignored files come now: the new plan and the install may need them.
	if b.SkipBuild {
		if err := b.takeAll(ctx); err != nil {
			return err
		}
	}
	next, err := b.inCheckout(ctx, b.fresh)
	if err != nil {
		return err
	}
	b.Plan, b.release.Fresh = next, true
	return nil
}

func (b *build) prepareApp(ctx context.Context) (err error) {
	if b.Exe != nil {
		b.prepared, err = b.Exe.Prepare(ctx, b.cache)
	}
	return err
}

func (b *build) openOutputs(ctx context.Context) (err error) {
	if b.Executables {
		if b.exeOut, err = output.Open(ctx, b.Project.exeDir(), output.Executables); err != nil {
			return err
		}
		b.outputs = append(b.outputs, b.exeOut)
		// If the wheels' folder is this one under another name, the build would wait for its own lock for ever.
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
	fetchesPage := b.Project.Config.Tag.Follow != ""
	if b.shipsApp() || b.NeedsCheckout || fetchesPage {
		b.cache, err = cache.OpenDefault(ctx)
	}
	return err
}

func (b *build) warn(messages ...string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, message := range messages {
		b.warnings = append(b.warnings, b.inUsersTerms(message))
	}
}

func (b *build) close() {
	if b.fresh != nil {
		b.fresh.Close()
	}
	if b.sidecarDir != "" {
		_ = os.RemoveAll(b.sidecarDir) // The cache sweeps what is left.
	}
	if b.cache != nil {
		_ = b.cache.Close() // It can only fail to trim.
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
	if b.fresh != nil {
		message = strings.ReplaceAll(message, b.fresh.Dir, b.fresh.Root)
	}
	return message
}
