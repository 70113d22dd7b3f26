package wheel

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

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
	if err := executable.checkVersion(release.Version); err != nil {
		return Built{}, err
	}
	if err := s.complete(ctx, release); err != nil {
		return Built{}, err
	}
	name := metadata.NewFilename(r.core.Name, version, "")
	// In one of our executables, deflating gains only half of the launcher. That is worth its time in a release.
	c, member, err := s.runtimeContents(ctx, name, e, executable.payload != nil && version.IsDevelopment())
	if err != nil {
		return Built{}, err
	}
	c.Core, _ = s.released(&r.pythonPackage, c.Core, version)
	c.Core.Classifiers = s.withPrivate(c.Core.Classifiers)

	choice, licenses, err := examine(ctx, c, name, e, executable)
	if err != nil {
		return Built{}, fmt.Errorf("the %s wheel of %s: %w", e.Platform, e.Path, err)
	}
	addLicenses(&c, r.licenses, licenses...)
	subject := sbom.Subject{
		Name: c.Core.Name, Version: c.Core.Version, Generator: release.Generator, Time: release.Time,
	}
	bill, err := executable.bill(subject, r.Settings.Executable(e.Platform))
	if err != nil {
		return Built{}, err
	}
	c.Info = append(c.Info, archive.File{Name: "sboms/nodewheel.cdx.json", Data: bill})

	record := release.runtimeProvenance(executable.account)
	record.Runtime = &metadata.RuntimeRecord{
		Platform: e.Platform.String(), Name: r.Settings.Executable(e.Platform), Executable: member,
		Sidecars: slices.Sorted(slices.Values(r.Settings.Sidecars[e.Platform])),
		Module:   r.Settings.Module, Commands: r.Settings.Commands, Foreign: executable.account == nil,
	}
	name.Platform = choice.Tag
	sidecars, err := r.Sidecars(e)
	if err != nil {
		return Built{}, err
	}
	built, err := r.write(ctx, dir, release, name, c, record, append(sidecars, r.ConfigFile)...)
	built.Choice = choice
	return built, err
}

// examine chooses the tag, and gathers the licences in the executable. Each decodes parts of the payload.
func examine(
	ctx context.Context, c archive.Contents, name metadata.Filename, e Executable, opened *openExecutable,
) (choice platform.Choice, licenses []archive.File, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		binaries, err := scan(ctx, c, name)
		if err == nil {
			choice, err = binaries.Choose(e.Platform, e.Tag)
		}
		return err
	})
	if opened.payload != nil {
		group.Go(func() (err error) {
			licenses, err = sbom.Licenses(ctx, opened.payload, opened.account)
			return err
		})
	}
	err = group.Wait()
	return choice, licenses, err
}

func (e *openExecutable) bill(subject sbom.Subject, name string) ([]byte, error) {
	if e.account == nil {
		return sbom.Opaque(subject, name, e)
	}
	return sbom.CycloneDX(subject, e.account)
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

// runtimeContents lists a runtime wheel's files, and names the executable among them.
// packed says that it is compressed already.
func (s *Set) runtimeContents(
	ctx context.Context, name metadata.Filename, e Executable, stored bool,
) (c archive.Contents, executable string, err error) {
	r := s.runtime
	sidecars, err := r.Sidecars(e)
	if err != nil {
		return c, "", err
	}
	layout := s.layout(e.Platform, sidecars)
	programs, err := Programs(ctx, e, sidecars, layout)
	if err != nil {
		return c, "", err
	}
	for i, program := range programs {
		programs[i].Name = r.Settings.Member(name, layout, program.Name)
	}
	programs[0].Stored = stored

	if r.Own == nil {
		c.Core, c.Files = r.core, r.Settings.ModuleFiles()
	} else if c, err = r.ownContents(ctx); err != nil {
		return c, "", err
	}
	s.addPython(&c, layout)
	c.Files = append(c.Files, programs...)
	if r.ConfigFile != "" {
		c.Files = append(c.Files, archive.File{Name: r.inWheel(r.Settings.DefaultConfig), Source: r.ConfigFile})
	}
	return c, programs[0].Name, nil
}

// inWheel is the path of a file in runtime/.
func (r *RuntimePackage) inWheel(name string) string {
	return r.Settings.Folder() + "/" + locator.RuntimeFolder + "/" + name
}
