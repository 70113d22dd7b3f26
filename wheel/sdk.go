package wheel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/wheel/archive"
	"nodewheel/wheel/metadata"
)

// An SDK is a pure Python package that pins the runtime. It has either Project or Wheel.
type SDK struct {
	Project      string // a folder with a pyproject.toml
	Wheel        string // a wheel that its own backend built; the file's name may be a pattern
	LicenseFiles []string
	SkipHooks    bool
}

type sdkPackage struct {
	description
	contents func() (archive.Contents, error)
}

func loadSDK(sdk SDK) (*sdkPackage, error) {
	if (sdk.Project == "") == (sdk.Wheel == "") {
		return nil, errors.New("each [[sdk]] needs either project or wheel, and not both")
	}
	if err := checkFiles("sdk.license-files", sdk.LicenseFiles...); err != nil {
		return nil, err
	}
	if sdk.Wheel != "" {
		file, err := findWheel(sdk.Wheel)
		if err != nil {
			return nil, err
		}
		c, err := archive.ReadPure(file)
		return &sdkPackage{description{file, c.Core, c.EntryPoints, sdk.LicenseFiles}, func() (archive.Contents, error) { return c, nil }}, err
	}
	project, err := loadProject(sdk.Project, sdk.SkipHooks, "[[sdk]]",
		"build its wheel with its own backend (python -m build --wheel), and replace project under [[sdk]] with "+
			`wheel = "PATH/dist/*.whl": nodewheel then versions and pins that wheel`)
	if err != nil {
		return nil, err
	}
	contents := func() (archive.Contents, error) { return project.Contents(func(string) bool { return false }) }
	return &sdkPackage{description{project.File, project.Core, project.EntryPoints, sdk.LicenseFiles}, contents}, nil
}

func findWheel(pattern string) (string, error) {
	dir, name := filepath.Split(pattern)
	found, err := doublestar.Glob(os.DirFS(filepath.Clean(dir)), name)
	switch {
	case err != nil:
		return "", fmt.Errorf("sdk.wheel: %s: %w", pattern, err)
	case len(found) == 0:
		return "", fmt.Errorf("sdk.wheel: there is no %s; build it with the project's own backend first", pattern)
	case len(found) > 1:
		return "", fmt.Errorf("sdk.wheel: %s matches several files (%s); remove the old ones", pattern, strings.Join(found, ", "))
	}
	return filepath.Join(dir, found[0]), nil
}

// BuildSDKs writes each SDK's wheel into dir. It writes none unless all of them pass its checks.
func (s *Set) BuildSDKs(ctx context.Context, release Release, dir string) ([]Built, error) {
	version, err := metadata.ParseVersion(release.Version)
	if err != nil {
		return nil, err
	}
	all := make([]archive.Contents, len(s.sdks))
	for i, sdk := range s.sdks {
		if all[i], err = sdk.contents(); err != nil {
			return nil, err
		}
		binaries, err := scan(ctx, all[i], metadata.NewFilename(sdk.core.Name, version, metadata.AnyPlatform))
		if err == nil {
			err = binaries.Require(metadata.AnyPlatform)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", sdk.origin, err)
		}
	}
	if err := s.checkOverlap(all); err != nil {
		return nil, err
	}
	var wheels []Built
	for i, c := range all {
		record := metadata.Provenance{Commit: release.Commit, Clean: release.Clean}
		c.Core, record.Pins = s.released(c.Core, version)
		addLicenses(&c, s.sdks[i].licenses)
		built, err := write(ctx, dir, release, metadata.NewFilename(c.Core.Name, version, metadata.AnyPlatform), c, record)
		if err != nil {
			return nil, err
		}
		wheels = append(wheels, built)
	}
	return wheels, nil
}

// checkOverlap refuses an SDK that would overwrite the locator: installers do that without a word.
func (s *Set) checkOverlap(sdks []archive.Contents) error {
	module := s.runtime.settings.Folder()
	for _, c := range sdks {
		for _, f := range c.Files {
			if f.Name == module+"/__init__.py" || f.Name == module+".py" {
				return fmt.Errorf("%s and %s both install the module %s; rename one (the runtime's is runtime.module)", c.Core.Name, s.RuntimeName(), s.RuntimeModule())
			}
		}
	}
	return nil
}
