package closure

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
)

// Portable returns what the app ships if that is the same on every platform. Otherwise it returns nil, and why not.
// The answer does not depend on what this machine has installed, so all the runners of a pipeline agree.
func (t *Tree) Portable(ctx context.Context, host target.Platform) (c *Closure, whyNot string, err error) {
	app := t.order[0]
	if !allowsAll(app.Platforms) {
		return nil, fmt.Sprintf("%s is only for %s", app, app.Platforms), nil
	}
	s := t.newSelection(host)
	s.portable = true
	c, err = s.run(ctx)
	if s.notPortable != "" {
		return nil, s.notPortable, nil // Each platform's own closure reports what is wrong there.
	}
	return c, "", err
}

func (s *selection) ruleOutPortable(format string, args ...any) {
	s.notPortable = cmp.Or(s.notPortable, fmt.Sprintf(format, args...))
}

// worksWithoutNative reports a package that is known, or declared, to do its job with no native code. That a dependency
// is optional does not say so: without it, a feature may be gone.
func (s *selection) worksWithoutNative(name string) bool {
	return name == macFileWatcher || slices.Contains(fallBack, name) || slices.Contains(s.app.OptionalNative, name)
}

func allowsAll(l npm.Platforms) bool {
	return !slices.ContainsFunc(target.Supported(), func(p target.Platform) bool { return !l.Allow(p) })
}

func hasNativeCode(p *pkg) bool {
	return slices.ContainsFunc(p.items, item.isBinary) || files.Exists(p.source, "binding.gyp")
}

// staysOutOfPortable reports a dependency that a portable closure does without, or that rules one out.
func (s *selection) staysOutOfPortable(from *member, e edge) bool {
	var isLimited bool
	switch {
	case e.to != nil:
		isLimited = !allowsAll(e.to.Platforms)
	case e.locked != nil && from.lock.KnowsPlatforms:
		isLimited = !allowsAll(e.locked.Platforms)
	default:
		isLimited = e.kind == optional && hintsIn(e.name).os != ""
	}
	isDispensable := s.worksWithoutNative(e.name) || s.worksWithoutNative(cmp.Or(from.Name, "."))
	mayGo := e.kind != required && isDispensable
	if mayGo && (isLimited || e.to == nil || hasNativeCode(e.to)) {
		s.noteLeftOut(from.Name, e.name)
		return true
	}
	if isLimited && !s.worksWithoutNative(e.name) {
		s.ruleOutPortable("%s is only for some platforms", from.chain(e.name))
		return true
	}
	return false
}

// dropNatives is fitNatives for a portable closure.
func (s *selection) dropNatives(m *member) {
	name := cmp.Or(m.Name, ".")
	isDispensable := s.worksWithoutNative(name)
	if !isDispensable && files.Exists(m.source, "binding.gyp") {
		s.ruleOutPortable("%s has an addon", m.chain())
	}
	if !slices.ContainsFunc(m.shipped, item.isBinary) {
		return
	}
	m.shipped = slices.DeleteFunc(slices.Clone(m.shipped), func(it item) bool {
		if !it.isBinary() {
			return false
		}
		if !isDispensable && stem(it.path) != macFileWatcher {
			s.ruleOutPortable("%s is a native file", s.rules.name(m.pkg, it.path))
		}
		s.drop(it)
		return true
	})
	s.noteLeftOut(name)
}

// noteLeftOut tells a user who may have listed a package for one platform's sake that all platforms now do without.
func (s *selection) noteLeftOut(names ...string) {
	for _, name := range names {
		if slices.Contains(s.app.OptionalNative, name) {
			s.notef("the pure wheel has no native code of %s on any platform, since app.optional-native lists it; "+
				"to keep that code, state a tag in runtime.platform-tags", name)
		}
	}
}
