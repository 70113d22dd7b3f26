// Package bundle reads what nodewheel's own executable carries when it comes from a wheel: a launcher for every
// platform, the pinned Node and npm. With them a build needs no Go, Node or npm on the machine.
//
// The bundle is an ordinary payload, of an app that depends on npm. Package selfdist attaches it to nodewheel's
// program in place of a launcher. A nodewheel that was installed from source has none.
package bundle

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"nodewheel/exe/payload"
	"nodewheel/exe/stub/attached"
	"nodewheel/exe/target"
)

// The files of the bundle's app. The archives keep other platforms' programs from being taken for the app's own.
const (
	Npm     = "node_modules/npm"
	Headers = "headers.zip" // Node's, for compiling addons
)

// Launcher names the archive of p's launcher in the bundle's app.
func Launcher(p target.Platform) string { return "launchers/" + p.WithGlibc().Name + ".zip" }

// A Bundle is the payload of the running nodewheel.
type Bundle struct{ *payload.Reader }

// IsPresent reports whether this nodewheel has a bundle.
func IsPresent() bool {
	_, size := attached.Payload()
	return size > 0
}

// Open opens the bundle, which must be present.
var Open = sync.OnceValues(func() (Bundle, error) {
	r, err := payload.NewReader(attached.Payload())
	return Bundle{Reader: r}, explain(err)
})

func explain(err error) error {
	if errors.Is(err, payload.ErrDamaged) {
		return fmt.Errorf("nodewheel itself: %w; install it again", err)
	}
	return err
}

// Unzip unpacks one of the app's archives into dir.
func (b Bundle) Unzip(name, dir string) error {
	index, err := b.Index()
	if err != nil {
		return explain(err)
	}
	entry, found := index.Lookup(path.Join(payload.AppDir, name))
	if !found {
		return fmt.Errorf("%s in nodewheel's executable: %w", name, fs.ErrNotExist)
	}
	archive, err := zip.NewReader(b.Open(entry), entry.Size)
	if err != nil {
		return explain(err)
	}
	return explain(os.CopyFS(dir, archive))
}

// Unpack writes the payload's file from, or the files below that folder, to the path to.
func (b Bundle) Unpack(from, to string) error {
	entries, err := b.Entries()
	if err != nil {
		return explain(err)
	}
	var wanted []payload.Entry
	for _, e := range entries {
		if strings.HasPrefix(e.Path+"/", from+"/") {
			wanted = append(wanted, e)
		}
	}
	return explain(b.Extract(wanted, func(part payload.Part) error {
		name := filepath.Join(to, strings.TrimPrefix(part.Path, from))
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		return part.Write(name)
	}))
}
