package nodedist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/errgroup"

	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/internal/textfile"
)

// A Catalog says which versions of Node some platforms have.
type Catalog struct {
	platforms []target.Platform
	builds    [][]string        // of each platform
	versions  []*semver.Version // that any has, newest first
}

// Catalog asks each platform's source of Node. It includes this machine, since a build runs the Node that it ships.
func (s Source) Catalog(ctx context.Context, c *cache.Cache, platforms []target.Platform) (*Catalog, error) {
	defer progress.Start(ctx, "list the versions of Node", 0).End()
	if err := ProvideNpm(ctx, c); err != nil {
		return nil, err
	}
	platforms = withHost(platforms)
	catalog := &Catalog{platforms: platforms, builds: make([][]string, len(platforms))}
	var group errgroup.Group
	for i, p := range platforms {
		group.Go(func() (err error) {
			if catalog.builds[i], err = s.list(ctx, c, p); err != nil {
				return fmt.Errorf("list the versions of Node for %s: %w", p, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, version := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(catalog.builds...)))) {
		if _, err := Major(version); err == nil {
			catalog.versions = append(catalog.versions, semver.MustParse(version))
		}
	}
	slices.SortFunc(catalog.versions, func(a, b *semver.Version) int { return b.Compare(a) })
	return catalog, nil
}

func withHost(platforms []target.Platform) []target.Platform {
	host, err := target.Host()
	if err != nil || slices.Contains(platforms, host) {
		return platforms
	}
	return append(slices.Clone(platforms), host)
}

// Newer lists the versions after this one that have its major version, newest first. Some platforms may lack them.
func (c *Catalog) Newer(version string) (newer []string) {
	current := semver.MustParse(version)
	for _, v := range c.versions {
		if v.Major() == current.Major() && v.GreaterThan(current) {
			newer = append(newer, v.String())
		}
	}
	return newer
}

// Lacking names the platforms that have no build of a version.
func (c *Catalog) Lacking(version string) (names []string) {
	for i, p := range c.platforms {
		if !slices.Contains(c.builds[i], version) {
			names = append(names, p.String())
		}
	}
	return names
}

// Nearest returns a version in an "engines" range that this machine has, or "". Of those that the most platforms have,
// it is the newest of the major version nearest to that of from. Odd ones come last: they get no long-term support.
func (c *Catalog) Nearest(from, engines string) string {
	distance := func(v *semver.Version) int {
		steps := int(v.Major()) - int(semver.MustParse(from).Major())
		return max(steps, -steps)
	}
	ranked := slices.Clone(c.versions)
	slices.SortStableFunc(ranked, func(a, b *semver.Version) int {
		return cmp.Or(
			cmp.Compare(len(c.Lacking(a.String())), len(c.Lacking(b.String()))),
			cmp.Compare(a.Major()%2, b.Major()%2), cmp.Compare(distance(a), distance(b)))
	})
	host, _ := target.Host() // An unsupported machine gives the zero Platform, which Lacking never names.
	for _, v := range ranked {
		if !npm.RulesOut(engines, v.String()) && !slices.Contains(c.Lacking(v.String()), host.String()) {
			return v.String()
		}
	}
	return ""
}

var listedVersion = regexp.MustCompile(`\d+\.\d+\.\d+[\w.+-]*`)

func (s Source) list(ctx context.Context, c *cache.Cache, p target.Platform) ([]string, error) {
	if p.NodeWheel != "" {
		return listIndex(ctx, p)
	}
	if s.Mirror != "" {
		return s.listMirror(ctx, c, p)
	}
	// --force lets npm run in a project whose "devEngines" asks for another manager or Node.
	view := []string{"npm", "view", "--json", "--force", "--loglevel=error", "--workspaces=false", p.NodePackage, "versions"}
	out, err := proc.Command{Args: view, Dir: s.npmDir()}.Output(ctx)
	return listedVersion.FindAllString(out, -1), err
}

// inIndex turns the end of an archive's name into the word for it in index.json.
var inIndex = strings.NewReplacer(
	"darwin-x64.tar.gz", "osx-x64-tar", "darwin-arm64.tar.gz", "osx-arm64-tar", ".tar.gz", "", ".zip", "-zip",
)

func (s Source) listMirror(ctx context.Context, c *cache.Cache, p target.Platform) (versions []string, err error) {
	base, err := s.mirrorURL()
	if err != nil {
		return nil, err
	}
	scratch, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index.json")
	err = save(ctx, base.JoinPath("index.json"), index)
	if errors.Is(err, errNoBuild) {
		return nil, setting.Errorf("exe.node-mirror", "the mirror has no index.json; add Node's, or set exe.node yourself")
	} else if err != nil {
		return nil, err
	}
	var releases []struct {
		Version string
		Files   []string
	}
	err = textfile.JSON(index, &releases)
	for _, release := range releases {
		if slices.Contains(release.Files, inIndex.Replace(p.NodeArchive)) {
			versions = append(versions, strings.TrimPrefix(release.Version, "v"))
		}
	}
	return versions, err
}
