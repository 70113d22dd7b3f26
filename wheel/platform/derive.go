package platform

import (
	"errors"
	"fmt"

	"nodewheel/exe/target"
)

// A Choice is a wheel's platform tag, and why.
type Choice struct {
	Tag string `json:"tag"` // the stated tag if there is one, or else the lowest that the binaries meet
	// SetBy is the binary that needs the most, and Need is what it needs. Both are empty if none rules out any tag.
	SetBy string `json:"set_by,omitempty"`
	Need  string `json:"need,omitempty"`
	// NodeFloor is the tag that Node alone would have had. It is set only if SetBy raised the tag above that.
	NodeFloor string `json:"node_floor,omitempty"`
}

// Raised says which file raised the tag above Node's floor. It is empty if none did.
func (c Choice) Raised() string {
	if c.NodeFloor == "" {
		return ""
	}
	return fmt.Sprintf("%s needs %s, which raises the tag from Node's %s to %s", c.SetBy, c.Need, c.NodeFloor, c.Tag)
}

// Lowest is the lowest tag for a platform that the binaries' versions allow. Unlike Choose, it refuses nothing.
func (s *Scan) Lowest(p target.Platform) Choice {
	base := baseTag(p)
	lowest, floor := base, tag{}
	var choice Choice
	for _, o := range base.objects(s.Files(), p.Arch) {
		n := base.needOf(o.Image)
		if n.impossible() || n.compare(base.version) <= 0 {
			continue
		}
		needed := base.lowestFor(n)
		if o.file.isNode() {
			floor = needed
		}
		// Node gets the credit for a tag that it shares with others.
		order := needed.compare(lowest.version)
		if order > 0 || order == 0 && o.file.isNode() {
			lowest, choice.SetBy, choice.Need = needed, o.file.Path, n.what
		}
	}
	choice.Tag = lowest.text
	if floor.version != lowest.version {
		choice.NodeFloor = floor.text
	}
	return choice
}

// Choose gives a runtime wheel its tag: stated, unless that is empty. The error lists every binary that
// is for another platform, needs more than the tag promises, or needs a library that is neither allowed nor packed.
func (s *Scan) Choose(p target.Platform, stated string) (Choice, error) {
	choice := s.Lowest(p)
	if stated != "" {
		if err := CheckStated(p, stated); err != nil {
			return Choice{}, err
		}
		if stated != choice.Tag {
			choice.Tag, choice.NodeFloor = stated, ""
		}
	} else if err := CheckTag(choice.Tag); err != nil {
		return Choice{}, fmt.Errorf("%s needs %s; use a build of it for an older system, since %w",
			choice.SetBy, choice.Need, err)
	}
	return choice, s.Require(choice.Tag)
}

// CheckStated reports a tag that a config may not state for a platform.
func CheckStated(p target.Platform, stated string) error {
	statedFor, isKnown := Of(stated)
	if !isKnown || statedFor != p {
		return fmt.Errorf("%q is not a tag for %s; such a tag looks like %s", stated, p, p.WheelTag)
	}
	// No binary says which musl it needs, so the tag must.
	if p.Libc == target.Musl && stated != p.WheelTag {
		return fmt.Errorf("%s is built for musl 1.2, so its tag can only be %s", p, p.WheelTag)
	}
	return CheckTag(stated)
}

// Require holds the binaries to a tag as strictly as nodewheel's own wheels are held. With "any" it refuses them all.
func (s *Scan) Require(platformTag string) error {
	var failures []error
	for _, problem := range s.Check(platformTag) {
		if problem.Level != Harmless {
			failures = append(failures, errors.New(problem.Message))
		}
	}
	return errors.Join(failures...)
}
