package release

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
)

// An ignoredFile is a git-ignored file that a build from the user's tree would use. No commit holds
// it, so a release gets it from app.build, or else only on the user's word.
type ignoredFile struct {
	path    string
	top     string // the highest ignored folder above it, or the file itself
	named   naming
	missing bool // it cannot be taken: not even the user's tree has it, or it is part of an install
}

// A naming says how the config names an ignored file, which is the user's word for it.
type naming int

const (
	unnamed   naming = iota
	byPattern        // among others, which may be stale
	byName
)

// trustsIgnored reports the user's word that their ignored files are right: they asked for no build.
func (r Request) trustsIgnored() bool { return r.SkipBuild || !r.Executables }

// ignoredSources lists the ignored files of the app, of the Python packages, and that the config names.
func (plan *Plan) ignoredSources(ctx context.Context) (found []ignoredFile, err error) {
	p := plan.Project
	named := map[string]naming{} // every candidate
	if plan.Exe != nil {
		ofApp, err := plan.Exe.IgnoredFiles(ctx)
		if err != nil {
			return nil, err
		}
		for _, file := range ofApp {
			switch {
			case file.Missing:
				found = append(found, ignoredFile{path: file.Path, top: file.Path, missing: true})
			case file.Included:
				named[file.Path] = byPattern
			default:
				named[file.Path] = unnamed
			}
		}
	}
	products, err := p.developmentProducts(ctx)
	if err != nil {
		return nil, err
	}
	for _, dir := range p.pythonProjects() {
		for _, path := range packageFiles(dir, products) {
			if _, listed := named[path]; !listed {
				named[path] = unnamed
			}
		}
	}
	for _, path := range p.namedFiles() {
		named[path] = byPattern
	}
	for _, path := range p.spelledOut() {
		if named[path] == byPattern {
			named[path] = byName
		}
	}
	ignored := ignoredTops{}
	for path, how := range named {
		top, err := ignored.above(ctx, path)
		if err != nil {
			return nil, err
		}
		if top != "" {
			found = append(found, ignoredFile{path: path, top: top, named: how})
		}
	}
	slices.SortFunc(found, func(a, b ignoredFile) int { return strings.Compare(a.path, b.path) })
	return found, nil
}

// ignoredTops holds, for each repository that was asked, its topmost ignored paths.
type ignoredTops map[string]map[string]bool

// above returns the topmost ignored path at or above a file, or "". A submodule has rules of its own.
func (tops ignoredTops) above(ctx context.Context, file string) (top string, err error) {
	root := git.Root(filepath.Dir(file))
	if root != "" && tops[root] == nil {
		paths, err := git.Ignored(ctx, root, root)
		if err != nil {
			return "", err
		}
		tops[root] = map[string]bool{}
		for _, path := range paths {
			tops[root][path] = true
		}
	}
	for ; root != "" && file != root; file = filepath.Dir(file) {
		if tops[root][file] {
			top = file
		}
	}
	return top, nil
}

// settleIgnored deals with the ignored files that the checkout's install and build have not made.
// It goes by whole ignored folders: what is left over in a dist/ that the build made is stale, unless the config
// has its very name.
func (b *build) settleIgnored(ignored []ignoredFile) error {
	var taken []ignoredFile
	var lacking, leftOver []string
	for _, file := range ignored {
		folderIsMade := files.Exists(b.checkout.twin(file.top))
		switch {
		case files.Exists(b.checkout.twin(file.path)):
		case folderIsMade && file.named == unnamed:
		case folderIsMade && file.named == byPattern:
			leftOver = append(leftOver, b.checkout.name(file.path))
		case file.named == unnamed:
			lacking = append(lacking, b.checkout.name(file.top))
		case !b.trustsIgnored(): // Otherwise it came before the install.
			taken = append(taken, file)
		}
	}
	lacking = slices.Compact(lacking)
	if nothingMakesThem := b.Exe.App.Build == "" && !b.trustsIgnored(); nothingMakesThem && len(lacking) > 0 {
		return lackingError(lacking)
	}
	if lacking = append(lacking, leftOver...); len(lacking) > 0 {
		b.warn("the release lacks these git-ignored files of yours, since app.build did not make them:" +
			progress.List(lacking))
	}
	if err := b.takeIgnored(taken); err != nil || len(taken) == 0 || b.Exe.App.Build == "" {
		return err
	}
	// The user may believe that the build made them.
	b.warn("app.build did not make these git-ignored files, so the release has them from your working tree:" +
		progress.List(b.release.Ignored))
	return nil
}

func lackingError(names []string) error {
	return setting.Errorf("app.build", "a release is built from a fresh checkout, which lacks these git-ignored "+
		"files of yours:%s\nAdd the command that makes them under [app], such as build = \"npm run build\", then "+
		"commit and tag again. Or pass --skip-build to ship them as they are. If the app does not need them, "+
		"delete or exclude them", progress.List(names))
}

// foreseeIgnored warns of what settleIgnored would refuse, for whoever is about to spend a version. It cannot refuse:
// an install script may make the files, and the release may be built with --skip-build.
func (p *Project) foreseeIgnored(ctx context.Context) (warnings []string) {
	if p.Config.App.Build != "" {
		return nil
	}
	plan, err := p.Plan(ctx, Request{Executables: true})
	if err != nil {
		return nil // The machine that tags need not be able to build.
	}
	ignored, _ := plan.ignoredSources(ctx) // Likewise.
	var lacking []string
	for _, file := range ignored {
		if file.named == unnamed {
			lacking = append(lacking, checkout{root: git.Root(p.Config.Dir)}.name(file.top))
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return []string{"unless the install makes the files below, the release will stop. " +
		lackingError(slices.Compact(lacking)).Error()}
}

// takeIgnored copies files into the checkout on the user's word, and records that in the release.
func (b *build) takeIgnored(ignored []ignoredFile) error {
	for _, file := range ignored {
		if file.missing || !files.Within(b.checkout.root, file.path) {
			continue // If the app cannot do without it, the search for its files says so.
		}
		if err := copyAsItIs(file.path, b.checkout.twin(file.path)); err != nil {
			return fmt.Errorf("copy a git-ignored file into the checkout: %w", err)
		}
		// Some generators have their folder ignore itself. Without that file, the checkout would take it for untracked.
		rules := filepath.Join(file.top, ".gitignore")
		if files.Exists(rules) && !files.Exists(b.checkout.twin(rules)) {
			if err := copyAsItIs(rules, b.checkout.twin(rules)); err != nil {
				return err
			}
		}
		b.release.Ignored = append(b.release.Ignored, b.checkout.name(file.top))
	}
	b.release.Ignored = slices.Compact(b.release.Ignored)
	return nil
}

func copyAsItIs(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		return files.Copy(from, to, info.Mode().Perm())
	}
	link, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Symlink(link, to)
}
