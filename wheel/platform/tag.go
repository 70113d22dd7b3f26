package platform

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
)

// The families of tags. The binaries of any other family are not judged.
const (
	anyFamily  = "any"
	manylinux  = "manylinux"
	musllinux  = "musllinux"
	plainLinux = "linux"
	macosx     = "macosx"
	windows    = "win"
)

// A version is that of glibc, musl or macOS.
type version struct{ major, minor int }

func (v version) compare(other version) int {
	return cmp.Or(cmp.Compare(v.major, other.major), cmp.Compare(v.minor, other.minor))
}

// families gives each one's system, and on Linux its C library.
var families = map[string]struct{ os, libc string }{
	manylinux: {target.Linux, target.Glibc}, musllinux: {target.Linux, target.Musl}, plainLinux: {os: target.Linux},
	macosx: {os: target.MacOS}, windows: {os: target.Windows},
}

// A tag is a wheel's platform tag, taken apart.
type tag struct {
	family string
	version
	arch string
	text string
}

var (
	versionedTag  = regexp.MustCompile(`^(manylinux|musllinux|macosx)_(0|[1-9]\d{0,3})_(0|[1-9]\d{0,3})_(\w+)$`)
	otherSystem   = regexp.MustCompile(`^(ios|android|pyemscripten)_\d+_\w+$`)
	legacyAliases = map[string]int{"manylinux1": 5, "manylinux2010": 12, "manylinux2014": 17}
)

func parseTag(text string) tag {
	if m := versionedTag.FindStringSubmatch(text); m != nil {
		major, _ := strconv.Atoi(m[2])
		minor, _ := strconv.Atoi(m[3])
		return tag{family: m[1], version: version{major, minor}, arch: m[4], text: text}
	}
	family, arch, _ := strings.Cut(text, "_")
	switch {
	case legacyAliases[family] != 0:
		return tag{family: manylinux, version: version{2, legacyAliases[family]}, arch: arch, text: text}
	case text == "win32":
		return tag{family: windows, arch: "i686", text: text}
	case text == anyFamily, family == plainLinux, family == windows:
		return tag{family: family, arch: arch, text: text}
	}
	return tag{text: text}
}

// baseTag is the widest tag that nodewheel gives a platform.
func baseTag(p target.Platform) tag { return parseTag(p.WheelTag) }

// Of returns the platform that a tag is for, if it is one that nodewheel builds for.
func Of(platformTag string) (target.Platform, bool) {
	t := parseTag(platformTag)
	for _, p := range target.Supported() {
		base := baseTag(p)
		if base.family == t.family && base.arch == t.arch {
			return p, true
		}
	}
	return target.Platform{}, false
}

// cpus gives the CPUs that a tag promises, in the spelling of package native.
func (t tag) cpus() []string {
	names := map[string]string{
		"x86_64": target.X64, "amd64": target.X64, "aarch64": target.ARM64, "i686": "x86", "i386": "x86",
		"armv7l": "arm", "armv6l": "arm", "universal2": "x64 arm64", "intel": "x64 x86", "fat": "x86 ppc",
		"fat3": "x64 x86 ppc", "fat64": "x64 ppc64", "universal": "x64 x86 ppc ppc64",
	}
	return strings.Fields(cmp.Or(names[t.arch], t.arch))
}

// image returns the file's code for one of the tag's CPUs, or nil.
func (t tag) image(f *File, cpu string) *native.Image {
	family := families[t.family]
	image := f.Image(target.Platform{OS: family.os, Arch: cpu})
	// A static file has no C library, and a plain "linux" tag promises none.
	if image != nil && cmp.Or(image.Libc, family.libc) == cmp.Or(family.libc, image.Libc) {
		return image
	}
	return nil
}

// What PyPI takes.
var (
	linuxArchs = strings.Fields("x86_64 i686 aarch64 armv7l ppc64le s390x riscv64")
	macArchs   = strings.Fields("arm64 x86_64 universal2 universal intel fat fat3 fat64 i386 ppc ppc64")
	macMajors  = []int{11, 12, 13, 14, 15, 26}
	simpleTags = strings.Fields("any win32 win_amd64 win_arm64 win_ia64 linux_armv6l linux_armv7l")
)

// CheckTag reports a platform tag that PyPI refuses, or that no installer matches.
func CheckTag(platformTag string) error {
	t := parseTag(platformTag)
	var accepted bool
	switch t.family {
	case manylinux:
		accepted = slices.Contains(linuxArchs, t.arch) || t.arch == "ppc64"
		if strings.HasPrefix(t.text, "manylinux1_") || strings.HasPrefix(t.text, "manylinux2010_") {
			accepted = t.arch == "x86_64" || t.arch == "i686"
		}
	case musllinux:
		accepted = slices.Contains(linuxArchs, t.arch)
	case macosx:
		if t.major != 10 && (t.minor != 0 || !slices.Contains(macMajors, t.major)) {
			return fmt.Errorf("PyPI refuses the tag %s: from macOS 11 on, it takes 11_0 to 15_0, and 26_0", t.text)
		}
		if t.major == 10 && t.arch == "arm64" {
			return fmt.Errorf("no installer matches the tag %s: the lowest for arm64 is macosx_11_0_arm64", t.text)
		}
		accepted = slices.Contains(macArchs, t.arch)
	default:
		accepted = slices.Contains(simpleTags, t.text) || otherSystem.MatchString(t.text)
	}
	if !accepted {
		return fmt.Errorf("PyPI refuses the platform tag %q; it takes tags such as manylinux_2_28_x86_64", t.text)
	}
	return nil
}

// roundUpMacOS gives the lowest tag version that promises no more than a minimum keeps.
// From macOS 11 on installers match major versions only, and Apple went from 15 to 26.
func roundUpMacOS(minimum native.OSVersion) version {
	v := version{minimum.Major(), minimum.Minor()}
	switch {
	case v.major <= 10 && minimum > native.MacOSVersion(v.major, v.minor):
		v.minor++
	case v.major > 10 && minimum > native.MacOSVersion(v.major, 0):
		v = version{v.major + 1, 0}
	}
	switch {
	case v.major == 10 && v.minor > 15:
		return version{11, 0}
	case v.major > 15 && v.major < 26:
		return version{26, 0}
	}
	return v
}

// Distinct drops each tag that only respells an earlier one, as manylinux2014 does manylinux_2_17.
func Distinct(platformTags []string) (distinct []string) {
	seen := map[tag]bool{}
	for _, text := range platformTags {
		t := parseTag(text)
		t.text = "" // Only what the tag means is compared.
		if !seen[t] {
			seen[t], distinct = true, append(distinct, text)
		}
	}
	return distinct
}
