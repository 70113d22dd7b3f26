package npm

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// SplitSpec splits name@range. The range is "" when there is none.
func SplitSpec(spec string) (name, versions string) {
	if i := strings.IndexByte(spec[min(1, len(spec)):], '@'); i >= 0 {
		return spec[:i+1], spec[i+2:]
	}
	return spec, ""
}

// RulesOut reports whether version lies outside a range, or an alias's range. It is false for what is no range,
// such as a tag or a URL.
func RulesOut(spec, version string) bool {
	versions, err := semver.NewConstraint(rangeOf(spec))
	v, versionErr := semver.NewVersion(version)
	return err == nil && versionErr == nil && !versions.Check(v)
}

// rangeOf drops the "npm:" or "npm:name@" in front of a range.
func rangeOf(spec string) string {
	rest, prefixed := strings.CutPrefix(spec, "npm:")
	if _, versions := SplitSpec(rest); prefixed && versions != "" {
		return versions
	}
	return rest
}

var bound = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// Overlap reports whether some version lies in both ranges. If so, the lowest is a bound of one, or just above it.
func Overlap(a, b string) bool {
	for _, text := range bound.FindAllString("0 "+rangeOf(a)+" "+rangeOf(b), -1) {
		v, err := semver.NewVersion(text)
		if err != nil {
			continue
		}
		for _, candidate := range []semver.Version{*v, v.IncPatch(), v.IncMinor(), v.IncMajor()} {
			if !RulesOut(a, candidate.String()) && !RulesOut(b, candidate.String()) {
				return true
			}
		}
	}
	return false
}
