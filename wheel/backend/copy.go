package backend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/textfile"
)

// A projectCopy is where a backend runs. Backends write into the project, and setuptools ships
// whatever an earlier build left there, so they never get the user's own folder.
type projectCopy struct {
	dir      string
	workTree string // set if git must be told that the copy is its working tree
}

// copyProject copies the project to its place below top, which stands for the repository. All
// around it is linked, since projects read ../README.md and ask git which files it tracks.
func copyProject(ctx context.Context, req Request, top string) (projectCopy, error) {
	root := cmp.Or(git.Root(req.Dir), req.Root)
	if !files.Within(root, req.Dir) {
		root = req.Dir
	}
	inCopy := func(path string) string { return filepath.Join(top, strings.TrimPrefix(path, root)) }
	copied := projectCopy{dir: inCopy(req.Dir)}
	if err := copyFolder(ctx, req, copied.dir); err != nil {
		return copied, err
	}
	for dir := req.Dir; dir != root; dir = filepath.Dir(dir) {
		if err := linkSiblings(dir, inCopy(filepath.Dir(dir))); err != nil {
			return copied, err
		}
	}
	if !files.Exists(root, ".git") {
		return copied, nil
	}
	if !files.Exists(root, ".git", "HEAD") {
		copied.workTree = top // a submodule's config names its real folder
	}
	gitDir, err := git.Run(ctx, root, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return copied, err
	}
	return copied, files.Write(filepath.Join(top, ".git"), strings.NewReader("gitdir: "+gitDir+"\n"), 0o600)
}

// leftovers matches what tools leave in a project: caches, and setuptools' earlier builds.
var leftovers = regexp.MustCompile(`(^|/)(__pycache__|\.(git|tox|nox|mypy_cache|pytest_cache|ruff_cache|pdm-build))$` +
	`|^build/(lib|bdist\..*|scripts-.*)$`)

// Hides reports a path in the project that the backend does not get to see.
func (req Request) Hides(path string) bool {
	name := filepath.ToSlash(strings.TrimPrefix(path, req.Dir+string(filepath.Separator)))
	// An unpacked sdist has no git to ask, and its egg-info lists the data files. Any other is stale.
	isStale := strings.HasSuffix(name, ".egg-info") && !files.Exists(req.Dir, "PKG-INFO")
	return path != req.Dir &&
		(leftovers.MatchString(name) || isStale || slices.Contains(req.Omit, path) || files.Exists(path, "pyvenv.cfg"))
}

func copyFolder(ctx context.Context, req Request, to string) error {
	return fs.WalkDir(os.DirFS(req.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		source, destination := filepath.Join(req.Dir, name), filepath.Join(to, name)
		isHidden := req.Hides(source)
		isLinked := false
		if !isHidden && entry.Name() == "node_modules" { // It is large, so it is copied only where no link can be made.
			isLinked = os.Symlink(source, destination) == nil
		}
		switch {
		case isHidden, isLinked:
		case name == "pyproject.toml": // Python's TOML reader refuses a byte order mark.
			text, err := textfile.Read(source)
			return cmp.Or(err, files.Write(destination, bytes.NewReader(text), 0o644))
		case entry.IsDir():
			return os.MkdirAll(destination, 0o755)
		default:
			err = files.CopyEntry(source, destination)
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

// linkSiblings puts into to a link to each entry beside dir.
func linkSiblings(dir, to string) error {
	entries, problems := os.ReadDir(filepath.Dir(dir))
	for _, entry := range entries {
		source, destination := filepath.Join(filepath.Dir(dir), entry.Name()), filepath.Join(to, entry.Name())
		if source == dir || entry.Name() == ".git" {
			continue
		}
		// git follows no link to a .gitignore. Most Windows accounts cannot make links, and get only the files.
		linked := !strings.HasPrefix(entry.Name(), ".git") && os.Symlink(source, destination) == nil
		if !linked {
			problems = errors.Join(problems, files.CopyEntry(source, destination))
		}
	}
	return problems
}
