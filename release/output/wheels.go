package output

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
)

// ListWheels reads the names of a folder's wheels. A folder that cannot be read has none.
func ListWheels(dir string) (wheels []metadata.Filename) {
	items, _ := os.ReadDir(dir)
	for _, item := range items {
		name, err := metadata.ParseFilename(item.Name())
		if err == nil && !item.IsDir() {
			wheels = append(wheels, name)
		}
	}
	return wheels
}

// IsWheelOf reports whether a wheel belongs to one of the projects.
func IsWheelOf(wheel metadata.Filename, projects ...string) bool {
	return slices.ContainsFunc(projects, func(project string) bool { return metadata.SameName(project, wheel.Name) })
}

// RetireWheels has Commit remove the earlier wheels that the staged ones replace and, with
// otherVersions, those of the same projects' other versions. It returns these projects' remaining wheels.
func (f *Folder) RetireWheels(otherVersions bool) (kept []string) {
	staged := ListWheels(f.Stage)
	for _, old := range ListWheels(f.Dir) {
		i := slices.IndexFunc(staged, func(fresh metadata.Filename) bool { return IsWheelOf(old, fresh.Name) })
		if i < 0 || f.aside[old.String()] != "" || !isOurWheel(f.Final(old.String())) {
			continue
		}
		replaced := slices.ContainsFunc(staged, func(fresh metadata.Filename) bool { return competes(old, fresh) })
		if replaced || otherVersions && old.Version != staged[i].Version {
			f.outdated = append(f.outdated, old.String())
		} else {
			kept = append(kept, f.Final(old.String()))
		}
	}
	return kept
}

// competes reports two wheels of one project, version and platform. Their tags may differ, and pip
// must not be left to choose between them.
func competes(a, b metadata.Filename) bool {
	platformA, known := platform.Of(a.Platform)
	platformB, _ := platform.Of(b.Platform)
	isEitherPure := a.Platform == metadata.AnyPlatform || b.Platform == metadata.AnyPlatform
	samePlatform := a.Platform == b.Platform || known && platformA == platformB
	return (samePlatform || isEitherPure) && IsWheelOf(a, b.Name) && a.Version == b.Version
}

// isOurWheel looks for the record that only nodewheel puts in a wheel.
func isOurWheel(path string) bool {
	wheel, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer wheel.Close()
	return slices.ContainsFunc(wheel.File, func(member *zip.File) bool {
		return strings.HasSuffix(member.Name, ".dist-info/"+metadata.ProvenanceFile)
	})
}

// PlatformsOf lists the platforms that the wheels at some paths are tagged for.
func PlatformsOf(paths []string) (platforms []target.Platform) {
	for _, path := range paths {
		name, _ := metadata.ParseFilename(filepath.Base(path)) // Another file has no platform.
		if p, isKnown := platform.Of(name.Platform); isKnown {
			platforms = append(platforms, p)
		}
	}
	return platforms
}
