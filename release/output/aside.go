package output

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"nodewheel/internal/files"
	"nodewheel/wheel/metadata"
)

// IsRelease tells a version that an index may get from a development version.
func IsRelease(version string) bool {
	v, err := metadata.ParseVersion(version)
	return err == nil && !v.IsDevelopment() && !v.IsLocal()
}

// HoldsSigned reports whether the folder's wheels of a version have been signed. No build gives those bytes again.
func (f *Folder) HoldsSigned(version string) bool {
	manifest, _ := f.readManifest() // Without one, nothing says so.
	return manifest.Version == version && len(manifest.Unsigned) > 0
}

// SetReleasesAside has Commit move each release of these projects, with its records, into a folder named for its
// version. A second build may not give the same bytes, and an upload that broke off needs these. It returns the folders.
func (f *Folder) SetReleasesAside(projects []string) (dirs []string) {
	manifest, _ := f.readManifest() // Wheels from a pipeline have none.
	items, _ := os.ReadDir(f.Dir)
	dirOf, sums := map[string]string{}, ReadSums(f.Dir)
	f.aside = map[string]string{}
	for _, wheel := range ListWheels(f.Dir) {
		name, version := wheel.String(), wheel.Version
		if !IsRelease(version) || !IsWheelOf(wheel, projects...) || !isOurWheel(f.Final(name)) {
			continue
		}
		if dirOf[version] == "" {
			dirOf[version] = f.freePath(version)
			dirs = append(dirs, dirOf[version])
		}
		for _, item := range items {
			isItsSums := item.Name() == SumsName && sums[name] != ""
			isItsManifest := item.Name() == ManifestName && manifest.Version == version
			isWheelOrAttestation := strings.HasPrefix(item.Name(), name) // An attestation's name starts with its wheel's.
			if isItsSums || isItsManifest || isWheelOrAttestation {
				f.aside[item.Name()] = dirOf[version]
			}
		}
	}
	return dirs
}

func (f *Folder) freePath(name string) string {
	path := filepath.Join(f.Dir, name)
	for n := 2; files.Exists(path); n++ {
		path = filepath.Join(f.Dir, fmt.Sprint(name, "-", n))
	}
	return path
}

func (f *Folder) moveAside() error {
	for name, dir := range f.aside {
		// The text marks the folder as ours for the search for the app's files, and git is to ignore all of it.
		if err := files.Write(filepath.Join(dir, ".gitignore"), strings.NewReader(string(Wheels)+"*\n"), 0o644); err != nil {
			return err
		}
		if err := robustio.Rename(f.Final(name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
