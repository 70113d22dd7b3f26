package wheel

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/internal/problems"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
)

// An SDK is a pure Python package that pins the runtime. It has either Project or Wheel.
type SDK struct {
	Project      string // a folder with a pyproject.toml or a setup.py
	Wheel        string // a wheel that the user built; after the project's name, it may be a pattern
	LicenseFiles []string
	AllowSecrets []string // as for Runtime
	SkipHooks    bool
	// RequiresRuntime is false to keep the runtime in an extra. Unset, it is true, and a build says so if that undoes an extra.
	RequiresRuntime *bool
	NoCommands      bool // another wheel installs the app's commands
}

// CanOwnCommands reports whether the SDK may be the wheel that installs the app's commands. They need the runtime, so
// an SDK that can be installed without it may not.
func (sdk SDK) CanOwnCommands() bool { return !sdk.NoCommands && !isOptional(sdk.RequiresRuntime) }

// wheelPattern takes the project's name from the start of a wheel's file name.
var wheelPattern = regexp.MustCompile(`^([\w.]+)-`)

func loadSDK(sdk SDK, key string, tree Tree) (*pythonPackage, error) {
	p := &pythonPackage{key: key, licenses: sdk.LicenseFiles, allowSecrets: sdk.AllowSecrets, pattern: sdk.Wheel}
	p.requiresRuntime, p.noCommands = sdk.RequiresRuntime, !sdk.CanOwnCommands()
	hasProject, hasWheel := sdk.Project != "", sdk.Wheel != ""
	if hasProject == hasWheel {
		return nil, setting.Errorf(key, "each [[sdk]] needs either project or wheel, and not both")
	}
	if hasProject {
		return p, p.loadProject(sdk.Project, sdk.SkipHooks, tree)
	}
	m := wheelPattern.FindStringSubmatch(filepath.Base(sdk.Wheel))
	if m == nil {
		return nil, setting.Errorf(key+".wheel", "%s must start with the project's name, as acme_sdk-*.whl does, "+
			"so that a release can be checked where that wheel is not built", filepath.Base(sdk.Wheel))
	}
	p.origin, p.core.Name = sdk.Wheel, m[1]
	return p, nil
}

func (s *Set) readHandedInWheels() error {
	for _, sdk := range s.sdks {
		if sdk.pattern == "" {
			continue
		}
		file, err := findWheel(sdk.pattern)
		if err != nil {
			return setting.Errorf(sdk.key+".wheel", "%w", err)
		}
		built, err := archive.ReadPure(file)
		if err != nil {
			return setting.Errorf(sdk.key+".wheel", "%w", err)
		}
		sdk.origin = file
		sdk.setBuilt(built)
	}
	return s.validate()
}

func findWheel(pattern string) (string, error) {
	dir, name := filepath.Split(pattern)
	found, err := doublestar.Glob(os.DirFS(filepath.Clean(dir)), name)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", pattern, err)
	case len(found) == 0:
		return "", fmt.Errorf("there is no %s; build it with the project's own backend first, as app.build can",
			pattern)
	case len(found) > 1:
		return "", fmt.Errorf("%s matches several files (%s); remove the old ones", pattern, strings.Join(found, ", "))
	}
	return filepath.Join(dir, found[0]), nil
}

// BuildSDKs writes each SDK's wheel into dir. It lists and scans all of them before it writes any.
func (s *Set) BuildSDKs(ctx context.Context, release Release, dir string) ([]Built, error) {
	version, err := metadata.ParseVersion(release.Version)
	if err != nil {
		return nil, err
	}
	if err := s.complete(ctx, release); err != nil {
		return nil, err
	}
	all := make([]archive.Contents, len(s.sdks))
	failures := make([]error, len(s.sdks))
	for i, sdk := range s.sdks {
		all[i], failures[i] = sdk.pureContents(ctx, version)
	}
	if err := problems.Join(failures...); err != nil {
		return nil, err
	}
	if err := s.checkOverlap(all); err != nil {
		return nil, err
	}
	wheels := make([]Built, len(all))
	for i, c := range all {
		sdk, record := s.sdks[i], release.provenance("")
		if sdk.pattern != "" {
			record = release.provenance("it was handed in as a finished wheel")
		}
		if sdk == s.commandOwner() {
			c.EntryPoints = c.EntryPoints.With(metadata.ConsoleScripts, s.ConsoleScripts())
		}
		notes := s.pinNotes(sdk, c.Core)
		c.Core, record.Pins = s.released(sdk, c.Core, version)
		addLicenses(&c, sdk.licenses)
		name := metadata.NewFilename(c.Core.Name, version, metadata.AnyPlatform)
		wheels[i], failures[i] = sdk.write(ctx, dir, release, name, c, record)
		wheels[i].Warnings = notes
	}
	if err := problems.Join(failures...); err != nil {
		return nil, err
	}
	return wheels, nil
}

// pureContents lists an SDK's files, among which there must be no native binary.
func (p *pythonPackage) pureContents(ctx context.Context, version metadata.Version) (archive.Contents, error) {
	c, err := p.listFiles(ctx, func(string) bool { return false })
	if err := cmp.Or(checkFiles(p.key+".license-files", p.licenses...), err); err != nil {
		return c, err
	}
	var binaries platform.Scan
	err = scan(ctx, &binaries, c, metadata.NewFilename(p.core.Name, version, metadata.AnyPlatform))
	if err == nil {
		err = binaries.Require(metadata.AnyPlatform)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", p.origin, err)
	}
	return c, nil
}

// checkOverlap refuses an SDK that would overwrite the locator or another SDK's file: installers do that
// without a word.
func (s *Set) checkOverlap(sdks []archive.Contents) error {
	type shipped struct {
		by   string
		file archive.File
	}
	runtime, seen := s.runtime.Settings, map[string]shipped{}
	for _, c := range sdks {
		for _, f := range c.Files {
			if f.Name == runtime.Folder()+"/__init__.py" || f.Name == runtime.Folder()+".py" {
				return fmt.Errorf("%s and %s both install the module %s; rename one (the runtime's is runtime.module)",
					c.Core.Name, s.RuntimeName(), runtime.Module)
			}
			other, found := seen[f.Name]
			if found && other.by != c.Core.Name && !other.file.Equal(f) {
				return fmt.Errorf("%s and %s install different files as %s, and one would overwrite the other; "+
					"ship it in only one", other.by, c.Core.Name, f.Name)
			}
			seen[f.Name] = shipped{c.Core.Name, f}
		}
	}
	return nil
}
