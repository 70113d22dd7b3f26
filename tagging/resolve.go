package tagging

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nodewheel/internal/git"
)

// A Request says where a build's version may come from.
type Request struct {
	Dir   string
	Rules Rules
	Tag   string // the user's choice, which need not exist yet
	CITag string // the tag that started this CI run
	// Fresh says that the build reads a fresh checkout, so that the working tree's changes do not count.
	Fresh bool
}

// A Version is what a build is called, and what it was made from.
type Version struct {
	Tag            string // "" for a development version
	SemVer, PEP440 string
	Commit         string // "" outside a repository, and before its first commit
	Clean          bool   // the tree is exactly Commit
}

// Resolve takes the version from the user's tag, else from CI's, else from a tag on a
// clean HEAD. Failing those it is a development version, which no index takes for a release.
func Resolve(ctx context.Context, req Request) (Version, error) {
	repo, err := open(ctx, req.Dir, req.Rules)
	if err != nil {
		return Version{}, err
	}
	releases, err := repo.releases(ctx)
	if err != nil {
		return Version{}, err
	}
	result, err := repo.state(ctx, req.Fresh)
	if err != nil {
		return Version{}, err
	}
	if result.Tag, err = repo.choose(req, releases, result.Clean); err != nil {
		return Version{}, err
	}
	if result.Tag == "" {
		result.SemVer, result.PEP440, err = repo.development(ctx, releases, result.Clean)
		return result, err
	}
	version, err := repo.versionOf(result.Tag, releases)
	result.SemVer, result.PEP440 = version.semVer(), version.pep440()
	return result, err
}

// State gives only Commit and Clean, for a build that has no version.
func State(ctx context.Context, req Request) (Version, error) {
	repo, err := open(ctx, req.Dir, req.Rules)
	if err != nil {
		return Version{}, err
	}
	return repo.state(ctx, req.Fresh)
}

func (r repository) state(ctx context.Context, fresh bool) (Version, error) {
	if r.head == "" || fresh {
		return Version{Commit: r.head, Clean: r.head != ""}, nil
	}
	changes, err := r.changes(ctx)
	return Version{Commit: r.head, Clean: len(changes) == 0}, err
}

// choose picks the tag to build, or "" for none.
func (r repository) choose(req Request, releases []release, clean bool) (string, error) {
	if req.Tag != "" {
		return req.Tag, nil
	}
	if r.rules.claims(req.CITag) {
		return req.CITag, nil
	}
	onHead := r.onHead(releases)
	switch {
	case len(onHead) > 1:
		return "", fmt.Errorf("HEAD has %d release tags (%s); choose one with --tag, or delete the wrong one",
			len(onHead), strings.Join(onHead, ", "))
	case len(onHead) == 1 && clean:
		return onHead[0], nil
	}
	return "", nil
}

func (r repository) onHead(releases []release) (tags []string) {
	for _, candidate := range releases {
		if candidate.commit == r.head {
			tags = append(tags, candidate.tag)
		}
	}
	return tags
}

// OnHead lists the release tags of HEAD.
func OnHead(ctx context.Context, dir string, rules Rules) ([]string, error) {
	repo, err := open(ctx, dir, rules)
	if err != nil {
		return nil, err
	}
	releases, err := repo.releases(ctx)
	return repo.onHead(releases), err
}

// versionOf reads a tag that HEAD is to be built as.
func (r repository) versionOf(tag string, releases []release) (number, error) {
	version, err := r.rules.parse(tag)
	if err != nil {
		return number{}, err
	}
	existing, found := ofVersion(releases, version)
	if found && existing.commit != r.head {
		return number{}, fmt.Errorf("%s is on another commit (%s) than HEAD (%s); "+
			"check it out, or choose a new version", existing.tag, short(existing.commit), short(r.head))
	}
	return version, r.rules.check(version)
}

// development sorts after the latest release and before the next: 1.2.4.dev3+g1a2b3c4d follows 1.2.3 by three commits.
func (r repository) development(
	ctx context.Context, releases []release, clean bool,
) (semVer, pep440 string, err error) {
	latest, err := r.latest(ctx, releases)
	if err != nil {
		return "", "", err
	}
	next := latest.version.successor()
	if r.rules.Follow != nil {
		if next, err = r.rules.nextFollowing(releases); err != nil {
			return "", "", err
		}
	}
	if r.head == "" {
		semVer, pep440 = next.development("0", "local")
		return semVer, pep440, nil
	}
	since, local := r.head, "g"+short(r.head)
	if latest.commit != "" {
		since = latest.commit + ".." + r.head
	}
	if !clean {
		local += ".dirty"
	}
	distance, err := git.Run(ctx, r.dir, "rev-list", "--count", since, "--")
	semVer, pep440 = next.development(distance, local)
	return semVer, pep440, err
}

// Released lists the PEP 440 versions of the release tags here.
func Released(ctx context.Context, dir string, rules Rules) (versions []string, err error) {
	repo, err := open(ctx, dir, rules)
	if err != nil {
		return nil, err
	}
	releases, err := repo.releases(ctx)
	for _, each := range releases {
		versions = append(versions, each.version.pep440())
	}
	return versions, err
}

// Find returns the existing tag that releases a PEP 440 version, and that tag's commit.
func Find(ctx context.Context, dir string, rules Rules, version string) (tag, commit string, err error) {
	tag = rules.tagFor(version)
	wanted, err := rules.parse(tag)
	if err != nil {
		return "", "", fmt.Errorf("version %s is not a release: %w", version, err)
	}
	repo, err := open(ctx, dir, rules)
	if err != nil {
		return "", "", err
	}
	if repo.head == "" {
		return "", "", fmt.Errorf("%s is not in a git repository with commits, so the wheels cannot be held to %s; "+
			"run this in a checkout that has the tag", dir, tag)
	}
	releases, err := repo.releases(ctx)
	if err != nil {
		return "", "", err
	}
	found, ok := ofVersion(releases, wanted)
	if !ok {
		return "", "", fmt.Errorf("there is no tag %s here; get it with `git fetch --tags`, "+
			"or cut it with `nodewheel tag %s`", tag, strings.TrimPrefix(tag, rules.Prefix))
	}
	return found.tag, found.commit, nil
}

// Previous returns the tag of the highest release that HEAD descends from and is not, or "".
func Previous(ctx context.Context, dir string, rules Rules) (string, error) {
	repo, err := open(ctx, dir, rules)
	if err != nil {
		return "", err
	}
	releases, err := repo.releases(ctx)
	if err != nil {
		return "", err
	}
	latest, err := repo.latest(ctx, slices.DeleteFunc(releases, func(r release) bool { return r.commit == repo.head }))
	return latest.tag, err
}
