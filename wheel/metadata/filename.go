package metadata

import (
	"fmt"
	"regexp"
	"strings"
)

// A Filename is a wheel's file name, each part as it is spelled there: NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl.
// Python, ABI and Platform may each hold several tags, joined by dots.
type Filename struct {
	Name, Version, Build, Python, ABI, Platform string
}

// AnyPlatform is the platform tag of a pure Python wheel.
const AnyPlatform = "any"

var filenameSyntax = regexp.MustCompile(`^([\w.]+)-([^-]+)(?:-(\d[\w.]*))?` +
	strings.Repeat(`-(\w+(?:\.\w+)*)`, 3) + `\.whl$`)

// NewFilename names a py3-none wheel of a project.
func NewFilename(project string, version Version, platform string) Filename {
	return Filename{
		Name: EscapeName(project), Version: version.String(), Python: "py3", ABI: "none", Platform: platform,
	}
}

// ParseFilename reads a wheel's base name.
func ParseFilename(name string) (Filename, error) {
	m := filenameSyntax.FindStringSubmatch(name)
	if m == nil || CheckName(m[1]) != nil {
		return Filename{}, fmt.Errorf("%q is not a wheel's file name: NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl",
			name)
	}
	if _, err := ParseVersion(m[2]); err != nil {
		return Filename{}, fmt.Errorf("%q is not a wheel's file name: %w", name, err)
	}
	return Filename{m[1], m[2], m[3], m[4], m[5], m[6]}, nil
}

func (f Filename) String() string {
	parts := []string{f.Name, f.Version}
	if f.Build != "" {
		parts = append(parts, f.Build)
	}
	return strings.Join(append(parts, f.Python, f.ABI, f.Platform), "-") + ".whl"
}

// DistInfo is the name of the wheel's metadata folder.
func (f Filename) DistInfo() string { return f.Name + "-" + f.Version + ".dist-info" }

// DataDir is the name of the folder for what is installed outside site-packages.
func (f Filename) DataDir() string { return f.Name + "-" + f.Version + ".data" }

// Platforms lists the platform tags.
func (f Filename) Platforms() []string { return strings.Split(f.Platform, ".") }

// Tags lists every PYTHON-ABI-PLATFORM tag that the name stands for.
func (f Filename) Tags() []string {
	var tags []string
	for python := range strings.SplitSeq(f.Python, ".") {
		for abi := range strings.SplitSeq(f.ABI, ".") {
			for _, platform := range f.Platforms() {
				tags = append(tags, python+"-"+abi+"-"+platform)
			}
		}
	}
	return tags
}
