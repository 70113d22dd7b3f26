package closure

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
)

// This file judges whether a package lacks native code that it needs. Each answer is a description, or "".

// lackingAddon describes a package that has an addon's sources, and no build of them for any platform.
func (s *selection) lackingAddon(m *member, foreign []item) string {
	compiles := files.Exists(m.source, "binding.gyp") && (!m.NoGyp || m.HasInstallScript())
	if !compiles || slices.ContainsFunc(foreign, isAddon) || len(m.providers()) > 0 {
		return ""
	}
	remedy := s.howToGetBinary(m)
	if m.own {
		remedy = `Compile it in app.build, and list the addon in "files" or in ` + "`include`"
	}
	return fmt.Sprintf("%s has an addon's sources (binding.gyp) but no addon\n  %s", m, remedy)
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
	// One that runs on the platform, and yet does not fit, is for another Node.
	i := slices.IndexFunc(lacking, func(it item) bool { return it.binary.RunsOn(s.platform) })
	if i >= 0 {
		return fmt.Sprintf("%s has an addon built for Node ABI %d, but the Node that ships has ABI %d: %s\n"+
			"  Rebuild it under that Node: remove node_modules and let nodewheel install, "+
			"or use a version with Node-API prebuilds",
			m, lacking[i].binary.NodeABI, s.NodeABI, s.rules.name(m.pkg, lacking[i].path))
	}
	// A build for the same system, and better for the same CPU too, shows best what is missing.
	sameSystem := func(it item) bool { return it.binary.Images[0].OS == s.platform.OS }
	sameCPU := func(it item) bool { return it.binary.Image(s.platform) != nil }
	nearest := slices.IndexFunc(lacking, sameCPU)
	if nearest < 0 {
		nearest = max(0, slices.IndexFunc(lacking, sameSystem))
	}
	it := lacking[nearest]
	return fmt.Sprintf("%s has no native %s for %s: %s is a %s\n  %s",
		m, roleOf(it), s.platform, s.rules.name(m.pkg, it.path), it.binary.DescribeFor(s.platform.Libc),
		s.howToGetBinary(m))
}

func (s *selection) howToGetBinary(m *member) string {
	host, _ := target.Host() // An unsupported machine gives the zero Platform, which equals no target.
	switch {
	case !m.own && !m.HasInstallScript() && !files.Exists(m.source, "binding.gyp"):
		return "Use a version that has one, or leave the target out"
	case !m.own && host == s.platform:
		return "Its install script should make one here: " + allowScript
	case s.platform.Libc == target.Musl:
		return "Build that target on a machine with musl, such as Alpine, use a version that has a prebuilt one, " +
			"or leave the target out"
	}
	return fmt.Sprintf("Build that target on a %s machine (ci.native = true), use a version that has a prebuilt "+
		"one, or leave the target out", s.platform)
}

const addon = "addon"

func isAddon(it item) bool { return roleOf(it) == addon }

// roleOf says how a binary is used: as an addon, or else by its kind.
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
	// What does the same job on Windows often has another name, as conpty.node has for pty.node.
	portedByAnyName := s.platform.OS == target.Windows && !slices.ContainsFunc(builds, func(it item) bool {
		return it.binary.Images[0].OS == target.Windows
	})
	standsIn := func(it item) bool {
		prebuilt := compiled && isAddon(it) && !files.Within(filepath.Join(m.dir, "build"), it.path)
		alike := stem(it.path) == stem(first.path) || stem(it.path) == "" || stem(first.path) == ""
		twin := roleOf(it) == role && (alike || portedByAnyName)
		return prebuilt || twin || role == string(native.Library)
	}
	provides := func(p *pkg) bool {
		isBuildOfIt := func(it item) bool { return s.fits(it) && stem(it.path) == stem(first.path) }
		return !m.own || slices.ContainsFunc(p.items, isBuildOfIt)
	}
	replaced := slices.ContainsFunc(m.providers(), provides) || slices.ContainsFunc(fitting, standsIn)
	if replaced || role == string(native.Object) || files.MatchAny(asides, rel) {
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
	hasAddon := slices.ContainsFunc(fitting, isAddon)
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
	elsewhere := c[target.Windows] != nil || c[target.MacOS] != nil
	forLinuxOnly := linux[target.X64] && linux[target.ARM64] && !elsewhere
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
		return fmt.Sprintf("%s has no native code for %s: the binaries in %s are for another platform or Node ABI%s",
			m, s.platform, m.unusable[0], remedy)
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
			used := slices.ContainsFunc(m.uses, func(used edge) bool { return used.name == e.name })
			if used || s.listedOnlyForLockfile(m, e) {
				continue
			}
			systems.add(h.os, h.cpu)
			family = append(family, e.name)
		}
	}
	if !systems.implies(s.platform) {
		return ""
	}
	return fmt.Sprintf("%s has no platform package for %s, only %s%s",
		m, s.platform, strings.Join(family, ", "), remedy)
}
