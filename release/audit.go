package release

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"nodewheel/exe/target"
	"nodewheel/internal/problems"
	"nodewheel/internal/progress"
	"nodewheel/wheel/audit"
)

// audit reads the staged wheels back, as anyone's would be. A whole build's are also checked as a set.
func (b *build) audit(ctx context.Context) (err error) {
	options := b.Project.auditOptions()
	options.NoUpload = b.Version.Tag == ""
	var paths []string
	var oversized []error
	for _, w := range b.artifacts.Wheels() {
		paths = append(paths, w.Path)
		if w.Size <= options.SizeLimit {
			continue
		}
		tooLarge := fmt.Sprintf("%s is %s, and the index takes at most %s. `nodewheel inspect` on a development build "+
			"shows what to exclude; if your index takes more, set publish.size-limit-mb",
			filepath.Base(w.Path), progress.Size(w.Size), progress.Size(options.SizeLimit))
		// No index takes a development version anyway, and it is the one to try and to inspect.
		if options.NoUpload {
			b.warn(tooLarge + ". A release is compressed harder, and is a tenth to a fifth smaller")
		} else {
			oversized = append(oversized, errors.New(tooLarge+". Nothing was kept; `nodewheel exe` builds the executable alone"))
		}
	}
	if len(oversized) > 0 {
		return problems.Join(oversized...)
	}
	var report *audit.SetReport
	if b.IsWhole() {
		want := b.Project.expectation(b.Project.artifacts(b.Platforms))
		want.Version = b.Version.PEP440
		report, err = audit.Set(ctx, paths, want, options)
	} else {
		report, err = audit.Wheels(ctx, paths, options)
	}
	if err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return fmt.Errorf("the new wheels failed their check, so none was kept:\n%w", err)
	}
	b.warn(b.noteUntried()...)
	for _, w := range report.Wheels {
		for _, finding := range w.Findings {
			b.warn(filepath.Base(w.Path) + ": " + finding.Message)
		}
	}
	return nil
}

// noteUntried names the systems that a pure wheel reaches, and on which no pipeline will smoke-test it.
func (b *build) noteUntried() (notes []string) {
	if !slices.ContainsFunc(b.artifacts.Of(RuntimeWheel), (*Artifact).IsPure) {
		return nil
	}
	tried := map[string]bool{}
	for _, p := range b.Project.Config.Exe.Platforms() {
		tried[p.OS] = true
	}
	for _, p := range target.Supported() {
		if !tried[p.OS] {
			notes = append(notes, fmt.Sprintf("the pure wheel installs on %s too; add that to exe.targets, "+
				"so that the pipeline smoke-tests it there", p))
		}
		tried[p.OS] = true
	}
	return notes
}

func (b *build) try(ctx context.Context) error {
	if b.Try == nil {
		return nil
	}
	return b.Try(ctx, b.wheelOut.Stage)
}
