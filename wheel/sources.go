package wheel

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/secrets"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/backend"
)

// Kinds says which wheels are meant.
type Kinds struct{ Runtime, SDKs bool }

// Sources are the files of the team's Python projects that wheels are made of.
type Sources struct {
	Selected []string // these ship
	Possible []string // these lie in a project whose backend alone knows what ships; see Set.Confirm
	Unmade   []string // a project names these, and they are not there
}

// litter is what editors and Python's tools leave anywhere, and litterAtTop what they leave beside a pyproject.toml.
var (
	litter        = []string{".{DS_Store,gitignore}", ".*.sw?", "._*", "*.{py[cod],log,whl,orig}", "*~"}
	litterFolders = []string{"**/.{ipynb_checkpoints,idea,vscode,*cache}/**"}
	litterAtTop   = []string{".*", "htmlcov", "coverage.xml", "dist/*.tar.gz"}
)

// Sources lists them. It runs no backend.
func (s *Set) Sources(ctx context.Context, kinds Kinds) (sources Sources, err error) {
	products, err := s.runtime.ProductPaths(ctx)
	if err != nil {
		return sources, err
	}
	isNoSource := func(p *pythonPackage, file string) bool {
		name, _ := filepath.Rel(p.project.Dir, file) // Both are absolute.
		isProduct := slices.ContainsFunc(products, func(product string) bool { return files.Within(product, file) })
		return isProduct || files.MatchAny(litter, filepath.Base(file)) || files.MatchAny(litterFolders, filepath.ToSlash(name))
	}
	for _, p := range s.projects(kinds) {
		if p.needsBackend() {
			sources.Possible = append(sources.Possible, files.Below(p.project.Dir, func(file string) bool {
				name, _ := filepath.Rel(p.project.Dir, file) // It lies below.
				name = filepath.ToSlash(name)
				isUnlikely := files.MatchAny(litterAtTop, name) || path.Base(name) == "node_modules" || secrets.IsKnownPath(name)
				return name != "." && (isUnlikely || isNoSource(p, file) || p.request.Hides(file))
			})...)
			continue
		}
		// A file that is not generated yet fails the listing, but the others are in it. Building the wheel reports that.
		c, listErr := p.project.Contents(ctx, func(string) bool { return false })
		var selected []string
		for _, f := range slices.Concat(c.Files, c.Data, c.Info) {
			if f.Source != "" {
				selected = append(selected, f.Source)
			}
		}
		if listErr == nil {
			sources.Unmade = append(sources.Unmade, p.project.UnmadeArtifacts(slices.Concat(selected, products))...)
		}
		sources.Selected = append(sources.Selected, slices.DeleteFunc(selected, func(file string) bool { return isNoSource(p, file) })...)
	}
	return sources, nil
}

func (s *Set) projects(kinds Kinds) []*pythonPackage {
	return slices.DeleteFunc(s.packages(), func(p *pythonPackage) bool {
		isWanted := kinds.SDKs
		if p == &s.runtime.pythonPackage {
			isWanted = kinds.Runtime
		}
		return p.project == nil || !isWanted
	})
}

// Confirm returns those of some possible sources that do ship, each with its name in the wheel. To learn that, it runs
// the backends that they lie with.
func (s *Set) Confirm(ctx context.Context, possible []string) (map[string]string, error) {
	products, err := s.runtime.ProductPaths(ctx)
	if err != nil {
		return nil, err
	}
	shipped := map[string]string{}
	for _, p := range s.packages() {
		isIts := func(file string) bool { return files.Within(p.project.Dir, file) }
		if !p.needsBackend() || !slices.ContainsFunc(possible, isIts) {
			continue
		}
		req := p.request
		req.Version, req.Omit = anyVersion, slices.Concat(req.Omit, products)
		c, _, err := backend.Build(ctx, req)
		if err != nil {
			continue // This tree gives no wheel, so nobody has tested one.
		}
		byBase := map[string][]archive.File{}
		for _, f := range slices.Concat(c.Files, c.Data) {
			byBase[path.Base(f.Name)] = append(byBase[path.Base(f.Name)], f)
		}
		for _, file := range possible {
			name := nameOfCopy(file, byBase[filepath.Base(file)])
			if name != "" && isIts(file) {
				shipped[file] = name
			}
		}
	}
	return shipped, context.Cause(ctx)
}

// nameOfCopy finds a file among its namesakes in a wheel. A backend may rename folders, so this goes by the content.
func nameOfCopy(file string, namesakes []archive.File) (name string) {
	if len(namesakes) == 0 {
		return ""
	}
	content, err := os.ReadFile(file)
	for _, f := range namesakes {
		isSame := err == nil && bytes.Equal(f.Data, content)
		if isSame && strings.HasSuffix(filepath.ToSlash(file), "/"+f.Name) {
			return f.Name
		} else if isSame && len(content) > 0 {
			name = f.Name
		}
	}
	return name
}

// BackendsMake reports whether a wheel that a backend builds for this release has a file of that name.
func (s *Set) BackendsMake(ctx context.Context, release Release, name string) (bool, error) {
	if err := s.complete(ctx, release); err != nil {
		return false, err
	}
	return slices.ContainsFunc(s.packages(), func(p *pythonPackage) bool {
		return hasFile(p.built.Files, name) || hasFile(p.built.Data, name)
	}), nil
}
