package lockfile

import (
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/npm"
)

// An override puts another range or source in the place of a dependency's.
type override struct {
	parent string // the one package whose dependency it is about, or ""
	name   string
	within string // if set, the range that it is about: pnpm takes any that overlaps, and Yarn only this
	with   string
}

// pnpmParent ends the parent in "a@1>b". In "a@>1" and "a@1 || >2" the sign belongs to the range.
var pnpmParent = regexp.MustCompile(`[^ |@]>`)

func pnpmOverride(selector, with string) override {
	o := override{with: with}
	if at := pnpmParent.FindStringIndex(selector); at != nil {
		o.parent, _ = npm.SplitSpec(selector[:at[1]-1])
		selector = selector[at[1]:]
	}
	o.name, o.within = npm.SplitSpec(selector)
	return o
}

// yarnStep is one package of a selector such as "**/@scope/a@npm:1/b".
var yarnStep = regexp.MustCompile(`(@[^/]+/)?[^/]+`)

func yarnOverride(selector, with string) override {
	o := override{with: with}
	for _, step := range yarnStep.FindAllString(selector, -1) {
		o.parent = o.name
		if o.parent == "**" {
			o.parent = ""
		}
		o.name, o.within = npm.SplitSpec(step)
	}
	return o
}

// override returns the override of a package's dependency on name@spec, or nil. Its parent is named, since a lock file
// does not name the project's own folders.
func (l *Lock) override(parent, name, spec string) (found *override) {
	for i, o := range l.overrides {
		about := o.name == name && (o.parent == "" || o.parent == parent)
		outranks := found == nil || o.parent != ""
		if about && outranks && l.selects(o.within, spec) {
			found = &l.overrides[i]
		}
	}
	return found
}

func (l *Lock) selects(within, spec string) bool {
	if within != "" && l.isYarn {
		return strings.TrimPrefix(within, "npm:") == strings.TrimPrefix(spec, "npm:")
	}
	return within == "" || npm.Overlap(within, spec)
}

// Pins reports whether Dependency gives the one version that a package may get. Yarn's entries are by range, and so
// say nothing certain of a peer, which comes from the package above, or of a name that only some get overridden.
func (l *Lock) Pins(name string, isPeer bool) bool {
	overridden := slices.ContainsFunc(l.overrides, func(o override) bool { return o.name == name })
	return !l.isYarn || !isPeer && !overridden
}

// Covers reports whether the lock was written for the dependency of parent, whose entry is from, on name@spec, or
// overrides it.
func (l *Lock) Covers(from *Entry, parent, name, spec string) bool {
	asked := from != nil && (from.specs[name] == spec || from.specs[name] == "npm:"+spec) // Yarn 4 adds the protocol.
	return asked || l.override(parent, name, spec) != nil
}
