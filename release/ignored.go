package release

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/internal/textfile"
)

// An ignoredFile is a git-ignored file that a build from the user's tree would use. No commit holds
// it, so a release gets it from app.build, or else only on the user's word.
type ignoredFile struct {
	path    string
	top     string // the highest ignored folder above it, or the file itself
	named   bool   // the config names it, which is the user's word
	missing bool   // package.json names it, but not even the user's tree has it
}

// trustsIgnored reports the user's word that their ignored files are right: they asked for no build.
func (r Request) trustsIgnored() bool { return r.SkipBuild || !r.Executables }

// ignoredSources lists the ignored files of the app, of the Python packages, and that the config names.
func (plan *Plan) ignoredSources(ctx context.Context) (found []ignoredFile, err error) {
	p := plan.Project
	named := map[string]bool{} // for each candidate, whether the config names it
	if plan.Exe != nil {
		ofApp, err := plan.Exe.IgnoredFiles(ctx)
		if err != nil {
			return nil, err
		}
		for _, file := range ofApp {
			if file.Missing {
				found = append(found, ignoredFile{path: file.Path, top: file.Path, missing: true})
			} else {
				named[file.Path] = file.Included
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
				named[path] = false
			}
		}
	}
	for _, path := range p.namedFiles() {
		named[path] = true
	}
	ignored := ignoredTops{}
	for path, isNamed := range named {
		top, err := ignored.above(ctx, path)
		if err != nil {
			return nil, err
		}
		if top != "" {
			found = append(found, ignoredFile{path: path, top: top, named: isNamed})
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

// namedFiles lists the single files and folders that the config names. Those of dependencies come from the install.
func (p *Project) namedFiles() (paths []string) {
	c := p.Config
	var patterns []string
	for _, source := range c.SourcePaths() {
		if !source.IsProject && !strings.Contains(source.Path, "node_modules/") {
			patterns = append(patterns, strings.NewReplacer("{os}", "*", "{arch}", "*").Replace(source.Path))
		}
	}
	for _, sdk := range c.SDK {
		patterns = append(patterns, sdk.Wheel)
	}
	for _, pattern := range patterns {
		for _, match := range glob(c.Dir, pattern) {
			if files.Within(git.Root(c.Dir), match) {
				paths = append(paths, filesBelow(match, func(string) bool { return false })...)
			}
		}
	}
	return paths
}

// glob matches a pattern from dir, whose own name is no pattern. An empty or malformed one matches nothing.
func glob(dir, pattern string) []string {
	if pattern == "" {
		return nil
	}
	matches, _ := doublestar.FilepathGlob(globEscapes.Replace(filepath.ToSlash(dir)) + "/" + pattern)
	return matches
}

var globEscapes = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

// pythonLitter is what Python's tools and editors leave in a package.
const pythonLitter = "{.*,__pycache__,*.py[cod],*~,*.log}"

// versionFileSetting finds the file that setuptools-scm, hatch-vcs or PDM writes anew in each build.
var versionFileSetting = regexp.MustCompile(`\b(?:version[-_]file|write_to)\s*=\s*["'](?:.*/)?([^"'/]+)["']`)

// packageFiles lists what lies in the importable packages of a Python project, less what builds put there.
func packageFiles(project string, products []string) (paths []string) {
	var versionFiles []string
	for _, name := range []string{"pyproject.toml", "setup.py"} {
		text, _ := textfile.Read(filepath.Join(project, name)) // A project may have either.
		for _, match := range versionFileSetting.FindAllStringSubmatch(string(text), -1) {
			versionFiles = append(versionFiles, match[1])
		}
	}
	isMade := func(path string) bool {
		name := filepath.Base(path)
		return slices.Contains(products, path) || slices.Contains(versionFiles, name) ||
			doublestar.MatchUnvalidated(pythonLitter, name)
	}
	for _, marker := range glob(project, "{*,src/*,src/*/*}/__init__.py") {
		paths = append(paths, filesBelow(filepath.Dir(marker), isMade)...)
	}
	return paths
}

func filesBelow(top string, skip func(path string) bool) (paths []string) {
	// What cannot be read is reported by whatever needs it.
	_ = filepath.WalkDir(top, func(path string, item fs.DirEntry, _ error) error {
		switch {
		case item == nil:
		case skip(path) && item.IsDir():
			return fs.SkipDir
		case !skip(path) && !item.IsDir():
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// settleIgnored deals with the ignored files that the checkout's install and build have not made.
// It goes by whole ignored folders: what is left over in a dist/ that the build made is stale.
func (b *build) settleIgnored(ignored []ignoredFile) error {
	var taken []ignoredFile
	var lacking []string
	for _, file := range ignored {
		switch {
		case files.Exists(b.checkout.twin(file.top)):
		case file.named:
			taken = append(taken, file)
		default:
			lacking = append(lacking, b.checkout.name(file.top))
		}
	}
	lacking = slices.Compact(lacking)
	switch {
	case len(lacking) == 0:
	case b.Exe.App.Build == "":
		return setting.Errorf("app.build", "a release is built from a fresh checkout, which lacks these git-ignored "+
			"files of yours:%s\nSet app.build to the command that makes them, such as \"npm run build\". Or pass "+
			"--skip-build to ship them as they are, or delete them if the app does not need them", progress.List(lacking))
	default:
		b.warn("the release lacks these git-ignored files of yours, since app.build did not make them:" +
			progress.List(lacking))
	}
	return b.takeIgnored(taken)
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
