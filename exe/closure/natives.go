package closure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
)

// fits reports whether a binary can be loaded on the platform, by the Node that ships.
func (s *selection) fits(it item) bool {
	b := it.binary
	return b != nil && b.RunsOn(s.platform) && cmp.Or(b.NodeABI, s.app.NodeABI) == cmp.Or(s.app.NodeABI, b.NodeABI)
}

// isPlatformPackage recognises one of a family of packages that each carry one platform's build.
func isPlatformPackage(p *pkg) bool {
	one := func(values []string) bool { return len(values) == 1 && !strings.HasPrefix(values[0], "!") }
	return (one(p.Platforms.OS) || one(p.Platforms.CPU)) && !files.Exists(p.source, "binding.gyp")
}

// isUsable is false for a package whose binaries are all foreign, as with a musl build that lacks "libc".
func (s *selection) isUsable(p *pkg) bool {
	return slices.ContainsFunc(p.items, s.fits) || !slices.ContainsFunc(p.items, item.isBinary)
}

// providers lists the platform packages that carry a member's native code. One such as fsevents does not.
func (m *member) providers() (providers []*pkg) {
	for _, e := range m.uses {
		if isPlatformPackage(e.to) && (len(e.to.Platforms.CPU) > 0 || hintsIn(e.name).os != "") {
			providers = append(providers, e.to)
		}
	}
	return providers
}

// fitNatives drops a member's foreign binaries, and fails if that leaves it without one that it needs.
func (s *selection) fitNatives(ctx context.Context, m *member) error {
	forOthers := !m.own && !m.Platforms.Allow(s.platform)
	if forOthers && m.needed && !slices.Contains(s.app.OptionalNative, m.Name) {
		return fmt.Errorf("%s is only for %s, but %s requires it; leave %s out of the targets, or if the app never loads it there, add %s under [app]",
			m, m.Platforms, m.parent.chain(), s.platform, configLine("optional-native", m.Name))
	}
	m.shipped = m.items
	if m == s.list[0] {
		m.shipped = slices.Concat(m.items, s.extras)
	}
	if err := s.fillPlaceholders(m); err != nil {
		return err
	}
	var fitting, foreign []item
	if slices.ContainsFunc(m.shipped, item.isBinary) {
		all, seen := m.shipped, map[string]bool{}
		m.shipped = nil
		for _, it := range all {
			if it.binary != nil && !seen[it.path] {
				var err error
				if it, err = s.undoInstallScript(ctx, m, it); err != nil {
					return err
				}
			}
			switch {
			case seen[it.path]:
			case it.binary == nil:
				m.shipped = append(m.shipped, it)
			case s.fits(it):
				m.shipped, fitting = append(m.shipped, it), append(fitting, it)
			default:
				foreign = append(foreign, it)
				s.drop(it)
			}
			seen[it.path] = true
		}
	}
	lack := s.lackingBinary(m, fitting, foreign)
	if lack == "" && len(fitting) == 0 {
		lack = s.lackingPackage(m)
	}
	name := cmp.Or(m.Name, ".")
	switch {
	case slices.Contains(s.app.OptionalNative, name), slices.Contains(fallBack, name):
		return nil
	case lack == "":
		if m.needed && len(fitting)+len(foreign)+len(m.providers()) == 0 && files.Exists(m.source, "binding.gyp") {
			s.notef("%s has an addon's sources but no addon; if it needs one, allow its install script and install again", m)
		}
		return nil
	case !m.needed:
		s.notef("the optional %s ships without native code for %s", m, s.platform)
		return nil
	}
	return fmt.Errorf("%s\n  needed by: %s\n  If it works without, add %s under [app] in nodewheel.toml", lack, m.chain(), configLine("optional-native", name))
}

// lackingBinary describes a binary that the member needs and has only for other platforms.
func (s *selection) lackingBinary(m *member, fitting, foreign []item) string {
	builds := map[string][]item{}
	for _, it := range foreign {
		key := roleOf(it) + " " + stem(it.path)
		builds[key] = append(builds[key], it)
	}
	var lacking []item
	for _, key := range slices.Sorted(maps.Keys(builds)) {
		if s.requiresMissingBinary(m, builds[key], fitting) {
			lacking = append(lacking, builds[key]...)
		}
	}
	if len(lacking) == 0 {
		return ""
	}
	if i := slices.IndexFunc(lacking, func(it item) bool { return it.binary.RunsOn(s.platform) }); i >= 0 {
		return fmt.Sprintf("%s has an addon built for Node ABI %d, but the Node that ships has ABI %d: %s\n  Rebuild it under that Node: remove node_modules and let nodewheel install, or use a version with Node-API prebuilds",
			m, lacking[i].binary.NodeABI, s.app.NodeABI, s.rules.name(m.pkg, lacking[i].path))
	}
	// A build for the same system shows best what is missing.
	it := lacking[max(0, slices.IndexFunc(lacking, func(it item) bool { return it.binary.Images[0].OS == s.platform.OS }))]
	return fmt.Sprintf("%s has no native %s for %s: %s is a %s\n  %s",
		m, roleOf(it), s.platform, s.rules.name(m.pkg, it.path), it.binary.Describe(), s.howToGetBinary(m))
}

func (s *selection) howToGetBinary(m *member) string {
	host, _ := target.Host() // One that is no target equals none.
	switch {
	case !m.own && !m.HasInstallScript() && !files.Exists(m.source, "binding.gyp"):
		return "Use a version that has one, or leave the target out"
	case !m.own && host == s.platform:
		return "Its install script should make one here: " + allowScript
	}
	return fmt.Sprintf("Build that target on a %s machine (ci.native = true), use a version that has a prebuilt one, or leave the target out", s.platform)
}

