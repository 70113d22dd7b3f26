package release

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/textfile"
)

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

// spelledOut lists the config's paths and patterns as they are written. One without a wildcard is a file's own path.
func (p *Project) spelledOut() (paths []string) {
	for _, source := range p.Config.SourcePaths() {
		paths = append(paths, p.Config.Path(source.Path))
	}
	for _, pattern := range p.Config.App.Include {
		paths = append(paths, filepath.Join(p.appDir(), pattern))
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

// besidePackages are the folders of a Python project that may hold an __init__.py, and yet are in no wheel.
const besidePackages = "{.*,test,tests,doc,docs,example,examples,benchmarks,scripts,build,dist,node_modules}/**"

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
	// A package may lie one folder down, as in src/ or a namespace.
	for _, marker := range glob(project, "{*,*/*,src/*/*}/__init__.py") {
		name, _ := filepath.Rel(project, marker) // It lies below.
		if !doublestar.MatchUnvalidated(besidePackages, filepath.ToSlash(name)) {
			paths = append(paths, filesBelow(filepath.Dir(marker), isMade)...)
		}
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
