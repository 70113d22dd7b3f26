package release

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/release/config"
	"nodewheel/tagging"
)

// A checkout is a fresh copy of the user's repository at one commit. A release is built there, so
// that nothing stale, edited or private in the user's tree can reach it.
type checkout struct {
	root, dir string // the user's repository, and its copy
}

// twin is where a path of the user's tree lies in the checkout.
func (c checkout) twin(path string) string { return filepath.Join(c.dir, c.name(path)) }

// name is how the release's records spell a path of the user's tree.
func (c checkout) name(path string) string {
	relative, _ := filepath.Rel(c.root, path) // Both are absolute.
	return filepath.ToSlash(relative)
}

// checkFresh makes the checks that a build from a fresh checkout needs first.
func (plan *Plan) checkFresh(ctx context.Context, tagWasAskedFor bool) (err error) {
	p := plan.Project
	if plan.Version.Commit == "" {
		return fmt.Errorf("--fresh builds a commit, and %s has none; commit the project to a git repository first",
			p.Config.Dir)
	}
	if plan.changes, err = tagging.Changes(ctx, p.Config.Dir); err != nil {
		return err
	}
	if tagWasAskedFor && len(plan.changes) > 0 {
		// They would be left out, and whoever made them may count on them.
		return fmt.Errorf("%s must hold exactly its commit, but the working tree has uncommitted changes; "+
			"commit, stash or ignore them first:%s", plan.Version.Tag, progress.List(plan.changes))
	}
	if file := p.Config.Path(config.FileName); files.Exists(file) && git.WouldIgnore(ctx, file) {
		return fmt.Errorf("git ignores %s, so a fresh checkout would be built without your settings; "+
			"add it with `git add --force`, and commit it", file)
	}
	root := git.Root(p.Config.Dir)
	for _, named := range p.Config.SourcePaths() {
		if filepath.IsAbs(named.Path) || !files.Within(root, p.Config.Path(named.Path)) {
			return setting.Errorf(named.Key, "%s is not a relative path within the repository, "+
				"so no commit can hold it; move it there, or have app.build fetch it", named.Path)
		}
	}
	return nil
}

// checkOut turns the plan to a fresh checkout for its sources. The outputs stay where they were.
func (b *build) checkOut(ctx context.Context) error {
	if !b.Fresh {
		return nil
	}
	defer progress.Start(ctx, fmt.Sprintf("check out commit %.8s", b.Version.Commit), 0).End()
	working := *b.Plan
	b.checkout.root = git.Root(working.Project.Config.Dir)
	if err := b.makeRoomForCheckout(ctx); err != nil {
		return err
	}
	if err := tagging.Export(ctx, b.checkout.root, b.Version.Commit, b.checkout.dir); err != nil {
		return err
	}
	if len(b.changes) > 0 {
		b.warn("--fresh built the last commit, without these changes:" + progress.List(b.changes))
	}
	sources := b.checkout.twin(working.Project.Config.Dir)
	if !files.Exists(sources) {
		return fmt.Errorf("commit %.8s does not hold %s; commit the project first",
			b.Version.Commit, working.Project.Config.Dir)
	}
	if err := b.checkout.refuseLinksOut(working.Project); err != nil {
		return err
	}
	if err := b.checkout.copyRegistrySettings(ctx, working.Project.appDir()); err != nil {
		return err
	}
	ignored, err := working.ignoredSources(ctx)
	if err != nil {
		return err
	}
	// With no build to make them, the ignored files come now: the plan and the install may need them.
	if b.trustsIgnored() {
		if err := b.takeIgnored(ignored); err != nil {
			return err
		}
	}
	if b.Project, err = load(sources, working.Project.Home, working.Project.Name); err != nil {
		return err
	}
	if err := b.Project.checkSettings(b.Request); err != nil {
		return err
	}
	b.release.Fresh = true
	b.ignored = ignored
	return b.addArtifacts(ctx)
}

// makeRoomForCheckout picks a folder that depends on the commit alone, since compilers record their paths.
func (b *build) makeRoomForCheckout(ctx context.Context) (err error) {
	dir := b.cache.ScratchPath(fmt.Sprintf("checkout-%.12s", b.Version.Commit))
	if files.Within(b.checkout.root, dir) {
		// The cache is in the project, as on GitLab. From there, Node would find the user's node_modules.
		if dir, err = os.MkdirTemp("", "nodewheel-checkout-"); err != nil {
			return err
		}
	}
	unlock, err := files.Lock(ctx, dir+".lock", "another build of this commit")
	if err != nil {
		return err
	}
	b.cleanUps = append(b.cleanUps, unlock, func() { os.RemoveAll(dir) })
	if err := os.RemoveAll(dir); err != nil { // A build that was killed leaves it.
		return err
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(dir))
	b.checkout.dir = filepath.Join(parent, filepath.Base(dir))
	return err
}

// refuseLinksOut stops at a committed link by which a path in the config, or a Python package, leaves the checkout.
// The search for the app's files checks the links among those.
func (c checkout) refuseLinksOut(p *Project) error {
	paths := append(p.namedFiles(), p.appDir())
	for _, dir := range p.pythonProjects() {
		paths = append(append(paths, dir), packageFiles(dir, nil)...)
	}
	for _, path := range paths {
		// A relative link that leaves the repository leads nowhere from the checkout, so the user's tree is asked too.
		_, err := os.Lstat(c.twin(path))
		if err == nil && (leadsOut(c.dir, c.twin(path)) || leadsOut(c.root, path)) {
			return fmt.Errorf("a symbolic link takes %s out of a fresh checkout, so the commit does not fix its "+
				"content; commit the content itself, or a relative link within the repository", path)
		}
	}
	return nil
}

func leadsOut(root, path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && !files.Within(root, resolved)
}

// copyRegistrySettings brings the files that say where packages come from: those on the way to the app, even if they
// are edited, and the untracked ones of other folders, where app.build may install. They never ship.
func (c checkout) copyRegistrySettings(ctx context.Context, appDir string) error {
	names, err := git.List(ctx, c.root, "ls-files", "-z", "--others", "--directory")
	if err != nil {
		return err
	}
	for dir := c.name(appDir); ; dir = filepath.Dir(dir) {
		for _, name := range tagging.RegistrySettings {
			names = append(names, filepath.Join(dir, name))
		}
		if dir == "." {
			break
		}
	}
	for _, name := range names {
		if !slices.Contains(tagging.RegistrySettings, filepath.Base(name)) {
			continue
		}
		own, err := os.ReadFile(filepath.Join(c.root, name))
		committed, _ := os.ReadFile(filepath.Join(c.dir, name))
		if err != nil || bytes.Equal(own, committed) {
			continue
		}
		// The commit may have a link here, such as to ~/.npmrc, which must not be written through.
		if err := files.Replace(filepath.Join(c.dir, name), bytes.NewReader(own), 0o600); err != nil {
			return err
		}
	}
	return nil
}
