package wheel

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"nodewheel/internal/files"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
)

func checkFiles(key string, paths ...string) error {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return setting.Errorf(key, "%s is not a file; paths are relative to nodewheel.toml", path)
		}
	}
	return nil
}

// addLicenses declares the config's licence files under their base names, then the given texts.
func addLicenses(c *archive.Contents, paths []string, texts ...archive.File) {
	var named []archive.File
	for _, path := range paths {
		named = append(named, archive.File{Name: filepath.Base(path), Source: path})
	}
	c.Info, c.Core.LicenseFiles = slices.Clone(c.Info), slices.Clone(c.Core.LicenseFiles)
	for _, f := range append(named, texts...) {
		if slices.ContainsFunc(c.Info, func(held archive.File) bool { return files.Same(held.Source, f.Source) }) {
			continue
		}
		// The folder that it came from is no name for it: that may be the checkout's own.
		name := f.Name
		for n := 2; slices.Contains(c.Core.LicenseFiles, name); n++ {
			name = fmt.Sprint(n, "/", f.Name)
		}
		f.Name = "licenses/" + name
		c.Info, c.Core.LicenseFiles = append(c.Info, f), append(c.Core.LicenseFiles, name)
	}
}
