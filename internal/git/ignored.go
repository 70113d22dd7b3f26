package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"nodewheel/internal/files"
)

// Ignored lists the topmost files and folders in dir that git ignores. A folder that no checkout keeps, such as an
// unpacked source archive, is judged by the .gitignore files from top down; top is dir or a folder above it.
func Ignored(ctx context.Context, top, dir string) ([]string, error) {
	var options []string
	if !Keeps(ctx, dir) {
		scratch, err := os.MkdirTemp("", "nodewheel-git-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		if _, err := Run(ctx, dir, "init", "--quiet", "--bare", "--template=", scratch); err != nil {
			return nil, err
		}
		options = []string{"--git-dir=" + scratch, "--work-tree=" + top}
	}
	return others(ctx, dir, options, "--ignored")
}

// others lists the topmost files and folders in dir that git does not track.
func others(ctx context.Context, dir string, options []string, which ...string) ([]string, error) {
	command := []string{"ls-files", "-z", "--others", "--exclude-standard", "--directory"}
	paths, err := List(ctx, dir, slices.Concat(options, command, which)...)
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	return paths, err
}

// Keeps reports whether dir lies in a checkout that does not ignore it.
func Keeps(ctx context.Context, dir string) bool {
	root := Root(dir)
	return root == dir || root != "" && !WouldIgnore(ctx, dir)
}

// WouldIgnore reports whether a checkout ignores a path, as a file or as a folder. The path need not exist.
func WouldIgnore(ctx context.Context, path string) bool {
	root := Root(filepath.Dir(path))
	if root == "" {
		return false
	}
	names := []string{"." + filepath.ToSlash(strings.TrimPrefix(path, root))}
	if !files.Exists(path) {
		names = append(names, names[0]+"/")
	}
	_, err := Run(ctx, root, append([]string{"check-ignore", "--"}, names...)...)
	return err == nil
}

// A Standing says why git does not track a file.
type Standing int

// The standings.
const (
	IsIgnored Standing = iota
	IsUntracked
)

// An Other is a file that git does not track.
type Other struct {
	Path string
	Top  string // the highest folder above it that has the same standing, or the file itself
}

// Standings sorts out the files that git does not track, each by its own checkout or submodule. Files outside any
// checkout are in neither list.
func Standings(ctx context.Context, paths []string) (map[Standing][]Other, error) {
	rootOf, asked := map[string]string{}, map[string]bool{"": true}
	tops, result := map[string]Standing{}, map[Standing][]Other{}
	for _, path := range paths {
		root, known := rootOf[filepath.Dir(path)]
		if !known {
			root = Root(filepath.Dir(path))
			rootOf[filepath.Dir(path)] = root
		}
		if !asked[root] {
			asked[root] = true
			if err := addStandings(ctx, root, tops); err != nil {
				return nil, err
			}
		}
		// The nearest decides, since an untracked folder may hold ignored files.
		other, nearest := Other{Path: path}, IsIgnored
		for at := path; root != "" && len(at) > len(root); at = filepath.Dir(at) {
			standing, found := tops[norm.NFC.String(at)]
			if found && (other.Top == "" || standing == nearest) {
				other.Top, nearest = at, standing
			}
		}
		if other.Top != "" {
			result[nearest] = append(result[nearest], other)
		}
	}
	return result, nil
}

func addStandings(ctx context.Context, root string, tops map[string]Standing) error {
	untracked, err := others(ctx, root, nil)
	if err != nil {
		return err
	}
	ignored, err := others(ctx, root, nil, "--ignored")
	for _, path := range untracked {
		tops[norm.NFC.String(path)] = IsUntracked // On macOS git composes the accents of a name.
	}
	for _, path := range ignored {
		tops[norm.NFC.String(path)] = IsIgnored
	}
	return err
}
