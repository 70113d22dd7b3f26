package platform

import (
	"fmt"
	"path"
	"slices"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
)

// A Problem is a way in which a wheel's binaries do not keep its tag's promise.
type Problem struct {
	Message string // names the file
	Level   Level
}

// A Level says how bad a problem is.
type Level int

// The levels.
const (
	// Broken means that the wheel installs where it does not work.
	Broken Level = iota
	// Customary marks what other tools' wheels do by custom, and nodewheel's never do.
	Customary
	// Harmless marks what is odd, but is no fault of the tag.
	Harmless
)

// maxMissingShown bounds how many missing libraries are named for one file.
const maxMissingShown = 10

type problems []Problem

func (p *problems) add(level Level, format string, args ...any) {
	*p = append(*p, Problem{Message: fmt.Sprintf(format, args...), Level: level})
}

// Check returns every way in which the binaries fall short of one platform tag, which may be "any".
func (s *Scan) Check(platformTag string) []Problem {
	t := parseTag(platformTag)
	var found problems
	for _, f := range s.sorted() {
		if f.damage != nil && !f.ofApp {
			found.add(Broken, "%s is a %v; build or copy it again", f, f.damage)
		} else if f.damage != nil {
			// Packages hold such files as test data, and they fail in the same way under Node.
			found.add(Harmless, "%s is a %v", f, f.damage)
		}
	}
	files := s.Files()
	switch t.family {
	case "":
	case anyFamily:
		found.checkPure(files)
	default:
		found.checkPlatform(t, files)
		// A thin app may differ between platforms in its scripts alone, or have native code on only some.
		if len(files) == 0 && s.App == "" {
			found.add(Customary, "the wheel is tagged %s but holds no native binary", t.text)
		}
		for _, cpu := range t.cpus() {
			objects := t.objects(files, cpu)
			found.checkNeeds(t, objects)
			if t.family == windows {
				found.checkDLLs(objects)
			} else {
				found.checkLibraries(t, objects, s)
			}
		}
	}
	return found
}

// objects lists the code that would be loaded on one of the tag's CPUs.
func (t tag) objects(files []*File, cpu string) (objects []*object) {
	for _, f := range files {
		image := t.image(f, cpu)
		if image != nil && f.Kind != native.Object {
			objects = append(objects, &object{Image: image, file: f, at: installedPlace(f)})
		}
	}
	return objects
}

// isCarriedByCustom knows the foreign files that Python packages often hold, such as pip's Windows launchers.
func isCarriedByCustom(f *File) bool {
	return f.Kind == native.Object || f.Kind == native.Program && f.Images[0].OS == target.Windows
}

func (p *problems) checkPure(files []*File) {
	systems := map[string]bool{}
	for _, f := range files {
		systems[f.Images[0].OS] = true
	}
	for _, f := range files {
		level := Broken
		// A package with binaries for several systems picks among them when it runs.
		if isCarriedByCustom(f) || systems[target.Linux] && systems[target.MacOS] {
			level = Customary
		}
		if f.Inside == "" {
			p.add(level, "%s is a %s, but a wheel tagged \"any\" installs everywhere; move it to a platform's wheel",
				f, f.Describe())
		}
	}
}

func (p *problems) checkPlatform(t tag, files []*File) {
	fits := func(f *File) bool {
		return !slices.ContainsFunc(t.cpus(), func(cpu string) bool { return t.image(f, cpu) == nil })
	}
	anyFits := slices.ContainsFunc(files, fits)
	foreign := map[string]bool{}
	for _, f := range files {
		// What is inside a foreign executable goes without saying.
		if fits(f) || foreign[f.Inside] {
			continue
		}
		level := Broken
		if isCarriedByCustom(f) && anyFits {
			level = Customary
		}
		if f.Inside == "" {
			foreign[f.Path] = true
		}
		p.add(level, "%s is a %s, which is not for %s; leave it out, or use that platform's build",
			f, f.DescribeFor(families[t.family].libc), t.text)
	}
}

func (p *problems) checkNeeds(t tag, objects []*object) {
	for _, o := range objects {
		promised := t.version
		if t.family == macosx && o.Arch == target.ARM64 {
			if promised.major < 11 { // a universal2 tag's version is that of its x64 half
				promised = version{11, 0}
			}
			if !o.Signed {
				p.add(Harmless, "%s has no code signature, so macOS on arm64 will not load it", o.file)
			}
		}
		n := t.needOf(o.Image)
		switch {
		case n.impossible():
			p.add(Broken, "%s needs %s, which no %s tag promises; use a more portable build, or leave it out",
				o.file, n.what, t.family)
		case n.compare(promised) > 0:
			level := Broken
			// Python's own tools round a minimum such as 13.5 down.
			if t.family == macosx && promised.major > 10 && o.MinOS.Major() == promised.major {
				level = Customary
			}
			p.add(level, "%s needs %s, which %s does not promise; the tag must be %s or higher",
				o.file, n.what, t.text, t.lowestFor(n).text)
		}
	}
}

func (p *problems) checkLibraries(t tag, objects []*object, s *Scan) {
	missing, finished := findMissing(t, objects, s)
	if !finished {
		p.add(Broken, "the libraries and search paths are too many to follow")
		return
	}
	byName := map[string]*File{}
	for _, o := range objects {
		byName[path.Base(o.file.Path)] = o.file
	}
	for _, o := range objects {
		for _, name := range missing[o][:min(len(missing[o]), maxMissingShown)] {
			if packed := byName[path.Base(name)]; packed != nil {
				p.add(Broken, "%s needs %s, but its search path does not lead to %s; "+
					"give it an RPATH that does, or leave it out", o.file, name, packed)
			} else {
				p.add(Broken, "%s needs %s, which is neither packed nor allowed by %s; "+
					"link it statically, pack it where the RPATH leads, or leave the file out", o.file, name, t.text)
			}
		}
	}
}
