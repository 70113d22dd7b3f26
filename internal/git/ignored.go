package git

import (
	"context"
	"os"
	"path/filepath"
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
	options = append(options, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	paths, err := List(ctx, dir, options...)
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	return paths, err
}

// Keeps reports whether dir lies in a checkout that does not ignore it.
func Keeps(ctx context.Context, dir string) bool {
	root := Root(dir)
	if root == "" || root == dir {
		return root == dir
	}
	_, err := Run(ctx, filepath.Dir(dir), "check-ignore", "--quiet", "--", "./"+filepath.Base(dir))
	return err != nil
}
