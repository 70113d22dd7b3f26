package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
)

// A Gap is a file of the user's tree whose content the commit does not fix.
type Gap struct {
	Path string
	// Top is set if git ignores the file, to the highest ignored folder above it or to the file itself.
	// A build may yet make such a file.
	Top string
	// Err is set for any other gap, which nothing can close.
	Err error
}

// Gaps picks those among some files of the user's tree, in order.
func (c *Checkout) Gaps(ctx context.Context, paths []string) ([]Gap, error) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !files.Within(c.Root, path) })
	slices.Sort(paths)
	paths = slices.Compact(paths)
	standings, err := git.Standings(ctx, paths)
	if err != nil {
		return nil, err
	}
	filtered, err := c.filtered(ctx, paths)
	if err != nil {
		return nil, err
	}
	var gaps []Gap
	for _, file := range standings[git.IsIgnored] {
		gaps = append(gaps, Gap{Path: file.Path, Top: file.Top})
	}
	for path, filter := range filtered {
		gaps = append(gaps, Gap{Path: path, Err: fmt.Errorf("%s would ship, and your git filter %q gives you other bytes "+
			"for it than the commit holds; commit what is to ship without a filter, or leave the file out", path, filter)})
	}
	slices.SortFunc(gaps, func(a, b Gap) int { return strings.Compare(a.Path, b.Path) })
	return gaps, nil
}

// LinksOut picks the paths that a committed link takes out of the checkout.
func (c *Checkout) LinksOut(paths []string) (gaps []Gap) {
	for _, path := range paths {
		// A relative link that leaves the repository leads nowhere from the checkout, so the user's tree is asked too.
		_, err := os.Lstat(c.Twin(path))
		if err == nil && files.Within(c.Root, path) && (leadsOut(c.Dir, c.Twin(path)) || leadsOut(c.Root, path)) {
			gaps = append(gaps, Gap{Path: path, Err: fmt.Errorf("a symbolic link takes %s out of a fresh checkout, so the "+
				"commit does not fix its content; commit the content itself, or a relative link within the repository", path)})
		}
	}
	return gaps
}

func leadsOut(root, path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && !files.Within(root, resolved)
}

// Has reports whether the checkout has the twin of a file, or of a folder with something in it.
func (c *Checkout) Has(path string) bool {
	info, err := os.Lstat(c.Twin(path))
	if err != nil || !info.IsDir() {
		return err == nil
	}
	entries, _ := os.ReadDir(c.Twin(path))
	return len(entries) > 0
}

// Take copies git-ignored files into the checkout. It returns the names of their tops, for the release's record.
func (c *Checkout) Take(ignored []Gap) (tops []string, err error) {
	for _, file := range ignored {
		// Some generators have their folder ignore itself. Without that file, the checkout would take it for untracked.
		for _, path := range []string{file.Path, filepath.Join(file.Top, ".gitignore")} {
			if _, err := os.Lstat(path); err != nil || c.Has(path) {
				continue
			}
			if err := files.CopyEntry(path, c.Twin(path)); err != nil {
				return nil, fmt.Errorf("copy a git-ignored file into the checkout: %w", err)
			}
		}
		tops = append(tops, c.Name(file.Top))
	}
	return slices.Compact(tops), nil
}
