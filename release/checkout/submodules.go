package checkout

import (
	"context"
	"path/filepath"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
)

// Skippable lists the submodules of the repository at root that .gitmodules sets to `update = none`, by slash path.
// A clone does not fetch them, so a checkout does without those that the user lacks.
func Skippable(ctx context.Context, root string) (paths []string, err error) {
	if !files.Exists(root, ".gitmodules") {
		return nil, nil
	}
	entries, err := git.List(ctx, root, "config", "-z", "--file", filepath.Join(root, ".gitmodules"), "--list")
	settings := map[string]string{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = value
	}
	for _, entry := range entries {
		key, path, _ := strings.Cut(entry, "\n")
		submodule, isPath := strings.CutSuffix(key, ".path")
		if isPath && settings[submodule+".update"] == "none" {
			paths = append(paths, path)
		}
	}
	return paths, err
}
