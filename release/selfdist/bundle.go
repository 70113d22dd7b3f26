package selfdist

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"nodewheel/exe"
	"nodewheel/exe/bundle"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
)

// bundleApp writes into dir the app that package bundle reads, but for Node's headers, which differ by platform.
// npm's settings come from root.
func bundleApp(ctx context.Context, c *cache.Cache, root, dir string) (exe.App, error) {
	fetched, err := npm.Fetch(ctx, c, root, []npm.Release{nodedist.Npm})
	if err != nil {
		return exe.App{}, err
	}
	if err := os.CopyFS(filepath.Join(dir, bundle.Npm), os.DirFS(fetched[0])); err != nil {
		return exe.App{}, err
	}
	manifest := fmt.Sprintf(`{"name": "nodewheel", "license": "MIT", "dependencies": {"npm": %q}}`, nodedist.Npm.Version)
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(manifest), 0o644); err != nil {
		return exe.App{}, err
	}
	for _, p := range target.Supported() {
		launcher, err := stub.Folder(ctx, c, p)
		if err != nil {
			return exe.App{}, err
		}
		if err := zipFolder(launcher, filepath.Join(dir, bundle.Launcher(p))); err != nil {
			return exe.App{}, err
		}
	}
	return exe.App{
		Name: "nodewheel", Dir: dir, Node: nodedist.Source{Version: nodedist.DefaultVersion, Dir: root},
		// A payload must name a command. Nothing starts this one, since nodewheel takes the launcher's place.
		Commands: []exe.Command{{Name: "nodewheel", Entry: bundle.Npm + "/bin/npm-cli.js"}},
	}, nil
}

// zipFolder archives a folder of the cache, without times or modes. It does not compress: the payload does that better.
func zipFolder(dir, to string) error {
	var data bytes.Buffer
	archive, folder := zip.NewWriter(&data), os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, item fs.DirEntry, err error) error {
		isCachesOwn := strings.HasPrefix(name, ".")
		if err != nil || item.IsDir() || isCachesOwn {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		if err != nil {
			return err
		}
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err != nil {
			return err
		}
		_, err = member.Write(content)
		return err
	})
	if err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return files.Write(to, &data, 0o644)
}
