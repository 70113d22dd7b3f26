package wheel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
	"nodewheel/wheel/sbom"
)

// CheckFiles looks for the files that the config names for a runtime wheel. The app's install or build may make them.
func (s *Set) CheckFiles() error {
	return errors.Join(s.readWheels(), s.runtime.CheckConfigFile(), checkFiles("runtime.license-files", s.runtime.licenses...))
}

// BuildRuntime writes one platform's runtime wheel into dir, under the tag that its bytes earn.
func (s *Set) BuildRuntime(ctx context.Context, release Release, e Executable, dir string) (Built, error) {
	r := s.runtime
	version, err := metadata.ParseVersion(release.Version)
	if err != nil {
		return Built{}, err
	}
	if err := s.CheckFiles(); err != nil {
		return Built{}, err
	}
	executable, err := e.open()
	if err != nil {
		return Built{}, err
	}
	defer executable.Close()
	if err := executable.checkCommands(r.Settings.Commands); err != nil {
		return Built{}, err
	}
	c, err := r.contents(ctx, e, executable.payload != nil)
	if err != nil {
		return Built{}, err
	}
	c.Core, _ = s.released(c.Core, version)
	c.Core.Classifiers = s.withPrivate(c.Core.Classifiers)

	var (
		name     = metadata.NewFilename(c.Core.Name, version, "")
		choice   platform.Choice
		licenses []archive.File
	)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		binaries, err := scan(groupCtx, c, name)
		if err == nil {
			choice, err = binaries.Choose(e.Platform, e.Tag)
		}
		return err
	})
	if executable.payload != nil {
		group.Go(func() (err error) {
			licenses, err = sbom.Licenses(groupCtx, executable.payload, executable.account)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Built{}, fmt.Errorf("the %s wheel of %s: %w", e.Platform, e.Path, err)
	}
	addLicenses(&c, r.licenses, licenses...)

	record := metadata.Provenance{Commit: release.Commit, Clean: release.Clean, Runtime: &metadata.RuntimeRecord{
		Platform:   e.Platform.String(),
		Executable: r.inWheel(r.Settings.Executable(e.Platform)),
		Sidecars:   slices.Sorted(slices.Values(r.Settings.Sidecars[e.Platform])),
	}}
	subject := sbom.Subject{Name: c.Core.Name, Version: c.Core.Version, Generator: release.Generator, Time: release.Time}
	var bill []byte
	if account := executable.account; account != nil {
		// An executable left from other sources must not pass for this commit's.
		record.Clean = record.Clean && account.Clean && account.Commit == release.Commit
		bill, err = sbom.CycloneDX(subject, account)
	} else {
		bill, err = sbom.Opaque(subject, r.Settings.Executable(e.Platform), executable)
	}
	if err != nil {
		return Built{}, err
	}
	c.Info = append(c.Info, archive.File{Name: "sboms/nodewheel.cdx.json", Data: bill})

	name.Platform = choice.Tag
	built, err := write(ctx, dir, release, name, c, record)
	built.Choice = choice
	return built, err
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

// contents lists a runtime wheel's files. packed says that the executable is compressed already.
func (r *RuntimePackage) contents(ctx context.Context, e Executable, packed bool) (c archive.Contents, err error) {
	programs, err := r.Programs(e)
	if err != nil {
		return c, err
	}
	if r.Own == nil {
		c.Core, c.Files = r.core, r.Settings.ModuleFiles()
	} else if c, err = r.ownContents(ctx); err != nil {
		return c, err
	}
	c.EntryPoints = r.entryPoints
	if r.needsConsole {
		c.Files = append(c.Files, r.Settings.Console(e.Platform))
	}
	for name, source := range programs {
		c.Files = append(c.Files, archive.File{Name: r.inWheel(name), Source: source, Stored: packed && source == e.Path})
	}
	if r.ConfigFile != "" {
		c.Files = append(c.Files, archive.File{Name: r.inWheel(r.Settings.DefaultConfig), Source: r.ConfigFile})
	}
	return c, nil
}

// inWheel is the path of a file in runtime/.
func (r *RuntimePackage) inWheel(name string) string {
	return r.Settings.Folder() + "/" + locator.RuntimeFolder + "/" + name
}
