package npm

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/internal/files"
)

// findRoot returns the root of the workspace that app is a member of, or else app.
func findRoot(app string) (string, error) {
	if root, _, installed := strings.Cut(app, filepath.FromSlash("/node_modules/")); installed {
		return root, nil
	}
	ownLock := slices.ContainsFunc(lockFiles, func(lock lockFile) bool { return files.Exists(app, lock.name) })
	// A workspace member can carry a stray lock file. It is a project of its own if it was
	// installed as one, or if the workspace was not installed either.
	if ownLock && installed(app) {
		return app, nil
	}
	workspace, err := workspaceAround(app)
	if workspace != "" && (!ownLock || installed(workspace)) {
		return workspace, nil
	}
	return app, err
}

// workspaceAround returns the root of the nearest workspace that lists app as a member, or "".
func workspaceAround(app string) (string, error) {
	for dir := app; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		patterns, err := workspacePatterns(dir)
		if err != nil {
			return "", err
		}
		if isMember(patterns, dir, app) {
			return dir, nil
		}
	}
	return "", nil
}

func workspacePatterns(dir string) ([]string, error) {
	var pnpm struct{ Packages []string }
	err := readYAML(filepath.Join(dir, "pnpm-workspace.yaml"), &pnpm)
	if err != nil || pnpm.Packages != nil {
		return pnpm.Packages, err
	}
	m, err := ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return m.Workspaces, nil
}

func isMember(patterns []string, root, dir string) (member bool) {
	rel, err := filepath.Rel(root, dir)
	if err != nil || !filepath.IsLocal(rel) || rel == "." {
		return false
	}
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), filepath.ToSlash(rel)) {
			if negated {
				return false
			}
			member = true
		}
	}
	return member
}

// IsMember reports whether dir is a member of the project's workspace.
func (p *Project) IsMember(dir string) bool { return isMember(p.patterns, p.Root, dir) }

// IsNPMMember is IsMember as npm sees it, which does not read pnpm-workspace.yaml.
func (p *Project) IsNPMMember(dir string) bool {
	return isMember(p.RootManifest.Workspaces, p.Root, dir)
}

// Members returns the folders of the workspace's packages, by name. It needs no install.
func (p *Project) Members() (map[string]string, error) {
	members := map[string]string{p.RootManifest.Name: p.Root}
	depth := 0 // No pattern matches a folder that lies deeper.
	for _, pattern := range p.patterns {
		depth = max(depth, strings.Count(pattern, "/")+1)
		if strings.Contains(pattern, "**") {
			depth = math.MaxInt
		}
	}
	err := fs.WalkDir(os.DirFS(p.Root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || name == "." {
			return nil //nolint:nilerr // Managers, too, pass over a folder that they cannot read.
		}
		if entry.Name() == "node_modules" || entry.Name() == ".git" {
			return fs.SkipDir
		}
		dir := filepath.Join(p.Root, name)
		if p.IsMember(dir) && files.Exists(dir, "package.json") {
			manifest, err := ReadManifest(dir)
			if err != nil {
				return err
			}
			members[cmp.Or(manifest.Name, entry.Name())] = dir
		}
		if strings.Count(name, "/")+1 >= depth {
			return fs.SkipDir
		}
		return nil
	})
	return members, err
}
