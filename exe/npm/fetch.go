package npm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
)

// A Release is one published version of a package.
type Release struct {
	Name, Version string
	Integrity     string // "" trusts the registry's hash, which npm checks
	Tarball       string // a URL or an absolute path, when it is not from the registry
}

func (r Release) String() string { return r.Name + "@" + r.Version }

// ErrNotPublished is in the error for a release that the registry does not have.
var ErrNotPublished = errors.New("the registry does not have it")

var errNotCached = errors.New("not in the cache")

// Fetch returns the folders of the unpacked releases, in order. Those that the cache lacks are
// downloaded by one npm process, which runs in dir so that its .npmrc applies.
func Fetch(ctx context.Context, c *cache.Cache, dir string, releases []Release) ([]string, error) {
	fetched := make([]string, len(releases))
	var missing []Release
	for i, r := range releases {
		var err error
		if fetched[i], err = unpacked(ctx, c, r, ""); errors.Is(err, errNotCached) {
			missing = append(missing, r)
		} else if err != nil {
			return nil, err
		}
	}
	if missing == nil {
		return fetched, nil
	}
	name := "fetch " + missing[0].String()
	if len(missing) > 1 {
		name += fmt.Sprintf(" and %d more", len(missing)-1)
	}
	defer progress.Start(ctx, name, 0).End()
	scratch, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	tarballs, err := Pack(ctx, dir, scratch, missing...)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	for i, r := range releases {
		if at := slices.Index(missing, r); at >= 0 {
			group.Go(func() (err error) {
				fetched[i], err = unpacked(ctx, c, r, tarballs[at])
				return err
			})
		}
	}
	return fetched, group.Wait()
}

// Pack downloads tarballs into dest with `npm pack`, run in dir, and returns their paths in order.
func Pack(ctx context.Context, dir, dest string, releases ...Release) ([]string, error) {
	var tarballs, specs []string
	for _, r := range releases {
		if !ValidName(r.Name) || strings.ContainsAny(r.Version, "/\\:") {
			return nil, fmt.Errorf("%q is not a package's name and version", r)
		}
		if filepath.IsAbs(r.Tarball) {
			tarballs = append(tarballs, r.Tarball)
			continue
		}
		tarballs = append(tarballs, filepath.Join(dest, r.fileName()+".tgz"))
		specs = append(specs, cmp.Or(r.Tarball, r.String()))
	}
	if specs == nil {
		return tarballs, nil
	}
	if err := Require("download " + releases[0].String()); err != nil {
		return nil, err
	}
	// --force lets npm run in a project whose "devEngines" asks for another manager or Node.
	args := []string{
		"npm", "pack", "--ignore-scripts", "--force", "--loglevel=error", "--no-update-notifier", "--workspaces=false",
		"--pack-destination", dest, "--",
	}
	_, err := proc.Command{Args: append(args, specs...), Dir: dir}.Output(ctx)
	if failed, ok := errors.AsType[*proc.Error](err); ok {
		named := byName(releases)
		if strings.Contains(failed.Stderr, "EALLOWREMOTE") && !slices.Equal(named, releases) {
			return Pack(ctx, dir, dest, named...)
		}
		if strings.Contains(failed.Stderr, "code E404") || strings.Contains(failed.Stderr, "code ETARGET") {
			err = fmt.Errorf("%w: %w", ErrNotPublished, err)
		}
		return nil, fmt.Errorf("cannot download %s: %w", strings.Trim(fmt.Sprint(releases), "[]"), err)
	}
	return tarballs, err
}

// byName asks the registry for what a lock file gives a URL for. npm 12 packs no URL, though a private registry's look
// like any other. The lock file's hash still decides whether the answer is the right tarball.
func byName(releases []Release) []Release {
	releases = slices.Clone(releases)
	for i, r := range releases {
		if strings.HasPrefix(r.Tarball, "http") && r.Integrity != "" {
			releases[i].Tarball = ""
		}
	}
	return releases
}

// fileName is what `npm pack` calls the tarball, without its extension.
func (r Release) fileName() string {
	return strings.ReplaceAll(strings.TrimPrefix(r.Name, "@"), "/", "-") + "-" + r.Version
}

// unpacked returns r's folder in the cache, filling it from tarball if one is given.
func unpacked(ctx context.Context, c *cache.Cache, r Release, tarball string) (string, error) {
	fill := func(dir string) error {
		if tarball == "" {
			return errNotCached
		}
		if err := checkIntegrity(tarball, r.Integrity); err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		if err := Extract(ctx, tarball, filepath.Join(dir, "package"), func(string) bool { return true }); err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		return nil
	}
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, []string{r.Name, r.Version, r.Integrity, r.Tarball})))[:32]
	dir, err := c.Folder(ctx, cache.Packages, key, nil, fill)
	return filepath.Join(dir, "package"), err
}
