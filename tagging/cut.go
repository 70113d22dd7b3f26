package tagging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nodewheel/internal/git"
	"nodewheel/internal/suggest"
)

// A CutRequest asks for the next release tag.
type CutRequest struct {
	Dir          string
	Rules        Rules
	Next         string // major, minor, patch, or a version
	Push, DryRun bool
}

// A NewTag is a tag that was cut, or that a dry run would cut.
type NewTag struct {
	Version
	Remote string // where it belongs, or "" when the repository has no remote
}

var parts = []string{"major", "minor", "patch"}

// listedChanges bounds how many changed files an error names.
const listedChanges = 50

// Cut checks that HEAD can be the next release, and gives it an annotated tag.
func Cut(ctx context.Context, req CutRequest) (NewTag, error) {
	repo, err := open(ctx, req.Dir, req.Rules)
	if err != nil {
		return NewTag{}, err
	}
	tag, err := repo.plan(ctx, req)
	if err != nil || req.DryRun {
		return tag, err
	}
	// A message makes the tag annotated. --annotate would too, but overrides tag.forceSignAnnotated.
	if _, err := git.RunOnTerminal(ctx, repo.dir, "tag", "--message", "Release "+tag.SemVer, "--", tag.Tag, repo.head); err != nil {
		return NewTag{}, err
	}
	if !req.Push {
		return tag, nil
	}
	if _, err := git.RunOnTerminal(ctx, repo.dir, "push", "--no-follow-tags", "--", tag.Remote, "refs/tags/"+tag.Tag); err != nil {
		// Left here, the tag would make the same command skip a version.
		if _, undo := git.Run(context.WithoutCancel(ctx), repo.dir, "tag", "--delete", "--", tag.Tag); undo != nil {
			return NewTag{}, errors.Join(err, undo)
		}
		return NewTag{}, fmt.Errorf("%s could not be pushed, so it was not kept; run this again once git can push: %w", tag.Tag, err)
	}
	return tag, nil
}

func (r repository) plan(ctx context.Context, req CutRequest) (NewTag, error) {
	version, err := r.rules.explicit(req.Next)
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
		return NewTag{}, errors.New("this repository has no remote to push to; add one with `git remote add origin URL`, or leave out --push")
	}
	if version.Version == nil {
		if known.shallowErr != nil {
			return NewTag{}, known.shallowErr
		}
		version = bump(known.latest.version, req.Next)
	}
	tag := r.rules.Prefix + version.String()
	if err := known.admit(tag, version, r.head); err != nil {
		return NewTag{}, err
	}
	if err := r.rules.checkMatch(version); err != nil {
		return NewTag{}, err
	}
	cut := Version{Tag: tag, SemVer: version.String(), PEP440: version.pep440(), Commit: r.head, Clean: true}
	return NewTag{Version: cut, Remote: known.remote}, nil
}

// explicit reads 1.2.3, v1.2.3 or a whole tag. It is zero for major, minor and patch.
func (r Rules) explicit(next string) (number, error) {
	if slices.Contains(parts, next) {
		return number{}, nil
	}
	text := strings.TrimPrefix(strings.TrimPrefix(next, r.Prefix), "v")
	if !leadingDigit.MatchString(text) {
		return number{}, fmt.Errorf("%q%s is not major, minor, patch or a version such as 1.2.3", next, suggest.Hint(next, parts))
	}
	return r.parse(r.Prefix + text)
}

func (r repository) requireClean(ctx context.Context) error {
	if r.head == "" {
		return fmt.Errorf("there is no commit to tag in %s; commit the project to a git repository first", r.dir)
	}
	changes, err := r.changes(ctx)
	if err != nil || len(changes) == 0 {
		return err
	}
	if extra := len(changes) - listedChanges; extra > 0 {
		changes = append(changes[:listedChanges], fmt.Sprintf("and %d more", extra))
	}
	return fmt.Errorf("the working tree has uncommitted changes; commit, stash or ignore them first:\n  %s", strings.Join(changes, "\n  "))
}

// bump raises one part. A prerelease of that very step is finished instead: minor takes 1.3.0-rc.1 to 1.3.0.
func bump(v number, part string) number {
	next, finishesMinor := v.IncPatch(), v.Prerelease() != "" && v.Patch() == 0
	switch {
	case part == "major" && (!finishesMinor || v.Minor() != 0):
		next = v.IncMajor()
	case part == "minor" && !finishesMinor:
		next = v.IncMinor()
	}
	return number{&next}
}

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
			return s, fmt.Errorf("the tags on %s cannot be read, and the new one must not be among them: %w", s.remote, err)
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
		s.shallowErr = errors.New("this clone is shallow and has no remote to ask, so its latest release is unknown; cut the tag in a full clone")
	case len(s.all) > 0 && s.all[0].tag != s.latest.tag:
		s.shallowErr = fmt.Errorf("this clone is too shallow to tell whether HEAD descends from %s; run `git fetch --unshallow --tags`, or name a version above that one", s.all[0].tag)
	}
	return s, err
}

// admit reports why a tag cannot be the next release.
func (s survey) admit(tag string, version number, head string) error {
	// A prerelease may be promoted, but a command run twice must not release the same commit twice.
	same, released := first(s.all, func(r release) bool { return r.commit == head && (r.tag == tag || r.version.Prerelease() == "") })
	if _, pushed := named(s.there, same.tag); released && !pushed && s.remote != "" {
		return fmt.Errorf("HEAD is already tagged %s, and %s does not have that tag yet; run `git push %[2]s %[1]s`", same.tag, s.remote)
	}
	if _, found := named(s.here, tag); found {
		return fmt.Errorf("%s already exists; choose a higher version", tag)
	}
	if _, found := named(s.there, tag); found {
		return fmt.Errorf("%s already exists on %s; run `git fetch --tags` to see it, and choose a higher version", tag, s.remote)
	}
	if s.latest.tag != "" && version.compare(s.latest.version) <= 0 {
		return fmt.Errorf("%s is not above %s, the latest release that HEAD descends from; choose a higher version", tag, s.latest.tag)
	}
	if s.shallowErr != nil && (s.remote == "" || version.compare(s.all[0].version) <= 0) {
		return s.shallowErr
	}
	if released {
		return fmt.Errorf("HEAD is already released as %s, and a commit has one release tag; commit a change before cutting %s", same.tag, tag)
	}
	return nil
}
