package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
)

func (r *Report) project() string { return metadata.NormalizeName(r.Filename.Name) }

// Runtime is the record of one of our runtime wheels. It is nil for any other wheel.
func (r *Report) Runtime() *metadata.RuntimeRecord {
	if r.Provenance == nil {
		return nil
	}
	return r.Provenance.Runtime
}

// serves lists those of some platforms that a runtime wheel is for.
func (r *Report) serves(platforms []target.Platform) []target.Platform {
	tagged, _ := platform.Of(r.Filename.Platforms()[0])
	return slices.DeleteFunc(slices.Clone(platforms), func(p target.Platform) bool {
		return p != tagged && !r.Runtime().IsPure()
	})
}

func checkRelease(c *collector, wheels []*Report, want *Expectation) {
	if len(wheels) == 0 {
		c.errorf("there are no wheels; `nodewheel build` makes them")
		return
	}
	// A file name that cannot be read is that wheel's own finding.
	wheels = slices.DeleteFunc(slices.Clone(wheels), func(r *Report) bool { return r.Filename.Name == "" })
	projects := map[string][]*Report{}
	for _, r := range wheels {
		projects[r.project()] = append(projects[r.project()], r)
	}
	if want == nil && !slices.ContainsFunc(wheels, func(r *Report) bool { return r.Provenance != nil }) {
		// Nothing says that these projects are released together.
		for _, name := range slices.Sorted(maps.Keys(projects)) {
			checkOneVersion(c, projects[name], "")
		}
		return
	}
	if want == nil {
		want = recordedExpectation(wheels)
	}

	runtime := metadata.NormalizeName(want.Runtime)
	checkRuntimes(c, projects[runtime], want)
	delete(projects, runtime)
	for _, name := range want.SDKs {
		checkSDK(c, name, projects[metadata.NormalizeName(name)], want)
		delete(projects, metadata.NormalizeName(name))
	}
	var members []*Report
	for _, r := range wheels {
		if projects[r.project()] == nil {
			members = append(members, r)
		} else {
			c.errorf("%s is a stray: %s is not one of the release's projects; remove it", r.name(), r.project())
		}
	}
	checkOneVersion(c, members, want.Version)
	checkOneCommit(c, members)
}

// recordedExpectation takes the wheels' word for what the release holds. It cannot know of a missing platform.
func recordedExpectation(wheels []*Report) *Expectation {
	want := &Expectation{Sidecars: map[target.Platform][]string{}}
	sidecarsBySystem := map[string][]string{}
	var pins []string
	for _, r := range wheels {
		if record := r.Runtime(); record != nil {
			want.Runtime = cmp.Or(want.Runtime, r.project())
			for _, p := range r.serves(target.Supported()) {
				if !slices.Contains(want.Platforms, p) {
					want.Platforms = append(want.Platforms, p)
					sidecarsBySystem[p.OS+p.Libc] = append(sidecarsBySystem[p.OS+p.Libc], record.Sidecars...)
				}
			}
		} else if r.Provenance != nil {
			want.SDKs, pins = append(want.SDKs, r.project()), append(pins, r.Provenance.Pins...)
		}
	}
	for _, p := range want.Platforms {
		want.Sidecars[p] = sidecarsBySystem[p.OS+p.Libc]
	}
	for _, pin := range pins {
		pin = metadata.NormalizeName(pin)
		want.Runtime = cmp.Or(want.Runtime, pin)
		if pin != want.Runtime {
			want.SDKs = append(want.SDKs, pin)
		}
	}
	want.SDKs = sortedSet(want.SDKs)
	return want
}

// onePer keeps the first wheel of each kind, so that an old release left in a folder is one finding.
func onePer(wheels []*Report, alike func(a, b *Report) bool) (firsts []*Report) {
	for _, r := range wheels {
		if !slices.ContainsFunc(firsts, func(first *Report) bool { return alike(first, r) }) {
			firsts = append(firsts, r)
		}
	}
	return firsts
}

