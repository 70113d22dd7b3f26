package npm

import (
	"regexp"
	"slices"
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
	_, versions := SplitSpec(rest)
	if prefixed && versions != "" {
		return versions
	}
	return rest
}

var bound = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// Overlap reports whether some version lies in both ranges.
func Overlap(a, b string) bool { return lowestIn([]string{a, b}, semver.New(0, 0, 0, "", "")) != nil }

// LowestIn returns the lowest version from least to most that lies in every range, or most if there is none.
func LowestIn(ranges []string, least, most *semver.Version) *semver.Version {
	lowest := lowestIn(ranges, least)
	if lowest != nil && lowest.LessThan(most) {
		return lowest
	}
	return most
}

// lowestIn returns nil if there is no such version. The lowest is a bound of one range, or just above it.
func lowestIn(ranges []string, least *semver.Version) *semver.Version {
	ranges = slices.Compact(slices.Sorted(slices.Values(ranges)))
	candidates := []*semver.Version{least}
	for _, spec := range ranges {
		for _, text := range bound.FindAllString(rangeOf(spec), -1) {
			if v, err := semver.NewVersion(text); err == nil {
				plain := semver.New(v.Major(), v.Minor(), v.Patch(), "", "")
				candidates = append(candidates, plain, new(v.IncPatch()), new(v.IncMinor()), new(v.IncMajor()))
			}
		}
	}
	slices.SortFunc(candidates, (*semver.Version).Compare)
	for _, v := range candidates {
		rulesOut := func(spec string) bool { return RulesOut(spec, v.String()) }
		if !v.LessThan(least) && !slices.ContainsFunc(ranges, rulesOut) {
			return v
		}
	}
	return nil
}
