package release

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"nodewheel/exe"
	"nodewheel/exe/native"
	"nodewheel/exe/target"
)

// platformSuffix is how pkg, Go and Rust projects mark a platform's build. All of them are one project.
var platformSuffix = regexp.MustCompile(`(?i)([-_](x86_64|aarch64)-(unknown|apple))?[-_](linux|macos|darwin)` +
	`([-_](x64|amd64|x86_64|arm64|aarch64|gnu|musl))?$`)

// LoadToWrap is Load for an executable from elsewhere, whose file names the project if nothing else does.
func LoadToWrap(dir, executable string) (*Project, error) {
	if executable == "" {
		return Load(dir)
	}
	if info, err := os.Stat(executable); err != nil || info.IsDir() {
		return nil, fmt.Errorf("--runtime-exe names %s, which is not a file; correct the path", executable)
	}
	return load(dir, dir, platformSuffix.ReplaceAllString(filepath.Base(executable), ""))
}

// PlatformOf is the platform that an executable runs on. It is the host's for a file that cannot be
// read, since what is wrong with that is said when its wheel is built.
func PlatformOf(executable string) (target.Platform, error) {
	var runsOn []target.Platform
	if file, err := os.Open(executable); err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			if binary, _ := native.Read(file, info.Size()); binary != nil {
				runsOn = slices.DeleteFunc(target.Supported(), func(p target.Platform) bool { return !binary.RunsOn(p) })
			}
		}
	}
	switch len(runsOn) {
	case 0:
		return target.Host()
	case 1:
		return runsOn[0], nil
	}
	return target.Platform{}, fmt.Errorf("%s is a universal binary; choose its wheel's platform with --platform",
		executable)
}

// wrapExisting stages the runtime's wheels of executables that are built already.
func (b *build) wrapExisting(ctx context.Context) error {
	for _, a := range b.Project.programs(b.Platforms).Of(Executable) {
		if err := b.stageRuntimeWheel(ctx, exe.Executable{Platform: a.Platform, Path: cmp.Or(b.Wrap, a.Path)}); err != nil {
			return err
		}
	}
	return nil
}
