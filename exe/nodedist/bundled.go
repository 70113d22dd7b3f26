package nodedist

import (
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"nodewheel/exe/bundle"
	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/progress"
)

// isBundled reports whether nodewheel's own executable carries this Node.
func isBundled(want pin) bool {
	if !bundle.IsPresent() {
		return false
	}
	b, err := bundle.Open()
	return err != nil || b.Launch.Node.SHA256 == want.binary // fromBundle reports the error.
}

// fromBundle is download without the network.
func (s Source) fromBundle(ctx context.Context, _ *cache.Cache, p target.Platform, dir string) (pin, error) {
	defer progress.Start(ctx, "unpack Node "+s.Version, 0).End()
	b, err := bundle.Open()
	if err != nil {
		return pin{}, err
	}
	binary := filepath.Join(dir, p.NodeBinary)
	if err := b.Unpack(payload.NodePath+p.ExeSuffix, binary); err != nil {
		return pin{}, err
	}
	if err := b.Unpack(contents.NodeLicense, filepath.Join(dir, licenseFile)); err != nil {
		return pin{}, err
	}
	if err := b.Unzip(bundle.Headers, dir); err != nil {
		return pin{}, err
	}
	if err := b.Unpack(LibrariesDir, filepath.Join(dir, LibrariesDir)); err != nil {
		return pin{}, err
	}
	return finish(dir, p)
}

// ProvideNpm puts the npm that nodewheel carries on this process's PATH, unless the machine has its own. It goes on
// PATH because an app's build command and install scripts may run npm too. It reads npm's usual settings.
func ProvideNpm(ctx context.Context, c *cache.Cache) error {
	_, err := exec.LookPath("npm")
	hasOwn := err == nil
	if hasOwn || !bundle.IsPresent() {
		return nil
	}
	host, err := target.Host()
	if err != nil {
		return err
	}
	node, err := Source{Version: DefaultVersion}.Get(ctx, c, host)
	if err != nil {
		return err
	}
	b, err := bundle.Open()
	if err != nil {
		return err
	}
	npmDir, err := c.Folder(ctx, cache.Tools, "npm-"+b.ID, nil, func(dir string) error {
		defer progress.Start(ctx, "unpack npm", 0).End()
		if err := b.Unpack(path.Join(payload.AppDir, bundle.Npm), filepath.Join(dir, bundle.Npm)); err != nil {
			return err
		}
		return addCommands(dir, host)
	})
	if err != nil {
		return err
	}
	// npm runs under the first Node on PATH, and a machine without npm may have one that is too old for it.
	// An install or a build puts the app's own Node before this one.
	dirs := []string{npmDir, filepath.Dir(node.Binary), os.Getenv("PATH")}
	return os.Setenv("PATH", strings.Join(dirs, string(filepath.ListSeparator)))
}

// addCommands lays npm and npx out beside node_modules, as Node's own archives do.
func addCommands(dir string, host target.Platform) error {
	for _, name := range []string{"npm", "npx"} {
		var err error
		own := filepath.Join(bundle.Npm, "bin", name)
		if host.OS == target.Windows {
			err = files.Copy(filepath.Join(dir, own+".cmd"), filepath.Join(dir, name+".cmd"), 0o755)
		} else {
			err = os.Symlink(own+"-cli.js", filepath.Join(dir, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
