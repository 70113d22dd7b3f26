// Package selfdist makes the wheels of nodewheel itself. Each holds one executable: nodewheel's program, with a bundle
// attached that stands in for Go, Node and npm.
package selfdist

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"nodewheel/exe/contents"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/release"
	"nodewheel/release/checkout"
	"nodewheel/release/output"
	"nodewheel/tagging"
	"nodewheel/wheel"
	"nodewheel/wheel/audit"
)

// Build makes wheels of nodewheel itself from its sources in root, and returns their paths in dir.
func Build(ctx context.Context, root, dir, tag string) (paths []string, err error) {
	if root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	rules := tagging.Rules{Prefix: "v", Prereleases: true}
	version, err := tagging.Resolve(ctx, tagging.Request{Dir: root, Rules: rules, Tag: tag})
	if err != nil {
		return nil, err
	}
	if version.Tag != "" && version.SemVer != release.ToolVersion {
		return nil, fmt.Errorf("the tag is %s, but these sources are nodewheel %s; "+
			"set ToolVersion in release/project.go first",
			version.Tag, release.ToolVersion)
	}
	shared, err := release.NewRelease(version)
	if err != nil {
		return nil, err
	}
	c, err := cache.OpenDefault(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if version.Tag != "" && version.Commit != "" { // Like any release, it is built from a fresh checkout.
		if !version.Clean {
			return nil, fmt.Errorf("%s must hold exactly its commit; commit, stash or ignore your changes first", version.Tag)
		}
		fresh, err := checkout.Make(ctx, c, checkout.Request{Dir: root, Commit: version.Commit})
		if err != nil {
			return nil, err
		}
		defer fresh.Close()
		root, shared.Fresh = fresh.Twin(root), true
	}
	scratch, err := os.MkdirTemp("", "nodewheel-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	b, err := newBuilder(ctx, c, root, scratch, version, shared.Origin)
	if err != nil {
		return nil, err
	}
	set, err := b.describe(ctx, root)
	if err != nil {
		return nil, err
	}
	out, err := output.Open(ctx, dir, output.Wheels)
	if err != nil {
		return nil, err
	}
	defer out.Close()

	var staged []string
	for _, p := range target.WithOwnWheel() {
		program, err := b.build(ctx, p)
		if err != nil {
			return nil, err
		}
		built, err := set.BuildRuntime(ctx, shared, wheel.Executable{Platform: p, Path: program.Path}, out.Stage)
		if err != nil {
			return nil, err
		}
		staged, paths = append(staged, built.Path), append(paths, out.Final(built.Path))
	}
	want := &audit.Expectation{Runtime: set.RuntimeName(), Platforms: target.WithOwnWheel()}
	report, err := audit.Set(ctx, staged, want, audit.Options{NoUpload: version.Tag == "", SizeLimit: audit.PyPILimit})
	if err != nil {
		return nil, err
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	if version.Tag == "" {
		out.SetReleasesAside([]string{set.RuntimeName()})
	}
	out.RetireWheels(true)
	return paths, out.Commit()
}

// newBuilder readies the sources in root, and the bundle that every platform's executable carries.
func newBuilder(
	ctx context.Context, c *cache.Cache, root, scratch string, version tagging.Version, origin contents.Origin,
) (*builder, error) {
	toolchain, err := stub.FindToolchain(ctx, root)
	if err != nil {
		return nil, err
	}
	app, err := bundleApp(ctx, c, root, filepath.Join(scratch, "bundle"))
	app.Strong = version.Tag != ""
	return &builder{cache: c, toolchain: toolchain, app: app, origin: origin, scratch: scratch}, err
}

// describe returns the Python package that carries nodewheel.
func (b *builder) describe(ctx context.Context, root string) (*wheel.Set, error) {
	texts, err := notices(ctx, b.toolchain)
	if err != nil {
		return nil, err
	}
	thirdParty := filepath.Join(b.scratch, "THIRD-PARTY-LICENSES")
	if err := os.WriteFile(thirdParty, texts, 0o644); err != nil {
		return nil, err
	}
	return wheel.Load(wheel.Runtime{
		ExeName: "nodewheel", Summary: "Turn a Node.js app into executables and Python wheels, and release them",
		License: "MIT", LicenseFiles: []string{filepath.Join(root, "LICENSE"), thirdParty},
		Readme: filepath.Join(root, "README.md"),
	}, nil)
}
