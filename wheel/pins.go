package wheel

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"nodewheel/wheel/metadata"
)

// member returns the name of the release's package that is called name in any spelling, or "".
func (s *Set) member(name string) string {
	for _, d := range s.descriptions() {
		if metadata.NormalizeName(d.core.Name) == metadata.NormalizeName(name) {
			return d.core.Name
		}
	}
	return ""
}

// released gives a package's metadata its version, and makes each requirement on a package of the
// release exact, keeping extras and markers. An SDK that does not require the runtime outside an
// extra is made to. It also returns the packages that are pinned.
func (s *Set) released(core metadata.Core, version metadata.Version) (metadata.Core, []string) {
	core.Version, core.Dynamic, core.MetadataVersion = version.String(), nil, "2.4"
	if len(core.ImportNames)+len(core.ImportNamespaces) > 0 {
		core.MetadataVersion = "2.5"
	}
	runtime, exact := s.RuntimeName(), []metadata.Specifier{{Operator: "==", Version: version.String()}}
	hasRuntime, pinned := core.Name == runtime, []string{runtime}
	var requirements []string
	for _, text := range core.RequiresDist {
		// Validate reports a requirement that cannot be read.
		if r, err := metadata.ParseRequirement(text); err == nil && s.member(r.Name) != "" {
			r.Specifiers, r.URL = exact, ""
			text = r.String()
			member := s.member(r.Name)
			hasRuntime = hasRuntime || member == runtime && !r.InExtra()
			if member != core.Name && !slices.Contains(pinned, member) {
				pinned = append(pinned, member)
			}
		}
		if !slices.Contains(requirements, text) {
			requirements = append(requirements, text)
		}
	}
	if !hasRuntime {
		requirements = slices.Insert(requirements, 0, metadata.Requirement{Name: runtime, Specifiers: exact}.String())
	}
	core.RequiresDist = requirements
	return core, pinned
}

// editableVersion is a version of the runtime that the SDKs' sources accept, whose pins no release has rewritten.
func (s *Set) editableVersion() (metadata.Version, error) {
	version := "0.0.0"
	for _, sdk := range s.sdks {
		for _, text := range sdk.core.RequiresDist {
			r, err := metadata.ParseRequirement(text)
			if err != nil || s.member(r.Name) != s.RuntimeName() {
				continue
			}
			for _, clause := range r.Specifiers {
				switch clause.Operator {
				case "==", "===":
					return metadata.ParseVersion(strings.TrimSuffix(clause.Version, ".*"))
				case ">=", "~=":
					version = clause.Version
				case ">":
					version = releasePart.FindString(clause.Version) + ".0.0.1"
				}
			}
		}
	}
	return metadata.ParseVersion(version)
}

var releasePart = regexp.MustCompile(`(\d+!)?\d+(\.\d+)*`)

func commandsOf(points metadata.EntryPoints) []string {
	return slices.Concat(slices.Sorted(maps.Keys(points[metadata.ConsoleScripts])), slices.Sorted(maps.Keys(points[metadata.GUIScripts])))
}
