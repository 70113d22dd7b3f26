package release

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"nodewheel/exe"
	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/wheel"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
)

// A WheelRequest asks for one kind of wheel, from what is already built.
type WheelRequest struct {
	SDK        bool // the SDKs' wheels, not the runtime's
	Tag        string
	Platform   *target.Platform // nil: that of Executable, or else the host
	Executable string           // "" for the one in dist-exe
	OutputDir  string
}

// platformSuffix is how pkg, Go and Rust projects mark a platform's build. All of them are one project.
var platformSuffix = regexp.MustCompile(`(?i)([-_](x86_64|aarch64)-(unknown|apple))?[-_](linux|macos|darwin)([-_](x64|amd64|x86_64|arm64|aarch64|gnu|musl))?$`)

// BuildWheel builds and checks the wheels that req asks for.
func (p *Project) BuildWheel(ctx context.Context, req WheelRequest) (*Result, error) {
	if req.SDK && len(p.Config.SDK) == 0 {
		return nil, p.Config.Errorf("sdk", "there is none; add [[sdk]] with the `project` folder that holds its pyproject.toml")
	}
	if info, err := os.Stat(req.Executable); req.Executable != "" && (err != nil || info.IsDir()) {
		return nil, errors.New("--runtime-exe names " + req.Executable + ", which is not a file")
	}
	chosen, err := req.platform()
	if err != nil {
		return nil, err
	}
	if p.Name == "" && p.Config.Runtime.Name == "" && req.Executable != "" {
		p.Name = platformSuffix.ReplaceAllString(filepath.Base(req.Executable), "")
	}
	set, err := p.Wheels()
	if err != nil {
		return nil, err
	}
	result := &Result{}
	if result.Version, err = p.version(ctx, req.Tag); err != nil {
		return nil, err
	}
	release, err := newRelease(result.Version)
	if err != nil {
		return nil, err
	}
	out, err := openOutput(ctx, p.WheelDir(req.OutputDir), ignoreWheels)
	if err != nil {
		return nil, err
	}
	defer out.close()

	if req.SDK {
		result.Wheels, err = set.BuildSDKs(ctx, release, out.stage)
	} else {
		if req.Executable == "" {
			req.Executable = filepath.Join(p.Config.Path(ExeDir), chosen.FileName(p.Name))
		}
		result.Wheels = make([]wheel.Built, 1)
		result.Wheels[0], err = set.BuildRuntime(ctx, release, p.forWheel(exe.Executable{Platform: chosen, Path: req.Executable}), out.stage)
	}
	if err != nil {
		return nil, err
	}
	if result.Warnings, err = p.checkBuilt(ctx, result.Version, result.Wheels, nil); err != nil {
		return nil, err
	}
	recorded := recordsCover(out.dir, result.Wheels)
	return result, commitWheels(out, result.Wheels, func(name string) bool {
		return isReplaced(name, result.Wheels) || !recorded && (name == manifestName || name == sumsName)
	})
}

func (req WheelRequest) platform() (target.Platform, error) {
	if req.Platform != nil {
		return *req.Platform, nil
	}
	// What is wrong with a file that cannot be read is said when the wheel is built.
	var runsOn []target.Platform
	if file, err := os.Open(req.Executable); err == nil {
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
	return target.Platform{}, errors.New(req.Executable + " is a universal binary; choose its wheel's platform with --platform")
}

func commitWheels(out *output, wheels []wheel.Built, stale func(name string) bool) error {
	for i, w := range wheels {
		wheels[i].Path = out.final(w.Path)
	}
	return out.commit(stale)
}

// wheelOf parses a file name, and reports whether it is a wheel of one of the projects.
func wheelOf(name string, projects ...string) (metadata.Filename, bool) {
	file, err := metadata.ParseFilename(name)
	return file, err == nil && slices.ContainsFunc(projects, func(project string) bool {
		return metadata.NormalizeName(project) == metadata.NormalizeName(file.Name)
	})
}

func isOtherVersion(name string, projects []string, version string) bool {
	file, ours := wheelOf(name, projects...)
	return ours && file.Version != version
}

// isReplaced reports a wheel of the same project, version and platform as a new one. Its tag may
// differ, and pip must not be left to choose between the two.
func isReplaced(name string, fresh []wheel.Built) bool {
	return slices.ContainsFunc(fresh, func(w wheel.Built) bool {
		old, ours := wheelOf(name, w.Project)
		current, _ := wheelOf(filepath.Base(w.Path))
		oldPlatform, known := platform.Of(old.Platform)
		currentPlatform, _ := platform.Of(current.Platform)
		return ours && old.Version == current.Version && (old.Platform == current.Platform || known && oldPlatform == currentPlatform)
	})
}
