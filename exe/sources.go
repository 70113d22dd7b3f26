package exe

import (
	"embed"
	"os"
	"path/filepath"
)

// launcherSources is a module of its own once written out. It leaves out the payload's writer,
// which would slow both the first build and every start.
//
//go:embed launcher/entry.go launcher/launcher.go launcher/extract.go launcher/heal.go launcher/inspect.go launcher/mapped.go
//go:embed launcher/places.go launcher/stamp.go launcher/sweep.go launcher/system_*.go launcher/tree.go launcher/unpack.go
//go:embed launcher/go.mod.txt launcher/go.sum.txt launcher/LICENSE
//go:embed payload/format.go payload/codec.go payload/reader.go payload/open.go payload/branches.go
var launcherSources embed.FS

func writeLauncherModule(dir string) error {
	if err := os.CopyFS(filepath.Join(dir, "exe"), launcherSources); err != nil {
		return err
	}
	// embed cannot enter a nested module, so the module's files travel under other names.
	for name, place := range map[string]string{"go.mod.txt": "go.mod", "go.sum.txt": "go.sum", "LICENSE": "LICENSE"} {
		if err := os.Rename(filepath.Join(dir, "exe", "launcher", name), filepath.Join(dir, place)); err != nil {
			return err
		}
	}
	return nil
}
