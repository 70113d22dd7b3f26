package wheel

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nodewheel/wheel/metadata"
)

// member returns the name of the release's package that is called name in any spelling, or "".
func (s *Set) member(name string) string {
	for _, p := range s.packages() {
		if metadata.SameName(p.core.Name, name) {
			return p.core.Name
		}
	}
	return ""
}

// released gives a package's metadata its version, and makes each requirement on a package of the
// release exact, keeping extras and markers. An SDK that does not require the runtime outside an
// extra is made to, unless the config keeps it optional. It also returns the packages that are pinned.
func (s *Set) released(p *pythonPackage, core metadata.Core, version metadata.Version) (metadata.Core, []string) {
	core.Version, core.Dynamic, core.MetadataVersion = version.String(), nil, "2.4"
	if len(core.ImportNames)+len(core.ImportNamespaces) > 0 {
		core.MetadataVersion = "2.5" // the first that has these fields
	}
	runtime, exact := s.RuntimeName(), []metadata.Specifier{{Operator: "==", Version: version.String()}}
	hasRuntime, pinned := core.Name == runtime, []string{runtime}
	var requirements []string
	for _, text := range core.RequiresDist {
		// Validate reports a requirement that cannot be read.
		r, err := metadata.ParseRequirement(text)
		if err == nil && s.member(r.Name) != "" {
			r.Specifiers, r.URL = exact, ""
			text = r.String()
			member := s.member(r.Name)
			hasRuntime = hasRuntime || member == runtime && (!r.InExtra() || p.runtimeIsOptional())
			if member != core.Name && !slices.Contains(pinned, member) {
				pinned = append(pinned, member)
			}
		}
		if !slices.Contains(requirements, text) {
			requirements = append(requirements, text)
		}
	}
	pin := metadata.Requirement{Name: runtime, Specifiers: exact}.String()
	switch {
	case hasRuntime:
	case p.runtimeIsOptional():
		requirements = append(requirements, pin+`; extra == "`+runtimeExtra+`"`)
		if !slices.Contains(core.ProvidesExtra, runtimeExtra) {
			core.ProvidesExtra = append(slices.Clip(core.ProvidesExtra), runtimeExtra)
		}
	default:
		requirements = slices.Insert(requirements, 0, pin)
	}
	core.RequiresDist = requirements
	return core, pinned
}

// runtimeExtra holds an optional runtime, if the SDK has no extra of its own for that.
const runtimeExtra = "runtime"

func (p *pythonPackage) runtimeIsOptional() bool { return isOptional(p.requiresRuntime) }

// isOptional reads the setting requires-runtime, which is true unless it is set.
func isOptional(requiresRuntime *bool) bool { return requiresRuntime != nil && !*requiresRuntime }

// requirementsOnRuntime picks those of a package's requirements that name the runtime.
func (s *Set) requirementsOnRuntime(core metadata.Core) (found []metadata.Requirement) {
	for _, text := range core.RequiresDist {
		r, err := metadata.ParseRequirement(text) // Validate reports one that cannot be read.
		if err == nil && s.member(r.Name) == s.RuntimeName() {
			found = append(found, r)
		}
	}
	return found
}

// pinNotes warns where the pin on the runtime keeps an SDK from installing somewhere, against what its sources say.
func (s *Set) pinNotes(sdk *pythonPackage, core metadata.Core) (notes []string) {
	var inExtra, always bool
	for _, r := range s.requirementsOnRuntime(core) {
		inExtra, always = inExtra || r.InExtra(), always || !r.InExtra()
	}
	switch {
	case always && sdk.runtimeIsOptional():
		notes = append(notes, fmt.Sprintf("%s has requires-runtime = false, but %s requires %s outside an extra; "+
			"move that requirement into one", sdk.key, core.Name, s.RuntimeName()))
	case inExtra && !always && sdk.requiresRuntime == nil:
		notes = append(notes, fmt.Sprintf("%s asks for %s only in an extra, and its wheel now always requires it, so it "+
			"installs only where the runtime does. Under [[sdk]], set requires-runtime to false to keep the extra, "+
			"or to true to confirm this", core.Name, s.RuntimeName()))
	}
	needed := s.runtime.core.RequiresPython
	older := olderPython(core.RequiresPython, needed)
	if older != "" && !sdk.runtimeIsOptional() {
		notes = append(notes, fmt.Sprintf("%s claims Python %s, but %s needs %s, so pip cannot install it there; "+
			"raise its requires-python, or set requires-runtime = false under [[sdk]]", core.Name, older, s.RuntimeName(), needed))
	}
	return notes
}

// olderPython returns the oldest Python that one range claims, if the other starts later. An empty range claims nothing.
func olderPython(claimed, needed string) string {
	floor := func(text string) (minor int) {
		clauses, _ := metadata.ParseSpecifiers(text) // Validate reports one that cannot be read.
		for _, clause := range clauses {
			var major, bound int
			_, _ = fmt.Sscanf(clause.Version, "%d.%d", &major, &bound)
			isFloor := !strings.ContainsAny(clause.Operator, "<!")
			if isFloor && major == 3 {
				minor = max(minor, bound)
			}
		}
		return minor
	}
	if claimed == "" || floor(claimed) >= floor(needed) {
		return ""
	}
	return fmt.Sprint("3.", floor(claimed))
}

// RuntimeSpecifiers lists what the SDKs' sources ask of the runtime's version.
func (s *Set) RuntimeSpecifiers(ctx context.Context) (clauses []metadata.Specifier) {
	// Local development needs no SDK's wheel, so it goes on without one that cannot be had.
	_ = s.readWheels()
	isUnknown := func(sdk *pythonPackage) bool {
		return sdk.needsBackend() && sdk.project.HidesRequirements && sdk.backend == nil
	}
	if slices.ContainsFunc(s.sdks, isUnknown) {
		_ = s.complete(ctx, Release{Version: anyVersion})
	}
	for _, sdk := range s.sdks {
		for _, r := range s.requirementsOnRuntime(sdk.core) {
			clauses = append(clauses, r.Specifiers...)
		}
	}
	return clauses
}
