package tagging

import "nodewheel/internal/setting"

// An Upstream is the tool that a wrapper repackages. The wrapper's releases bear the tool's versions.
type Upstream struct {
	Name   string
	Locked func() (string, error) // reads the tool's version from the lock file
}

// CanFollow reports whether a tool's version has a spelling for Python.
func CanFollow(version string) bool {
	n, ok := parseNumber(version)
	return ok && n.post == 0
}

// IsPrerelease reports an alpha, a beta or a release candidate, in either spelling.
func IsPrerelease(version string) bool {
	n, _ := parseNumber(version)
	return n.isPrerelease()
}

// lockedUpstream is the version that the followed tool is locked at.
func (r Rules) lockedUpstream() (number, error) {
	locked, err := r.Follow.Locked()
	if err != nil {
		return number{}, err
	}
	if !CanFollow(locked) {
		return number{}, setting.Errorf("tag.follow", "%s is locked at %s, which a Python version cannot spell; "+
			"choose another with `nodewheel update VERSION`, or remove tag.follow", r.Follow.Name, locked)
	}
	n, _ := parseNumber(locked)
	return n, nil
}

// nextFollowing is the locked upstream version or, if that is among the releases, its next packaging fix.
func (r Rules) nextFollowing(releases []release) (number, error) {
	next, err := r.lockedUpstream()
	for _, earlier := range releases {
		if earlier.version.base.Equal(&next.base) {
			next.post = max(next.post, earlier.version.post+1)
		}
	}
	return next, err
}

// checkFollow holds a tag to the locked upstream version, however the tag was made.
func (r Rules) checkFollow(version number) error {
	if r.Follow == nil {
		return nil
	}
	locked, err := r.lockedUpstream()
	if err != nil || locked.base.Equal(&version.base) {
		return err
	}
	return setting.Errorf("tag.follow", "%s%s would hold %s %s; cut the right tag with `nodewheel tag`, "+
		"or change the tool's version with `nodewheel update`", r.Prefix, version, r.Follow.Name, locked)
}
