package exe

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/target"
	"nodewheel/internal/problems"
)

// buildThin lays the app out once for all platforms if it can, and otherwise once for each.
func (b *builder) buildThin(ctx context.Context, dir string, then func(context.Context, Executable) error) (err error) {
	// This comes before the closure's own check of engines, whose remedy is for executables.
	if b.engines, err = readThinEngines(b.tree.Engines()); err != nil {
		return err
	}
	pure, whyNot, err := b.layOutPure(ctx, dir)
	if err != nil {
		return err
	}
	if whyNot == "" {
		return then(ctx, pure)
	}
	return b.eachPlatform(func(p target.Platform) error {
		app, err := b.tree.For(ctx, p)
		if err != nil {
			return err
		}
		laid, err := b.layOutThin(ctx, app, form{Platform: p, thin: true}, filepath.Join(dir, p.FileName(b.App.Name)))
		if err != nil {
			return err
		}
		laid.NotPure = whyNot
		return then(ctx, laid)
	})
}

// layOutPure returns the one image that serves every platform, or why there is none.
func (b *builder) layOutPure(ctx context.Context, dir string) (pure Executable, whyNot string, err error) {
	if b.App.StatesTags {
		return pure, "runtime.platform-tags is set", nil
	}
	if i := slices.IndexFunc(b.App.Sidecars, Sidecar.dependsOnPlatform); i >= 0 {
		return pure, fmt.Sprintf("the sidecar %s differs between platforms", b.App.Sidecars[i].Suffix), nil
	}
	app, whyNot, err := b.tree.Portable(ctx, b.host)
	if app == nil {
		return pure, whyNot, err
	}
	pure, err = b.layOutThin(ctx, app, form{thin: true}, filepath.Join(dir, b.App.Name))
	if unfit, isUnfit := errors.AsType[unfitError](err); isUnfit {
		cause, _, _ := strings.Cut(unfit.Error(), ";") // The remedy is for those who target that platform.
		return pure, cause, nil
	}
	return pure, "", err
}

// An unfitError says that some platform cannot take the app as it is. Others may.
type unfitError struct{ error }

func (u unfitError) Unwrap() error { return u.error }

func (b *builder) layOutThin(ctx context.Context, app *closure.Closure, f form, out string) (Executable, error) {
	if err := problems.Join(checkNodeAPI(app), checkDots(b.App, app)); err != nil {
		return Executable{}, err
	}
	laid, err := b.layOut(ctx, app, f, out)
	if err != nil {
		return laid, err
	}
	if err := b.addThinLibraries(ctx, laid.Image, f); err != nil {
		return laid, err
	}
	if !laid.Image.Launch.NeedsNoNode {
		laid.Image.Contents.Node = nodeFloor(b.App, laid.Image.Launch, b.engines.ranges)
	}
	laid.Notes = slices.Concat(laid.Notes, b.engines.notes, noteEmptyFolders(laid.Image))
	if f.servesWindows() {
		laid.Notes = append(laid.Notes, noteLongPaths(laid.Image, b.App.ThinFolder)...)
	}
	return laid, nil
}
