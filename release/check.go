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
	"nodewheel/release/output"
	"nodewheel/wheel/audit"
	"nodewheel/wheel/metadata"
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
			return nil, fmt.Errorf("%s does not exist; name a wheel or a folder of wheels, "+
				"or make some with `nodewheel build`", path)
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
		want, err := p.expectationFor(dir, p.Config.Exe.Platforms())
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
	holdToSums(dir, report)
	return report, nil
}

// holdToSums adds a finding for each wheel that is not the one in its folder's SHA256SUMS.
func holdToSums(dir string, report *audit.SetReport) {
	sums := output.ReadSums(dir)
	for _, w := range report.Wheels {
		name := filepath.Base(w.Path)
		isListed := sums[name] != ""
		if isListed && sums[name] != w.SHA256 {
			message := fmt.Sprintf("%q is not the file that %s lists; build or copy it again", name, output.SumsName)
			report.Findings = append(report.Findings, audit.Finding{Severity: audit.Error, Message: message})
		}
	}
}

// expectationFor is what the config asks of a release for these platforms. It is nil if dir holds
// only someone else's wheels.
func (p *Project) expectationFor(dir string, platforms []target.Platform) (*audit.Expectation, error) {
	if p.wheelsErr != nil {
		// Any folder with a package.json loads as a project, but only a config says that it is meant as one.
		isNamed := p.Name != "" || p.Config.Runtime.Name != ""
		if isNamed && p.hasConfig() {
			return nil, p.wheelsErr
		}
		return nil, nil
	}
	if len(p.ownWheels(dir)) == 0 {
		return nil, nil
	}
	return p.expectation(p.artifacts(platforms)), nil
}

// ownWheels names this project's wheels in a folder. The Python side must be sound.
func (p *Project) ownWheels(dir string) []metadata.Filename {
	projects := p.projectNames()
	isForeign := func(wheel metadata.Filename) bool { return !output.IsWheelOf(wheel, projects...) }
	return slices.DeleteFunc(output.ListWheels(dir), isForeign)
}

// checkRelease audits a folder that must hold this project's release for these platforms.
func (p *Project) checkRelease(ctx context.Context, dir string, platforms []target.Platform) (*audit.SetReport, error) {
	if len(output.ListWheels(dir)) == 0 {
		return nil, noWheelsError(dir)
	}
	want, err := p.expectationFor(dir, platforms)
	if err != nil {
		return nil, err
	}
	if want == nil {
		return nil, fmt.Errorf("no wheel in %s belongs to a project in %s; "+
			"run this in the project's folder, or name that with -C", dir, p.Config.Dir)
	}
	return p.checkFolder(ctx, dir, want)
}

// soundRelease is checkRelease, with the audit's findings as its error.
func (p *Project) soundRelease(ctx context.Context, dir string, platforms []target.Platform) (*audit.SetReport, error) {
	report, err := p.checkRelease(ctx, dir, platforms)
	if err != nil {
		return nil, err
	}
	return report, report.Err()
}

func noWheelsError(dir string) error {
	return fmt.Errorf("there are no wheels in %s; make them with `nodewheel build`, or name their folder", dir)
}

func (p *Project) auditOptions() audit.Options {
	return audit.Options{SizeLimit: cmp.Or(p.Config.Publish.SizeLimitMB<<20, audit.PyPILimit)}
}