func checkOneVersion(c *collector, wheels []*Report, wanted string) {
	firsts := onePer(wheels, func(a, b *Report) bool { return sameVersion(a.Filename.Version, b.Filename.Version) })
	for i, r := range firsts {
		version := r.Filename.Version
		if wanted != "" && !sameVersion(version, wanted) {
			c.errorf("%s has the version %s, and the release is %s", r.name(), version, wanted)
		} else if wanted == "" && i > 0 {
			c.errorf("%s and %s have different versions; a release has one, so remove the other's wheels",
				firsts[0].name(), r.name())
		}
	}
}

func checkOneCommit(c *collector, wheels []*Report) {
	commit := func(r *Report) string { return cmp.Or(r.Provenance.Commit, "none") }
	recorded := slices.DeleteFunc(slices.Clone(wheels), func(r *Report) bool { return r.Provenance == nil })
	firsts := onePer(recorded, func(a, b *Report) bool { return commit(a) == commit(b) })
	for i, r := range firsts {
		if i > 0 {
			c.errorf("%s and %s were built from different commits (%.8s and %.8s); build them all from one",
				firsts[0].name(), r.name(), commit(firsts[0]), commit(r))
		}
	}
}

func checkRuntimes(c *collector, wheels []*Report, want *Expectation) {
	byPlatform := map[target.Platform][]string{}
	for _, r := range wheels {
		served := r.serves(want.Platforms)
		if len(served) == 0 {
			c.errorf("%s is a stray: it is for none of the release's platforms (%s); remove it",
				r.name(), strings.Join(target.Names(want.Platforms), ", "))
			continue
		}
		for _, p := range served {
			byPlatform[p] = append(byPlatform[p], r.name())
			stated := want.Tags[p]
			if stated != "" && stated != r.Filename.Platform {
				c.errorf("%s does not have the tag that the config states, %s", r.name(), stated)
			}
		}
		if record := r.Runtime(); record != nil {
			checkSidecars(c, r.name(), sortedSet(record.Sidecars), sortedSet(want.Sidecars[served[0]]))
		}
		// PyPI takes a release's metadata from its first file, and uv reads one wheel's for all.
		first, this := wheels[0].Metadata, r.Metadata
		alike := first.RequiresPython == this.RequiresPython && slices.Equal(first.RequiresDist, this.RequiresDist)
		bothRead := first.Name != "" && this.Name != ""
		if bothRead && !alike {
			c.errorf("%s and %s have different requirements", wheels[0].name(), r.name())
		}
	}
	if len(want.Platforms) == 0 && want.Runtime != "" {
		c.errorf("there is no wheel of the runtime, %s", want.Runtime)
	}
	for _, p := range want.Platforms {
		if names := byPlatform[p]; len(names) == 0 {
			c.errorf("there is no wheel of %s for %s; `nodewheel build --targets=all` makes every platform's",
				want.Runtime, p)
		} else if len(names) > 1 {
			c.errorf("there are %d runtime wheels for %s; keep one of %s", len(names), p, strings.Join(names, ", "))
		}
	}
}

// checkSidecars compares two sorted lists.
func checkSidecars(c *collector, wheel string, have, want []string) {
	for _, suffix := range want {
		if _, found := slices.BinarySearch(have, suffix); !found {
			c.errorf("%s lacks the sidecar %s", wheel, suffix)
		}
	}
	for _, suffix := range have {
		if _, found := slices.BinarySearch(want, suffix); !found {
			c.errorf("%s has the extra sidecar %s", wheel, suffix)
		}
	}
}

func checkSDK(c *collector, name string, wheels []*Report, want *Expectation) {
	if len(wheels) != 1 {
		c.errorf("there are %d wheels of the SDK %s, and there must be one", len(wheels), name)
	}
	for _, r := range wheels {
		if r.Filename.Platform != metadata.AnyPlatform {
			c.errorf("%s is an SDK, and must be tagged %s", r.name(), metadata.AnyPlatform)
		}
		if version, err := metadata.ParseVersion(r.Metadata.Version); err == nil && want.Runtime != "" {
			runtime := []string{want.Runtime}
			checkPins(c, r.name(), r.Metadata, runtime, slices.Concat(runtime, want.SDKs), version)
		}
	}
}
