package lockfile

import (
	"regexp"

	"nodewheel/exe/npm"
)

// An override puts another range or source in the place of a dependency's.
type override struct {
	parent string // the one package whose dependency it is about, or ""
	name   string
	within string // it applies only to ranges that overlap this, if set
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
		if o.parent = o.name; o.parent == "**" {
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
		applies := about && (o.within == "" || npm.Overlap(o.within, spec))
		if applies && (found == nil || o.parent != "") {
			found = &l.overrides[i]
		}
	}
	return found
}

// Covers reports whether the lock was written for the dependency of parent, whose entry is from, on name@spec, or
// overrides it.
func (l *Lock) Covers(from *Entry, parent, name, spec string) bool {
	asked := from != nil && (from.specs[name] == spec || from.specs[name] == "npm:"+spec) // Yarn 4 adds the protocol.
	return asked || l.override(parent, name, spec) != nil
}
