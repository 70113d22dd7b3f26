package release

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/exe"
	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/wheel"
)

// A claim says how surely a file must ship. A later one outranks an earlier.
type claim int

const (
	possible  claim = iota + 1 // it lies in a Python project whose backend alone knows
	selected                   // the app or a Python package takes it
	byPattern                  // the config names it among others, which may be stale
	byName                     // the config has its very path
)

// sources are what the app, the Python packages and the config ask to have shipped.
type sources struct {
	claims     map[string]claim // by path
	unmade     []string         // named by a package, and not there
	unmatched  []string         // patterns of the app's that match nothing
	generated  []string         // folders of generated code in node_modules
	outsideApp []string         // where a link may lead out unseen by the search for the app's files
}

// claimedAs lists the paths that have one of some claims, in order.
func (s sources) claimedAs(claims ...claim) []string {
	hasAnother := func(path string) bool { return !slices.Contains(claims, s.claims[path]) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.claims)), hasAnother)
}

// sources lists those of the plan's own tree, for the artifacts that it makes.
func (plan *Plan) sources(ctx context.Context) (sources, error) {
	p := plan.Project
	s := sources{claims: map[string]claim{}}
	add := func(how claim, paths []string) {
		for _, path := range paths {
			s.claims[path] = max(s.claims[path], how)
		}
	}
	if plan.shipsApp() {
		app, err := plan.Exe.Sources(ctx)
		if err != nil {
			return s, err
		}
		add(selected, app.Files)
		add(byPattern, app.Included)
		s.unmade, s.unmatched, s.generated = app.Unmade, app.Unmatched, app.Generated
	}
	if plan.wantsWheels() {
		python, err := p.wheels.Sources(ctx, wheel.Kinds{Runtime: plan.RuntimeWheels, SDKs: plan.SDKWheels})
		if err != nil {
			return s, err
		}
		add(possible, python.Possible)
		add(selected, python.Selected)
		s.unmade, s.outsideApp = append(s.unmade, python.Unmade...), slices.Concat(python.Possible, python.Selected)
	}
	named := plan.namedFiles()
	add(byPattern, named)
	s.outsideApp = slices.Concat(s.outsideApp, named, p.pythonProjects(), []string{p.appDir()})
	for _, path := range p.spelledOut() {
		if s.claims[path] == byPattern {
			s.claims[path] = byName
		}
	}
	return s, nil
}

// namedFiles lists the single files and folders that the config names. Those of dependencies come from the install.
func (plan *Plan) namedFiles() (paths []string) {
	c := plan.Project.Config
	var patterns []string
	for _, source := range c.SourcePaths() {
		isBuiltAlready := !plan.shipsApp() && strings.HasPrefix(source.Key, "exe.")
		if !source.IsProject && !isBuiltAlready && !strings.Contains(source.Path, "node_modules/") {
			patterns = append(patterns, exe.OnAnyPlatform(source.Path))
		}
	}
	for _, sdk := range c.SDK {
		patterns = append(patterns, sdk.Wheel)
	}
	for _, pattern := range patterns {
		for _, match := range glob(c.Dir, pattern) {
			if files.Within(git.Root(c.Dir), match) {
				paths = append(paths, files.Below(match, nil)...)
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
