package platform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
)

// A need is the hardest thing that a file asks of the system.
type need struct {
	version        // the lowest of a tag that meets it
	what    string // such as "GLIBC_2.34 (dlopen in libc.so.6)"
}

func (n need) impossible() bool { return n.minor == never }

func (t tag) needOf(image *native.Image) need {
	switch t.family {
	case macosx:
		return need{roundUpMacOS(image.MinOS), "macOS " + image.MinOS.String()}
	case manylinux:
		return cmp.Or(unusualNeed(image, target.Glibc), glibcNeed(image))
	case musllinux: // musl has no symbol versions.
		return unusualNeed(image, target.Musl)
	}
	return need{}
}

// unusualNeed is what no tag for Linux promises.
func unusualNeed(image *native.Image, libc string) need {
	standard := target.Loader(libc, image.Arch)
	switch {
	case image.ISALevel > 1:
		return need{version{2, never}, fmt.Sprintf("an x86-64-v%d CPU", image.ISALevel)}
	case standard != "" && image.Loader != "" && image.Loader != standard:
		return need{version{2, never}, "the loader " + image.Loader}
	}
	return need{}
}

func glibcNeed(image *native.Image) (hardest need) {
	consider := func(since int, format string, args ...any) {
		if since > hardest.minor {
			hardest = need{version{2, since}, fmt.Sprintf(format, args...)}
		}
	}
	for _, v := range image.Versions {
		since := versionSince(image.Arch, v.Version)
		// Policies govern the system's libraries only, and leave the loader's private versions alone.
		if systemLibraries[v.Library] != 0 || isLoader(v.Library) && since != never {
			consider(since, "%s (%s)", v.Version, strings.TrimSpace(v.Symbol+" in "+v.Library))
		}
	}
	for _, library := range image.Libraries {
		consider(systemLibraries[library], "%s", library)
	}
	for _, symbol := range image.Imports {
		barred := barredImports[symbol]
		for _, library := range barred.libraries {
			if slices.Contains(image.Libraries, library) {
				consider(barred.since, "%s (in %s)", symbol, library)
			}
		}
	}
	return hardest
}

// lowestFor is the lowest tag of t's kind that meets a need.
func (t tag) lowestFor(n need) tag {
	if t.family == manylinux {
		n.minor = roundUpGlibc(n.minor)
	}
	return parseTag(fmt.Sprintf("%s_%d_%d_%s", t.family, n.major, n.minor, t.arch))
}

// Needs says what the file asks of a platform: the hardest need, and the lowest tag that meets it.
// Each is empty if there is none.
func (f *File) Needs(p target.Platform) (what, lowestTag string) {
	base := baseTag(p)
	image := base.image(f, p.Arch)
	if image == nil || f.Kind == native.Object {
		return "", ""
	}
	n := base.needOf(image)
	switch {
	case n.impossible():
		return n.what, ""
	case n.compare(base.version) > 0:
		return n.what, base.lowestFor(n).text
	}
	return n.what, base.text
}
