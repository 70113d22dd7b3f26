package tagging

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"nodewheel/internal/git"
	"nodewheel/internal/proc"
)

// A repository is the git checkout around a project.
type repository struct {
	dir   string
	rules Rules
	head  string // "" outside a repository, and before its first commit
}

// A release is a well-formed tag.
type release struct {
	tag, commit string
	version     number
}

func open(ctx context.Context, dir string, rules Rules) (repo repository, err error) {
	repo = repository{dir: dir, rules: rules}
	if git.Root(dir) == "" { // Outside a repository, git need not even be installed.
		return repo, nil
	}
	if err := proc.Require("git", "read the version from this repository's tags"); err != nil {
		return repo, err
	}
	repo.head, err = git.Run(ctx, dir, "rev-parse", "--verify", "--quiet", "HEAD^{commit}")
	noCommitYet := git.Status(err) == 1
	isNoRepository := strings.Contains(fmt.Sprint(err), "not a git repository (or any") // as with an empty .git
	if noCommitYet || isNoRepository {
		return repo, nil
	}
	return repo, err
}

// releases lists the release tags here, highest first.
func (r repository) releases(ctx context.Context) ([]release, error) {
	if r.head == "" {
		return nil, nil
	}
	// HEAD is asked for because git fails when it has nothing to show.
	refs, err := git.Run(ctx, r.dir, "show-ref", "--head", "--tags", "--dereference")
	return r.parseRefs(refs), err
}

// parseRefs reads the output of show-ref or ls-remote, where NAME^{} follows an annotated tag with its commit.
func (r repository) parseRefs(refs string) []release {
	commits := map[string]string{}
	for line := range strings.Lines(refs) {
		fields := strings.Fields(line)
		if len(fields) != 2 {
			continue
		}
		if tag, isTag := strings.CutPrefix(fields[1], "refs/tags/"); isTag {
			commits[tag] = fields[0]
		}
	}
	var found []release
	for tag, object := range commits {
		if version, err := r.rules.parse(tag); err == nil {
			found = append(found, release{tag: tag, commit: cmp.Or(commits[tag+"^{}"], object), version: version})
		}
	}
	return highestFirst(found)
}

func highestFirst(releases []release) []release {
	slices.SortStableFunc(releases, func(a, b release) int { return b.version.compare(a.version) })
	return releases
}

func named(releases []release, tag string) (release, bool) {
	return first(releases, func(r release) bool { return r.tag == tag })
}

// ofVersion finds a release however its tag spells the version.
func ofVersion(releases []release, version number) (release, bool) {
	return first(releases, func(r release) bool { return r.version.compare(version) == 0 })
}

func first(releases []release, wanted func(release) bool) (release, bool) {
	if i := slices.IndexFunc(releases, wanted); i >= 0 {
		return releases[i], true
	}
	return release{}, false
}

// latest is the first of the releases that HEAD is known to descend from, or version 0.0.0 with no tag.
func (r repository) latest(ctx context.Context, releases []release) (release, error) {
	none := release{}
	if len(releases) == 0 {
		return none, nil
	}
	history, err := git.Run(ctx, r.dir, "rev-list", r.head, "--")
	if err != nil {
		return none, err
	}
	reachable := map[string]bool{}
	for commit := range strings.FieldsSeq(history) {
		reachable[commit] = true
	}
	found, _ := first(releases, func(r release) bool { return reachable[r.commit] })
	return found, nil
}

// remote is where `git push` would send this branch, or "" when there is no remote.
func (r repository) remote(ctx context.Context) (string, error) {
	list, err := git.Run(ctx, r.dir, "remote")
	remotes := strings.Fields(list)
	if err != nil || len(remotes) == 0 {
		return "", err
	}
	branch, err := git.Run(ctx, r.dir, "branch", "--show-current")
	if err != nil {
		return "", err
	}
	ofBranch := "branch." + branch
	for _, key := range []string{ofBranch + ".pushRemote", "remote.pushDefault", ofBranch + ".remote"} {
		name, err := git.Run(ctx, r.dir, "config", "--default", "", "--get", key)
		if err != nil || slices.Contains(remotes, name) {
			return name, err
		}
	}
	switch {
	case slices.Contains(remotes, "origin"):
		return "origin", nil
	case len(remotes) == 1:
		return remotes[0], nil
	}
	return "", fmt.Errorf("releases could go to any of the remotes %s; "+
		"choose one with `git config remote.pushDefault NAME`", strings.Join(remotes, ", "))
}

func short(commit string) string { return commit[:min(len(commit), 8)] }
