package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"nodewheel/exe/target"
	"nodewheel/internal/progress"
	"nodewheel/release/config"
	"nodewheel/tagging"
	"nodewheel/wheel"
	"nodewheel/wheel/audit"
)

// Check audits wheels and folders of wheels; with no paths, the project's own folder. A folder
// is also checked as a release: against the config, when it holds this project's wheels.
func (p *Project) Check(ctx context.Context, paths []string) (*audit.SetReport, error) {
	if len(paths) == 0 {
		paths = []string{p.WheelDir("")}
	}
	var files, dirs []string
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s does not exist; name a wheel or a folder of wheels, or make some with `nodewheel build`", path)
		case err != nil:
			return nil, err
		case info.IsDir():
			dirs = append(dirs, path)
		default:
			files = append(files, path)
		}
	}
	all, err := audit.Wheels(ctx, files, p.auditOptions())
	if err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		want, err := p.expectationFor(dir)
		if err != nil {
			return nil, err
		}
		report, err := p.checkFolder(ctx, dir, want)
		if err != nil {
			return nil, err
		}
		all.Wheels, all.Findings = append(all.Wheels, report.Wheels...), append(all.Findings, report.Findings...)
	}
	return all, nil
}

// checkFolder audits a folder as one release, and holds its wheels to its SHA256SUMS.
func (p *Project) checkFolder(ctx context.Context, dir string, want *audit.Expectation) (*audit.SetReport, error) {
	report, err := audit.Folder(ctx, dir, want, p.auditOptions())
	if err != nil {
		return nil, err
	}
	sums := readSums(dir)
	for _, w := range report.Wheels {
		if name := filepath.Base(w.Path); sums[name] != "" && sums[name] != w.SHA256 {
			message := fmt.Sprintf("%q is not the file that %s lists; build or copy it again", name, sumsName)
			report.Findings = append(report.Findings, audit.Finding{Severity: audit.Error, Message: message})
		}
	}
	return report, nil
}

// expectationFor is nil for a folder of someone else's wheels.
func (p *Project) expectationFor(dir string) (*audit.Expectation, error) {
	set, err := p.Wheels()
	if err != nil {
		// Any folder with a package.json loads as a project, but only a config says that it is meant as one.
		if _, statErr := os.Stat(p.Config.Path(config.FileName)); statErr == nil && (p.Name != "" || p.Config.Runtime.Name != "") {
			return nil, err
		}
		return nil, nil
	}
	items, err := os.ReadDir(dir)
	if err != nil || !slices.ContainsFunc(items, func(item fs.DirEntry) bool {
		_, ours := wheelOf(item.Name(), append(set.SDKNames(), set.RuntimeName())...)
		return ours
	}) {
		return nil, err
	}
	platforms, err := p.Platforms("all")
	return p.expectation(set, platforms), err
}

// expectation is what a release for these platforms must hold.
func (p *Project) expectation(set *wheel.Set, platforms []target.Platform) *audit.Expectation {
	want := &audit.Expectation{Runtime: set.RuntimeName(), SDKs: set.SDKNames(), Platforms: platforms, Sidecars: p.sidecarSuffixes(), Tags: map[target.Platform]string{}}
	for _, platform := range platforms {
		want.Tags[platform] = p.Config.Runtime.PlatformTag(platform)
	}
	return want
}

func (p *Project) auditOptions() audit.Options {
	return audit.Options{SizeLimit: cmp.Or(p.Config.Publish.SizeLimitMB<<20, audit.PyPILimit)}
}

// checkBuilt audits staged wheels, as a set if want is given, and returns the warnings.
func (p *Project) checkBuilt(ctx context.Context, version tagging.Version, wheels []wheel.Built, want *audit.Expectation) (warnings []string, err error) {
	var paths []string
	limit := p.auditOptions().SizeLimit
	for _, w := range wheels {
		paths = append(paths, w.Path)
		if w.Size <= limit {
			continue
		}
		tooLarge := fmt.Sprintf("%s is %s, and the index takes at most %s. `nodewheel inspect` on the executable shows what to exclude; "+
			"if your index takes more, set publish.size-limit-mb", filepath.Base(w.Path), progress.Size(w.Size), progress.Size(limit))
		// No index takes a development version anyway, and it is the one to try and to inspect.
		if version.Tag != "" {
			return nil, errors.New(tooLarge + ". Nothing was kept; `nodewheel exe` builds the executable alone")
		}
		warnings = append(warnings, tooLarge)
	}
	options := audit.Options{NoUpload: version.Tag == "", SizeLimit: limit}
	var report *audit.SetReport
	if want == nil {
		report, err = audit.Wheels(ctx, paths, options)
	} else {
		report, err = audit.Set(ctx, paths, want, options)
	}
	if err != nil {
		return nil, err
	}
	if err := report.Err(); err != nil {
		return nil, fmt.Errorf("the new wheels failed their check, so none was kept:\n%w", err)
	}
	for _, w := range report.Wheels {
		for _, finding := range w.Findings {
			warnings = append(warnings, filepath.Base(w.Path)+": "+finding.Message)
		}
	}
	return warnings, nil
}
