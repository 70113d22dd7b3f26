package wheel

import (
	"context"
	"slices"

	"nodewheel/wheel/metadata"
)

// member returns the name of the release's package that is called name in any spelling, or "".
func (s *Set) member(name string) string {
	for _, p := range s.packages() {
		if sameName(p.core.Name, name) {
			return p.core.Name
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
		for _, text := range sdk.core.RequiresDist {
			if r, err := metadata.ParseRequirement(text); err == nil && s.member(r.Name) == s.RuntimeName() {
				clauses = append(clauses, r.Specifiers...)
			}
		}
	}
	return clauses
}
