package tagging

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"nodewheel/internal/git"
)

// A survey is what is known of earlier releases, here and on the remote.
type survey struct {
	remote           string
	here, there, all []release
	latest           release // the highest that HEAD is known to descend from
	shallowErr       error   // set when a shallow clone may hide a higher one
}

func (r repository) survey(ctx context.Context) (s survey, err error) {
	if s.here, err = r.releases(ctx); err != nil {
		return s, err
	}
	if s.remote, err = r.remote(ctx); err != nil {
		return s, err
	}
	if s.remote != "" {
		refs, err := git.RunOnTerminal(ctx, r.dir, "ls-remote", "--tags", "--", s.remote)
		if err != nil {
			return s, fmt.Errorf("the tags on %s cannot be read, and the new one must not be among them: %w",
				s.remote, err)
		}
		s.there = r.parseRefs(refs)
	}
	// The remote's tags count too: a clone may have their commits without them.
	s.all = highestFirst(slices.Concat(s.here, s.there))
	if s.latest, err = r.latest(ctx, s.all); err != nil {
		return s, err
	}
	shallow, err := git.Run(ctx, r.dir, "rev-parse", "--is-shallow-repository")
	switch {
	case shallow != "true":
	case s.remote == "":
		s.shallowErr = errors.New("this clone is shallow and has no remote to ask, so its latest release is unknown; " +
			"cut the tag in a full clone")
	case len(s.all) > 0 && s.all[0].tag != s.latest.tag:
		s.shallowErr = fmt.Errorf("this clone is too shallow to tell whether HEAD descends from %s; "+
			"run `git fetch --unshallow --tags`, or name a version above that one", s.all[0].tag)
	}
	return s, err
}

// admit reports why a tag cannot be the next release.
func (s survey) admit(tag string, version number, head string) error {
	// A prerelease may be promoted, but a command run twice must not release the same commit twice.
	same, released := first(s.all, func(r release) bool {
		promoted := r.version.isPrerelease() && !r.version.base.Equal(&version.base)
		return r.commit == head && !promoted
	})
	_, pushed := named(s.there, same.tag)
	awaitsPush := released && !pushed && s.remote != ""
	if awaitsPush {
		return fmt.Errorf("HEAD is already tagged %s, and %s does not have that tag yet; run `git push %[2]s %[1]s`",
			same.tag, s.remote)
	}
	if existing, found := ofVersion(s.all, version); found {
		tag = existing.tag
	}
	_, isHere := named(s.here, tag)
	_, isThere := named(s.there, tag)
	switch {
	case isHere && isThere:
		return fmt.Errorf("%s already exists; choose a higher version", tag)
	case isHere:
		return fmt.Errorf("%s already exists; choose a higher version or, if its wheels were never published, "+
			"delete it with `git tag -d %[1]s`", tag)
	case isThere:
		return fmt.Errorf("%s already exists on %s; run `git fetch --tags` to see it, and choose a higher version",
			tag, s.remote)
	}
	if s.latest.tag != "" && version.compare(s.latest.version) <= 0 {
		return fmt.Errorf("%s is not above %s, the latest release that HEAD descends from; choose a higher version",
			tag, s.latest.tag)
	}
	// A version above every tag is safe, whatever a shallow clone hides. Without a remote, not all tags are known.
	mayBeTooLow := s.shallowErr != nil && (s.remote == "" || version.compare(s.all[0].version) <= 0)
	if mayBeTooLow {
		return s.shallowErr
	}
	if released {
		return fmt.Errorf("HEAD is already released as %s, and a commit has one release tag; "+
			"commit a change before cutting %s", same.tag, tag)
	}
	return nil
}
