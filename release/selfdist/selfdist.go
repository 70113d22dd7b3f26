// Package selfdist makes the wheels of nodewheel itself.
package selfdist

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/proc"
	"nodewheel/release"
	"nodewheel/release/output"
	"nodewheel/tagging"
	"nodewheel/wheel"
	"nodewheel/wheel/audit"
)

// Build makes wheels of nodewheel itself from its sources in root, and returns their paths in dir.
func Build(ctx context.Context, root, dir, tag string) (paths []string, err error) {
	version, err := tagging.Resolve(ctx, tagging.Request{Dir: root, Rules: tagging.Rules{Prefix: "v", Prereleases: true}, Tag: tag})
	if err != nil {
		return nil, err
	}
	if version.Tag != "" && version.SemVer != release.ToolVersion {
		return nil, fmt.Errorf("the tag is %s, but these sources are nodewheel %s; set ToolVersion in release/project.go first", version.Tag, release.ToolVersion)
	}
	shared, err := release.NewRelease(version)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "nodewheel-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	notices := filepath.Join(scratch, "THIRD-PARTY-LICENSES")
	if err := writeNotices(ctx, root, notices); err != nil {
		return nil, err
	}
	set, err := wheel.Load(wheel.Runtime{
		ExeName: "nodewheel", Summary: "Turn a Node.js app into executables and Python wheels, and release them", License: "MIT",
		Readme: filepath.Join(root, "README.md"), LicenseFiles: []string{filepath.Join(root, "LICENSE"), notices},
	}, nil)
	if err != nil {
		return nil, err
	}
	out, err := output.Open(ctx, dir, output.Wheels)
	if err != nil {
		return nil, err
	}
	defer out.Close()

	var staged []string
	for _, p := range target.Default() {
		program := filepath.Join(scratch, p.FileName("nodewheel"))
		// The build ID stays: the linker derives LC_UUID from it, and macOS needs one.
		if _, err := goFor(ctx, root, p, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "."); err != nil {
			return nil, err
		}
		built, err := set.BuildRuntime(ctx, shared, wheel.Executable{Platform: p, Path: program}, out.Stage)
		if err != nil {
			return nil, err
		}
		staged, paths = append(staged, built.Path), append(paths, out.Final(built.Path))
	}
	want := &audit.Expectation{Runtime: set.RuntimeName(), Platforms: target.Default()}
	report, err := audit.Set(ctx, staged, want, audit.Options{NoUpload: version.Tag == "", SizeLimit: audit.PyPILimit})
	if err != nil {
		return nil, err
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	out.RetireWheels(true)
	return paths, out.Commit()
}

func goFor(ctx context.Context, root string, p target.Platform, args ...string) (string, error) {
	env := []string{"GOOS=" + p.GOOS, "GOARCH=" + p.GOARCH, "GOAMD64=v1", "GOARM64=v8.0", "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=readonly"}
	return proc.Command{Args: append([]string{"go"}, args...), Dir: root, Env: env}.Output(ctx)
}

// writeNotices gathers the licence texts of the modules that are linked in. Go's own is that of golang.org/x/sys.
func writeNotices(ctx context.Context, root, path string) error {
	listed, err := goFor(ctx, root, target.Default()[0], "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", ".")
	if err != nil {
		return err
	}
	var notices []byte
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listed))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		items, _ := os.ReadDir(dir)
		for _, item := range items {
			if name := strings.ToUpper(item.Name()); strings.Contains(name, "LICEN") || strings.HasPrefix(name, "NOTICE") {
				text, err := os.ReadFile(filepath.Join(dir, item.Name()))
				if err != nil {
					return err
				}
				notices = fmt.Appendf(notices, "==== %s: %s ====\n\n%s\n", module, item.Name(), text)
			}
		}
	}
	return os.WriteFile(path, notices, 0o644)
}
