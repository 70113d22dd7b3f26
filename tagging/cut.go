package tagging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nodewheel/internal/git"
	"nodewheel/internal/progress"
	"nodewheel/internal/suggest"
)

// A CutRequest asks for the next release tag.
type CutRequest struct {
	Dir   string
	Rules Rules
	Next  string // major, minor, patch or a version; "" with Rules.Follow
	Push  bool
}

// A NewTag is a tag that has passed its checks, and can be cut.
type NewTag struct {
	Version
	Remote string // where it belongs, or "" when the repository has no remote

	request CutRequest
}

var parts = []string{"major", "minor", "patch"}

// Next checks that HEAD can be the next release. It changes nothing.
func Next(ctx context.Context, req CutRequest) (NewTag, error) {
	repo, err := open(ctx, req.Dir, req.Rules)
	if err != nil {
		return NewTag{}, err
	}
	return repo.plan(ctx, req)
}

// Message is what the annotated tag says.
func (r Rules) Message(tag string) string { return "Release " + strings.TrimPrefix(tag, r.Prefix) }

// Cut gives the commit that was checked an annotated tag, even if HEAD has moved since.
func (t NewTag) Cut(ctx context.Context) error {
	dir := t.request.Dir
	// A message makes the tag annotated. --annotate would too, but overrides tag.forceSignAnnotated.
	_, err := git.RunOnTerminal(ctx, dir, "tag", "--message", t.request.Rules.Message(t.Tag), "--", t.Tag, t.Commit)
	if err != nil || !t.request.Push {
		return err
	}
	_, err = git.RunOnTerminal(ctx, dir, "push", "--no-follow-tags", "--", t.Remote, "refs/tags/"+t.Tag)
	if err == nil {
		return nil
	}
	// Left here, the tag would make the same command skip a version.
	_, undoErr := git.Run(context.WithoutCancel(ctx), dir, "tag", "--delete", "--", t.Tag)
	if undoErr != nil {
		return errors.Join(err, undoErr)
	}
	return fmt.Errorf("%s could not be pushed, so it was not kept; run this again once git can push: %w", t.Tag, err)
}

func (r repository) plan(ctx context.Context, req CutRequest) (NewTag, error) {
	named, err := r.rules.explicit(req.Next)
	if err != nil {
		return NewTag{}, err
	}
	if err := r.requireClean(ctx); err != nil {
		return NewTag{}, err
	}
	known, err := r.survey(ctx)
	if err != nil {
		return NewTag{}, err
	}
	if req.Push && known.remote == "" {
		return NewTag{}, errors.New("this repository has no remote to push to; " +
			"add one with `git remote add origin URL`, or leave out --push")
	}
	version, err := r.rules.next(req.Next, named, known)
	if err != nil {
		return NewTag{}, err
	}
	tag := r.rules.Prefix + version.String()
	if err := known.admit(tag, version, r.head); err != nil {
		return NewTag{}, err
	}
	if err := r.rules.check(version); err != nil {
		return NewTag{}, err
	}
	cut := Version{Tag: tag, SemVer: version.semVer(), PEP440: version.pep440(), Commit: r.head, Clean: true}
	return NewTag{Version: cut, Remote: known.remote, request: req}, nil
}

// explicit reads 1.2.3, v1.2.3, 1.2.3rc1 or a whole tag. It is nil where the version must be worked out.
func (r Rules) explicit(next string) (*number, error) {
	switch {
	case next == "" && r.Follow == nil:
		return nil, errors.New("name the release: major, minor, patch, or a version such as 1.2.3")
	case next == "" || slices.Contains(parts, next):
		return nil, nil
	}
	text := strings.TrimPrefix(strings.TrimPrefix(next, r.Prefix), "v")
	if !leadingDigit.MatchString(text) {
		return nil, fmt.Errorf("%q%s is not major, minor, patch or a version such as 1.2.3", next,
			suggest.Hint(next, parts))
	}
	version, err := r.parse(r.tagFor(text))
	return &version, err
}

// next is the version to cut. asked is the user's word, and named is the version that it spells, if any.
func (r Rules) next(asked string, named *number, known survey) (number, error) {
	switch {
	case r.Follow == nil && named != nil:
		return *named, nil
	case r.Follow == nil:
		return known.latest.version.bump(asked), known.shallowErr
	}
	next, err := r.nextFollowing(known.all)
	if err != nil {
		return next, err
	}
	asksForAnother := asked != "" && (named == nil || named.compare(next) != 0)
	if asksForAnother {
		return next, fmt.Errorf("this project follows %s (tag.follow), so its next release is %s, not %s; "+
			"run `nodewheel tag` without an argument", r.Follow.Name, next, asked)
	}
	if next.compare(known.latest.version) < 0 {
		return next, fmt.Errorf("%s is locked at %s, which is below the release %s, so pip would not choose it; "+
			"run `nodewheel update`, or cut this release on a branch that starts before that one",
			r.Follow.Name, next.base, known.latest.tag)
	}
	return r.parse(r.Prefix + next.String()) // A prerelease needs tag.prereleases here too.
}

func (r repository) requireClean(ctx context.Context) error {
	if r.head == "" {
		return fmt.Errorf("there is no commit to tag in %s; commit the project to a git repository first", r.dir)
	}
	changes, err := r.changes(ctx)
	if err != nil || len(changes) == 0 {
		return err
	}
	return fmt.Errorf("the working tree has uncommitted changes; commit, stash or ignore them first:%s",
		progress.List(changes))
}
