package npm

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/progress"
)

// RefuseSecondLock stops a release that could be installed from either of two lock files. One of them is stale, and
// only the working tree's node_modules can tell which.
func (p *Project) RefuseSecondLock(ctx context.Context) error {
	committedIn := func(dir string) (paths []string, managers map[Manager]bool) {
		managers = map[Manager]bool{}
		for _, lock := range slices.Concat(lockFiles, bunLockFiles) {
			path := filepath.Join(dir, lock.name)
			mayBeCommitted := files.Exists(path) && !git.WouldIgnore(ctx, path)
			if mayBeCommitted {
				paths, managers[lock.manager] = append(paths, path), true
			}
		}
		return paths, managers
	}
	const doubt = "a release could be installed from any of these lock files, and may not be what you tested:%s\n" +
		"Delete the stale one and commit that, or "
	paths, managers := committedIn(p.Root)
	declared, _ := SplitSpec(p.RootManifest.PackageManager)
	isChosen := managers[Manager(declared)] && Manager(declared) != bun
	if len(managers) > 1 && !isChosen {
		return fmt.Errorf(doubt+`choose npm, pnpm or Yarn with "packageManager" in %s`,
			progress.List(paths), filepath.Join(p.Root, "package.json"))
	}
	workspace, err := workspaceAround(p.AppDir)
	if err != nil || workspace == "" || p.App.PackageManager != "" {
		return err
	}
	ofApp, _ := committedIn(p.AppDir)
	ofWorkspace, _ := committedIn(workspace)
	if len(ofApp) == 0 || len(ofWorkspace) == 0 {
		return nil
	}
	return fmt.Errorf(doubt+`if the app is installed by itself, set "packageManager" in %s`,
		progress.List(append(ofWorkspace, ofApp...)), filepath.Join(p.AppDir, "package.json"))
}

// nodewheel cannot install from Bun's lock files, but beside one of them another lock file is likely stale.
const bun Manager = "bun"

var bunLockFiles = []lockFile{{name: "bun.lock", manager: bun}, {name: "bun.lockb", manager: bun}}
