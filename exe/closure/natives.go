package closure

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
)

// fits reports whether a binary can be loaded on the platform, by the Node that ships.
func (s *selection) fits(it item) bool {
	b := it.binary
	if b == nil || !b.RunsOn(s.platform) {
		return false
	}
	return b.NodeABI == 0 || s.NodeABI == 0 || b.NodeABI == s.NodeABI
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
	name := cmp.Or(m.Name, ".")
	declaredOptional := slices.Contains(s.app.OptionalNative, name)
	forOthers := !m.own && !m.Platforms.Allow(s.platform)
	if forOthers && m.needed && !declaredOptional && !s.portable {
		return fmt.Errorf("%s is only for %s, but %s requires it; leave %s out of the targets, or if the app never "+
			"loads it there, add %s under [app]",
			m, m.Platforms, m.parent.chain(), s.platform, configLine("optional-native", name))
	}
	m.shipped = m.items
	if m == s.list[0] {
		m.shipped = slices.Concat(m.items, s.extras)
	}
	if s.portable {
		s.dropNatives(m)
		return nil
	}
	if err := s.fillPlaceholders(m); err != nil {
		return err
	}
	fitting, foreign, err := s.sortBinaries(ctx, m)
	if err != nil {
		return err
	}
	lack := cmp.Or(s.dropUnloadable(m, fitting), s.lackingBinary(m, fitting, foreign))
	if lack == "" && len(fitting) == 0 {
		lack = cmp.Or(s.lackingPackage(m), s.lackingAddon(m, foreign))
	}
	switch {
	case lack == "" || declaredOptional || slices.Contains(fallBack, name):
		return nil
	case !m.needed:
		s.notef("the optional %s ships without native code for %s", m, s.platform)
		return nil
	}
	return fmt.Errorf("%s\n  needed by: %s\n  If it works without, add %s under [app] in nodewheel.toml",
		lack, m.chain(), configLine("optional-native", name))
}

// sortBinaries returns a member's binaries for this platform and for others, and stops shipping the others.
func (s *selection) sortBinaries(ctx context.Context, m *member) (fitting, foreign []item, err error) {
	if !slices.ContainsFunc(m.shipped, item.isBinary) {
		return nil, nil, nil // Most packages have none, and go on sharing their list with the other targets.
	}
	all, seen := m.shipped, map[string]bool{} // An included file may also be one of the app's own.
	m.shipped = nil
	for _, it := range all {
		if seen[it.path] {
			continue
		}
		seen[it.path] = true
		if it.isBinary() {
			if it, err = s.undoInstallScript(ctx, m, it); err != nil {
				return nil, nil, err
			}
		}
		switch {
		case !it.isBinary():
			m.shipped = append(m.shipped, it)
		case s.fits(it):
			m.shipped, fitting = append(m.shipped, it), append(fitting, it)
		default:
			foreign = append(foreign, it)
			s.drop(it)
		}
	}
	return fitting, foreign, nil
}

// dropUnloadable leaves out each binary that macOS on arm64 would refuse for its signature, and describes one. Even a
// package that can do without must not find it: macOS kills the process that loads a page with a wrong signature.
func (s *selection) dropUnloadable(m *member, fitting []item) (lack string) {
	for _, it := range fitting {
		if s.platform != target.MacOSARM64 || it.binary.Kind == native.Object {
			continue
		}
		err := verifySignature(it)
		if err == nil {
			continue
		}
		m.shipped = slices.DeleteFunc(m.shipped, func(other item) bool { return other.path == it.path })
		if !files.MatchAny(asides, relative(m.dir, it.path)) {
			lack = fmt.Sprintf("macOS on arm64 will not load the %s %s: %v\n  Use a version of %s with a signed "+
				"one, sign it (`codesign --force --sign -`), or leave the target out",
				roleOf(it), s.rules.name(m.pkg, it.path), err, m)
		}
	}
	return lack
}

func verifySignature(it item) error {
	file, err := os.Open(it.source)
	if err != nil {
		return err
	}
	defer file.Close()
	return native.VerifySignature(file, it.size, target.ARM64)
}