const addon = "addon"

func roleOf(it item) string {
	if it.binary.Kind == native.Library && (strings.HasSuffix(it.path, ".node") || it.binary.NodeABI != 0) {
		return addon
	}
	return string(it.binary.Kind)
}

// requiresMissingBinary judges the foreign builds of one binary. No field says whether it matters on the platform,
// so the evidence is where it lies, and which systems it was built for.
func (s *selection) requiresMissingBinary(m *member, builds, fitting []item) bool {
	first, role := builds[0], roleOf(builds[0])
	if slices.ContainsFunc(builds, func(it item) bool { return s.isCommand(m, it) }) {
		return true
	}
	rel := relative(m.dir, first.path)
	compiled := strings.HasPrefix(rel, "build/")
	standsIn := func(it item) bool {
		prebuilt := compiled && roleOf(it) == addon && !strings.HasPrefix(it.path, m.dir+"/build/")
		alike := stem(it.path) == stem(first.path) || stem(it.path) == "" || stem(first.path) == ""
		twin := roleOf(it) == role && alike
		return prebuilt || twin || role == string(native.Library)
	}
	provides := func(p *pkg) bool {
		return !m.own || slices.ContainsFunc(p.items, func(it item) bool { return s.fits(it) && stem(it.path) == stem(first.path) })
	}
	replaced := slices.ContainsFunc(m.providers(), provides) || slices.ContainsFunc(fitting, standsIn)
	if replaced || role == string(native.Object) || matchAny(asides, rel) {
		return false
	}
	systems := coverage{}
	for _, it := range builds {
		for _, image := range it.binary.Images {
			systems.add(image.OS, image.Arch)
		}
	}
	if isPlatformPackage(m.pkg) && len(fitting) > 0 {
		return false // Its publisher chose what this platform gets.
	}
	if systems.implies(s.platform) {
		return true
	}
	// It is for other systems only: a helper for those, unless all that the package does rests on it.
	builtLocally := m.own || m.HasInstallScript() || compiled
	madeHere := builtLocally && hintsIn(rel).os == "" && systems[target.MacOS] != nil
	if role != addon {
		return madeHere && len(fitting) == 0
	}
	central := strings.HasPrefix(rel, "prebuilds/") || rel == m.Main
	isAddonPackage := builtLocally || central || systems[target.Linux] != nil
	hasAddon := slices.ContainsFunc(fitting, func(it item) bool { return roleOf(it) == addon })
	return isAddonPackage && !hasAddon && stem(first.path) != macFileWatcher
}

func (s *selection) isCommand(m *member, it item) bool {
	for _, file := range m.Bin {
		if filepath.Join(m.dir, file) == it.path {
			return true
		}
	}
	return slices.Contains(s.entries, it.path)
}

// coverage holds the CPUs that something was built for, by operating system.
type coverage map[string]map[string]bool

func (c coverage) add(os, cpu string) {
	if c[os] == nil {
		c[os] = map[string]bool{}
	}
	c[os][cpu] = true
}

// implies reports whether what was built for these platforms would be missed on p. What was built
// for both of Linux's CPUs and no other system is a helper for Linux, such as a sandbox.
func (c coverage) implies(p target.Platform) bool {
	linux := c[target.Linux]
	forLinuxOnly := linux[target.X64] && linux[target.ARM64] && c[native.Windows] == nil
	return c[p.OS] != nil || linux != nil && !forLinuxOnly
}

// listedOnlyForLockfile recognises a platform package that m lists only to get it into a lock file:
// it is part of a larger family that another package lists, or the app lists no other of its family.
func (s *selection) listedOnlyForLockfile(m *member, e edge) bool {
	family := func(m *member) (size int) {
		for _, sibling := range m.edges {
			if sibling.kind == optional && stem(sibling.name) == stem(e.name) && hintsIn(sibling.name).os != "" {
				size++
			}
		}
		return size
	}
	size := family(m)
	listsMore := func(other *member) bool { return other.declares(e.name) && family(other) > size }
	return m == s.list[0] && size == 1 || slices.ContainsFunc(s.list, listsMore)
}

// lackingPackage describes a family of platform packages that has none for the platform.
func (s *selection) lackingPackage(m *member) string {
	if len(m.providers()) > 0 {
		return ""
	}
	remedy := "\n  Use a version that supports it, or leave the target out"
	if len(m.unusable) > 0 {
		return fmt.Sprintf("%s has no native code for %s: the binaries in %s are for another platform or Node ABI%s", m, s.platform, m.unusable[0], remedy)
	}
	systems := coverage{}
	var family []string
	for _, e := range m.edges {
		h := hintsIn(e.name)
		if e.to != nil && isPlatformPackage(e.to) {
			h = hintsIn(e.to.Platforms.String())
		} else if e.locked != nil && len(e.locked.Platforms.CPU) == 1 {
			h = hintsIn(e.locked.Platforms.String())
		}
		if e.kind == optional && h.os != "" && h.cpu != "" {
			if slices.ContainsFunc(m.uses, func(used edge) bool { return used.name == e.name }) || s.listedOnlyForLockfile(m, e) {
				continue
			}
			systems.add(h.os, h.cpu)
			family = append(family, e.name)
		}
	}
	if !systems.implies(s.platform) {
		return ""
	}
	return fmt.Sprintf("%s has no platform package for %s, only %s%s", m, s.platform, strings.Join(family, ", "), remedy)
}
