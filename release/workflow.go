package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/ci/github"
	"nodewheel/exe/npm"
	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/release/config"
	"nodewheel/wheel/platform"
)

// Workflows returns the project's GitHub workflows, and the root of the repository that they belong in.
func (p *Project) Workflows() (root string, workflows ci.Files, err error) {
	if _, err := p.app(); err != nil {
		return "", nil, err
	}
	app, err := npm.FindProject(p.appDir())
	if err != nil {
		return "", nil, err
	}
	c := p.Config
	if err := p.fitForRunner(app); err != nil {
		return "", nil, err
	}
	pipeline := ci.Pipeline{
		Name: p.Name, TagPrefix: c.Tag.Prefix, Node: c.Exe.Node, NodeMajor: p.NodeMajor(), Corepack: app.Manager != npm.NPM, Nodewheel: c.CI.Nodewheel, Native: c.CI.Native,
	}
	if pipeline.Targets, err = c.Targets(); err != nil {
		return "", nil, err
	}
	dir, err := filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return "", nil, err
	}
	root = cmp.Or(git.Root(dir), dir)
	if pipeline.Dir, err = filepath.Rel(root, dir); err != nil {
		return "", nil, err
	}
	if lock, err := filepath.Rel(root, app.LockFile); err == nil && filepath.IsLocal(lock) {
		pipeline.LockFile = lock
	}
	workflows, err = github.Workflows(pipeline)
	return root, workflows, err
}

// fitForRunner reports what builds on a developer's machine, but would fail on a runner, once a tag is spent.
func (p *Project) fitForRunner(app *npm.Project) error {
	if p.Config.App.Build == "" && slices.ContainsFunc(p.Config.SDK, func(sdk config.SDK) bool { return sdk.Wheel != "" }) {
		return errors.New("the generated workflow cannot make the wheel that sdk.wheel names; build it in app.build, or give that [[sdk]] a project instead")
	}
	// Corepack would take the day's latest pnpm, or Yarn 1.
	tool := app.Manager.Tool()
	if (app.Manager == npm.PNPM || app.Manager == npm.Berry) && !strings.HasPrefix(app.RootManifest.PackageManager, tool+"@") {
		return fmt.Errorf(`the workflow must know which %s to install; add "packageManager": "%[1]s@VERSION" to %s, with what `+"`%[1]s --version` prints",
			tool, filepath.Join(app.Root, "package.json"))
	}
	return nil
}

// Collect checks the wheels in the default folder as a set, and plans their smoke tests. If parts
// is given, it first gathers the wheels below that folder, where several runners have put theirs.
func (p *Project) Collect(ctx context.Context, parts string) (ci.Matrix, error) {
	dir := p.WheelDir("")
	if parts != "" {
		if err := gather(ctx, parts, dir); err != nil {
			return ci.Matrix{}, err
		}
	}
	names, want, err := p.releaseIn(dir)
	if err != nil {
		return ci.Matrix{}, err
	}
	// A run may build some targets only. Publishing is what asks for all.
	want.Platforms = nil
	var runtimes []ci.Runtime
	for _, name := range names {
		if on, known := platform.Of(name.Platform); known {
			want.Platforms, runtimes = append(want.Platforms, on), append(runtimes, ci.Runtime{Platform: on, Tag: name.Platform})
		}
	}
	report, err := p.checkFolder(ctx, dir, want)
	if err == nil {
		err = report.Err()
	}
	if err != nil {
		return ci.Matrix{}, err
	}
	var pythons []string
	for _, w := range report.Wheels {
		pythons = append(pythons, w.Metadata.RequiresPython)
	}
	return ci.SmokeMatrix(runtimes, pythons)
}

// gather copies the wheels below from into dir. Every runner builds the SDKs, and they must agree.
func gather(ctx context.Context, from, dir string) error {
	found, sources := map[string]manifestWheel{}, map[string]string{}
	err := filepath.WalkDir(from, func(path string, item fs.DirEntry, err error) error {
		if err != nil || item.IsDir() || !strings.HasSuffix(path, ".whl") {
			return cmp.Or(err, ctx.Err())
		}
		w, err := measure(path)
		if earlier, seen := found[w.File]; err == nil && seen && earlier != w {
			return fmt.Errorf("%s and %s differ, though one release can hold only one of them; make the package's files the same on every platform", sources[w.File], path)
		}
		found[w.File], sources[w.File] = w, path
		return err
	})
	if err != nil {
		return err
	} else if len(found) == 0 {
		return fmt.Errorf("there are no wheels below %s", from)
	}
	out, err := openOutput(ctx, dir, ignoreWheels)
	if err != nil {
		return err
	}
	defer out.close()
	for name, source := range sources {
		if err := files.Copy(source, filepath.Join(out.stage, name), 0o666); err != nil {
			return err
		}
	}
	if err := writeSums(out.stage, slices.Collect(maps.Values(found))); err != nil {
		return err
	}
	return out.commit(func(name string) bool { return name == manifestName })
}
