package wheel

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/contents"
	"nodewheel/internal/problems"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
	"nodewheel/wheel/sbom"
)

// CheckFiles looks for the files that the config names for a runtime wheel. The app's install or build may make them.
func (s *Set) CheckFiles() error {
	r := s.runtime
	return problems.Join(s.readWheels(), r.CheckConfigFile(), checkFiles("runtime.license-files", r.licenses...))
}

// A runtimeDraft is a runtime wheel before it has its version, tag, licences and records.
type runtimeDraft struct {
	archive.Contents
	record metadata.RuntimeRecord
	named  []string // the files on disk that the config names

	// The app's files, and their account. Both are nil for another tool's executable, of which only the bytes are known.
	files   contents.Files
	account *contents.Contents
	opaque  io.Reader
}

// BuildRuntime writes a runtime wheel into dir, under the tag that its bytes earn.
func (s *Set) BuildRuntime(ctx context.Context, release Release, e Executable, dir string) (Built, error) {
	version, err := metadata.ParseVersion(release.Version)
	if err != nil {
		return Built{}, err
	}
	if err := s.CheckFiles(); err != nil {
		return Built{}, err
	}
	executable := &openExecutable{}
	if e.Image == nil {
		if executable, err = e.openFor(s.runtime.Settings.Commands, release.Version); err != nil {
			return Built{}, err
		}
		defer executable.Close()
	}
	if err := s.complete(ctx, release); err != nil {
		return Built{}, err
	}
	var draft runtimeDraft
	if e.Image != nil {
		draft, err = s.thinRuntime(e)
	} else {
		draft, err = s.executableRuntime(ctx, e, executable, version)
	}
	if err != nil {
		return Built{}, err
	}
	return s.finishRuntime(ctx, release, draft, e, version, dir)
}

func (s *Set) finishRuntime(
	ctx context.Context, release Release, d runtimeDraft, e Executable, version metadata.Version, dir string,
) (Built, error) {
	r, c := s.runtime, d.Contents
	name := metadata.NewFilename(r.core.Name, version, "")
	c.Core, _ = s.released(&r.pythonPackage, c.Core, version)
	c.Core.Classifiers = s.withPrivate(c.Core.Classifiers)

	choice, licenses, err := d.examine(ctx, name, e)
	if err != nil {
		return Built{}, fmt.Errorf("the %s wheel of %s: %w", d.record.Platform, cmp.Or(e.Path, c.Core.Name), err)
	}
	addLicenses(&c, r.licenses, licenses...)
	bill, err := d.bill(sbom.Subject{
		Name: c.Core.Name, Version: c.Core.Version, Generator: release.Generator, Time: release.Time,
	})
	if err != nil {
		return Built{}, err
	}
	c.Info = append(c.Info, archive.File{Name: sbom.File, Data: bill})

	record := release.runtimeProvenance(d.account)
	d.record.Module, d.record.Commands, d.record.Foreign = r.Settings.Module, r.Settings.Commands, d.account == nil
	record.Runtime, name.Platform = &d.record, choice.Tag
	built, err := r.write(ctx, dir, release, name, c, record, append(d.named, r.ConfigFile)...)
	built.Choice = choice
	return built, err
}

// examine chooses the tag, and gathers the app's licences. Each reads many files, or decodes parts of a payload.
func (d runtimeDraft) examine(
	ctx context.Context, name metadata.Filename, e Executable,
) (choice platform.Choice, licenses []archive.File, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if d.record.IsPure() { // The closure has found no native file, and the audit will look again.
			choice.Tag = metadata.AnyPlatform
			return nil
		}
		binaries := &platform.Scan{App: d.record.App, PackedFrom: map[string]*contents.Image{d.record.Executable: e.PackedFrom}}
		err := scan(ctx, binaries, d.Contents, name)
		if err == nil {
			choice, err = binaries.Choose(e.Platform, e.Tag)
		}
		return err
	})
	if d.account != nil {
		group.Go(func() (err error) {
			licenses, err = sbom.Licenses(ctx, d.files, d.account)
			return err
		})
	}
	err = group.Wait()
	return choice, licenses, err
}

func (d runtimeDraft) bill(subject sbom.Subject) ([]byte, error) {
	if d.account == nil {
		return sbom.Opaque(subject, d.record.Name, d.opaque)
	}
	return sbom.CycloneDX(subject, d.account)
}

// withPrivate adds the SDKs' classifiers that PyPI refuses. The runtime goes up first, so it must be refused too.
func (s *Set) withPrivate(classifiers []string) []string {
	for _, sdk := range s.sdks {
		for _, classifier := range sdk.core.Classifiers {
			if strings.HasPrefix(classifier, "Private ::") && !slices.Contains(classifiers, classifier) {
				classifiers = append(slices.Clip(classifiers), classifier)
			}
		}
	}
	return classifiers
}

// executableRuntime is the wheel of an executable.
func (s *Set) executableRuntime(
	ctx context.Context, e Executable, opened *openExecutable, version metadata.Version,
) (d runtimeDraft, err error) {
	r := s.runtime
	d = runtimeDraft{files: opened.payload, account: opened.account, opaque: opened}
	if e.PackedFrom != nil {
		d.files = e.PackedFrom
	}
	if d.named, err = r.Sidecars(e); err != nil {
		return d, err
	}
	layout := s.layout(e.Platform, d.named)
	programs, err := Programs(ctx, e, d.named, layout)
	if err != nil {
		return d, err
	}
	for i, program := range programs {
		programs[i].Name = r.Settings.Member(metadata.NewFilename(r.core.Name, version, ""), layout, program.Name)
	}
	// In one of our executables, deflating gains only half of the launcher. That is worth its time in a release.
	programs[0].Stored = opened.payload != nil && version.IsDevelopment()
	d.record = metadata.RuntimeRecord{
		Platform: e.Platform.String(), Name: r.Settings.Executable(e.Platform), Executable: programs[0].Name,
		Sidecars: slices.Sorted(slices.Values(r.Settings.Sidecars[e.Platform])),
	}

	if r.Own == nil {
		d.Core, d.Files = r.core, r.Settings.ModuleFiles()
	} else if d.Contents, err = r.ownContents(ctx); err != nil {
		return d, err
	}
	s.addCommands(&d.Contents, !layout.IsNative())
	d.Files = slices.Concat(d.Files, r.Settings.SupportFiles(layout), programs, r.configFiles())
	return d, nil
}

func (r *RuntimePackage) configFiles() []archive.File {
	if r.ConfigFile == "" {
		return nil
	}
	return []archive.File{{Name: r.inWheel(r.Settings.DefaultConfig), Source: r.ConfigFile}}
}

// inWheel is the path of a file in runtime/.
func (r *RuntimePackage) inWheel(name string) string {
	return r.Settings.Folder() + "/" + locator.RuntimeFolder + "/" + name
}
