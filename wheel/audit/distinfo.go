package audit

import (
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
)

const (
	maxMetadata    = 4 << 20
	maxClassifiers = 300 // each unknown one costs a search for the nearest known
)

func (a *auditor) checkFilename() {
	name, err := metadata.ParseFilename(filepath.Base(a.Path))
	if err != nil {
		a.errorf("%v", err)
		return
	}
	a.Filename = name
	if normal := metadata.EscapeName(name.Name); normal != name.Name {
		a.errorf("the file name must start with %s, not %s, or PyPI refuses it", normal, name.Name)
	}
	version, _ := metadata.ParseVersion(name.Version) // ParseFilename has checked it
	if version.String() != name.Version {
		a.warnf("the file name's version should be spelled %s, not %s", version, name.Version)
	}
	if version.IsLocal() && !a.options.NoUpload {
		a.warnf("%s is a local version: it installs, but PyPI refuses it", version)
	}
	for _, tag := range name.Platforms() {
		if err := platform.CheckTag(tag); err != nil {
			a.errorf("tag: %v", err)
		}
	}
}

func (a *auditor) readDistInfo() {
	a.distInfo = a.findDistInfo()
	if a.distInfo == "" {
		return
	}
	for _, name := range []string{"METADATA", "WHEEL", "RECORD"} {
		if a.byName[a.distInfo+"/"+name] == nil {
			a.errorf("%s/%s is missing", a.distInfo, name)
		}
	}
	parseFile(a, metadata.ProvenanceFile, metadata.ParseProvenance, func(p metadata.Provenance) { a.Provenance = &p })
	parseFile(a, "METADATA", metadata.Parse, a.checkMetadata)
	parseFile(a, "WHEEL", metadata.ParseWheelFile, a.checkWheelFile)
	parseFile(a, "entry_points.txt", metadata.ParseEntryPoints, a.checkEntryPoints)
	a.readRecord()
}

func parseFile[T any](a *auditor, name string, parse func([]byte) (T, error), check func(T)) {
	data := a.readSmall(name, maxMetadata)
	if data == nil {
		return
	}
	if parsed, err := parse(data); err != nil {
		a.errorf("%v", err)
	} else {
		check(parsed)
	}
}

// findDistInfo returns the folder that the file name calls for, or else any, so that a renamed wheel is still checked.
func (a *auditor) findDistInfo() string {
	var folders []string
	for _, m := range a.members {
		top, _, nested := strings.Cut(m.name, "/")
		if nested && strings.HasSuffix(top, ".dist-info") {
			folders = append(folders, top)
		}
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	if len(folders) == 0 {
		a.errorf("it has no .dist-info folder")
		return ""
	}
	if len(folders) > 1 {
		a.errorf("it has %d .dist-info folders, and may have only one: %s", len(folders), strings.Join(folders, ", "))
	}
	if wanted := a.Filename.DistInfo(); slices.Contains(folders, wanted) {
		return wanted
	} else if a.Filename.Name != "" {
		a.errorf("its metadata is in %s, but the file name calls for %s", folders[0], wanted)
	}
	return folders[0]
}

func sameVersion(x, y string) bool {
	first, err1 := metadata.ParseVersion(x)
	second, err2 := metadata.ParseVersion(y)
	return err1 == nil && err2 == nil && first.Equal(second)
}

func (a *auditor) checkMetadata(core metadata.Core) {
	a.Metadata = core
	if len(core.Classifiers) > maxClassifiers {
		a.warnf("METADATA: only the first %d classifiers were checked", maxClassifiers)
		core.Classifiers = core.Classifiers[:maxClassifiers]
	}
	for _, err := range core.Validate() {
		a.errorf("METADATA: %v", err)
	}
	name := a.Filename.Name
	bothNamed := name != "" && core.Name != ""
	if bothNamed && !metadata.SameName(name, core.Name) {
		a.errorf("METADATA names the project %s, but the file name says %s", core.Name, name)
	}
	version := a.Filename.Version
	if version != "" && core.Version != "" && !sameVersion(version, core.Version) {
		a.errorf("METADATA has the version %s, but the file name says %s", core.Version, version)
	}
	for _, classifier := range core.Classifiers {
		if strings.HasPrefix(classifier, "Private ::") {
			a.warnf("METADATA: the classifier %q keeps the wheel off PyPI", classifier)
		}
	}
	for _, file := range core.LicenseFiles {
		name := a.distInfo + "/licenses/" + file
		if core.MetadataVersion >= "2.4" && a.byName[name] == nil {
			a.errorf("METADATA names the licence file %s, but %s is missing", file, name)
		}
	}
}

func (a *auditor) checkWheelFile(w metadata.WheelFile) {
	if major, _, _ := strings.Cut(w.WheelVersion, "."); major != "1" {
		a.errorf("WHEEL: Wheel-Version is %q, and installers take only 1.x", w.WheelVersion)
	}
	if w.RootIsPurelib != "true" && w.RootIsPurelib != "false" {
		a.addf(a.conventionSeverity(), "WHEEL: Root-Is-Purelib is %q, which pip and uv may read differently; "+
			"write true or false", w.RootIsPurelib)
	}
	if a.Filename.Name == "" {
		return
	}
	// Some tools write the file name's dotted form on one line.
	stated, named := []string{}, a.Filename.Tags()
	for _, tag := range w.Tags {
		if tag == a.Filename.Python+"-"+a.Filename.ABI+"-"+a.Filename.Platform && len(w.Tags) == 1 {
			stated = named
		} else {
			stated = append(stated, tag)
		}
	}
	if !slices.Equal(sortedSet(stated), sortedSet(named)) {
		a.addf(a.conventionSeverity(), "WHEEL has the tags [%s], but the file name, which installers go by, has [%s]",
			strings.Join(stated, ", "), strings.Join(named, ", "))
	}
	if w.Build != a.Filename.Build {
		a.addf(a.conventionSeverity(), "WHEEL has the build tag %q, but the file name has %q",
			w.Build, a.Filename.Build)
	}
}

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

func (a *auditor) checkEntryPoints(points metadata.EntryPoints) {
	for _, err := range points.Validate() {
		a.errorf("entry_points.txt: %v", err)
	}
	for _, m := range a.members {
		key, file := m.dataKey()
		isCommand := points[metadata.ConsoleScripts][file]+points[metadata.GUIScripts][file] != ""
		if key == "scripts" && isCommand {
			a.errorf("%s is named like one of the wheel's commands, so installers drop it", m.name)
		}
	}
}
