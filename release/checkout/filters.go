package checkout

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
)

// A git filter is a program of the builder's own, such as one that puts their key in a file's placeholder. So none
// runs in a checkout but that of LFS, whose result the commit fixes by a hash.
const lfs = "lfs"

// filtersIn names the filters that are set up for a repository, but for LFS.
func filtersIn(ctx context.Context, root string) (names []string, err error) {
	keys, err := git.List(ctx, root, "config", "-z", "--name-only", "--get-regexp", `^filter\..+\.(smudge|clean|process)$`)
	noneIsSet := git.Status(err) == 1
	if noneIsSet {
		return nil, nil
	}
	for _, key := range keys {
		name := key[len("filter."):strings.LastIndex(key, ".")]
		if name != lfs && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

// filtersOff returns the settings that turn them off.
func filtersOff(ctx context.Context, root string) (settings [][2]string, err error) {
	names, err := filtersIn(ctx, root)
	for _, name := range names {
		for _, key := range []string{"smudge", "clean", "process"} {
			settings = append(settings, [2]string{"filter." + name + "." + key, ""})
		}
		settings = append(settings, [2]string{"filter." + name + ".required", "false"})
	}
	return settings, err
}

// filtered returns, for each of the user's files that a filter changes on its way out of git, that filter's name.
func (c *Checkout) filtered(ctx context.Context, paths []string) (map[string]string, error) {
	byRoot, rootOf, changed := map[string]map[string]bool{}, map[string]string{}, map[string]string{}
	for _, path := range paths {
		dir := filepath.Dir(path)
		if _, known := rootOf[dir]; !known {
			rootOf[dir] = git.Root(dir) // A submodule has filters of its own.
		}
		if byRoot[rootOf[dir]] == nil {
			byRoot[rootOf[dir]] = map[string]bool{}
		}
		byRoot[rootOf[dir]][path] = true
	}
	for root, asked := range byRoot {
		if root == "" || !files.Exists(c.Twin(root), ".git") {
			continue
		}
		filters, err := filtersIn(ctx, root)
		if err != nil {
			return nil, err
		}
		for _, filter := range filters {
			names, err := git.List(ctx, c.Twin(root), "ls-files", "-z", "--", ":(attr:filter="+filter+")")
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				path := filepath.Join(root, name)
				if asked[path] && c.differsWhenFiltered(ctx, root, name) {
					changed[path] = filter
				}
			}
		}
	}
	return changed, nil
}

// differsWhenFiltered asks git, since a filter may only strip things on the way in, as those for notebooks do.
func (c *Checkout) differsWhenFiltered(ctx context.Context, root, name string) bool {
	show := []string{"-c", "core.autocrlf=false", "-c", "core.eol=lf", "cat-file", "--filters", "HEAD:" + name}
	theirs, theirErr := git.Run(ctx, root, show...)
	ours, ourErr := git.Run(ctx, c.Twin(root), show...)
	return theirs != ours || theirErr != nil || ourErr != nil
}
