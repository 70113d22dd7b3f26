// Package nodedist gets stock Node for a platform and holds it to a pinned SHA-256.
package nodedist

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/Masterminds/semver/v3"

	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
)

// DefaultVersion is the version whose hashes nodewheel carries.
const DefaultVersion = target.DefaultNode

const oldestMajor = 22

// Major returns the major of an exact version, and refuses those that nodewheel cannot ship.
func Major(version string) (int, error) {
	v, err := semver.StrictNewVersion(version)
	if err != nil || v.Prerelease() != "" || v.Metadata() != "" {
		return 0, fmt.Errorf("%q is not an exact version of Node; write X.Y.Z, such as %q",
			version, DefaultVersion)
	}
	if v.Major() < oldestMajor {
		return 0, fmt.Errorf("version %s of Node is too old; use %d or later, such as %q", version, oldestMajor, DefaultVersion)
	}
	return int(v.Major()), nil
}

// A Source says which Node to get, and from where.
type Source struct {
	Version  string
	IsChosen bool   // the user named Version, so no other may stand in for it
	Mirror   string // the base URL of Node's official dist layout; "" uses the npm registry
	LockFile string // records the hashes that the table of platforms lacks
	Dir      string // where npm runs, so that the project's .npmrc applies
}

// A Node is a verified binary and its licence, in the cache.
type Node struct {
	Version, Binary, License, SHA256 string
	Libraries                        []Library // those that come with it
}

// Default is the source of the Node that ships if the user chooses none.
func (s Source) Default() Source {
	s.Version, s.IsChosen = DefaultVersion, false
	return s
}

// For is the source of p's Node. Where the default version has no build, the nearest one stands in for it.
func (s Source) For(p target.Platform) Source {
	if !s.IsChosen && s.Version == DefaultVersion && p.NodeWheel != "" {
		s.Version = p.NodeVersion
	}
	return s
}

// StandIns gives the version of each platform whose Node is not s.Version.
func (s Source) StandIns(platforms []target.Platform) map[target.Platform]string {
	versions := map[target.Platform]string{}
	for _, p := range platforms {
		if s.For(p) != s {
			versions[p] = s.For(p).Version
		}
	}
	return versions
}

// A pin holds the SHA-256 of Node, and that of the list of its libraries if it has any.
type pin struct{ binary, libraries string }

func (p pin) String() string {
	if p.libraries == "" {
		return p.binary
	}
	return p.binary + " (libraries: " + p.libraries + ")"
}

// finish readies the Node that is unpacked in dir to load addons, as an app's build may, and hashes it.
func finish(dir string, p target.Platform) (pin, error) {
	libraries, sum, err := readLibraries(dir)
	if err != nil {
		return pin{}, err
	}
	for _, library := range libraries {
		if err := os.Symlink(filepath.Base(library.File), filepath.Join(dir, LibrariesDir, library.Soname)); err != nil {
			return pin{}, err
		}
	}
	binary, err := files.Hash(filepath.Join(dir, p.NodeBinary))
	return pin{binary, sum}, err
}

// Get returns Node for p. It uses the network only when the cache has no sound copy.
func (s Source) Get(ctx context.Context, c *cache.Cache, p target.Platform) (Node, error) {
	if _, err := Major(s.Version); err != nil {
		return Node{}, err
	}
	s = s.For(p)
	want, pinnedBy := pin{p.NodeSHA256, p.LibrariesSHA256}, "nodewheel"
	if s.Version != p.NodeVersion {
		var err error
		if want, err = s.lockedPin(ctx, c, p); err != nil {
			return Node{}, err
		}
		pinnedBy = s.LockFile
	}
	return s.cached(ctx, c, p, want, func(dir string) error {
		get := s.download
		if isBundled(want) {
			get = s.fromBundle
		}
		got, err := get(ctx, c, p, dir)
		if err == nil && got != want {
			return fmt.Errorf("the download of Node %s for %s has SHA-256 %s, but %s pins %s; "+
				"check the registry or mirror that it came from",
				s.Version, p, got, pinnedBy, want)
		}
		return err
	})
}

// Headers returns a folder with the headers that Get includes when it runs on p.
func (s Source) Headers(ctx context.Context, c *cache.Cache, p target.Platform) (string, error) {
	s = s.For(p)
	return c.Folder(ctx, cache.Node, fmt.Sprintf("%s-%s-headers", s.Version, p), nil, func(dir string) error {
		return s.unpack(ctx, c, p, dir, func(name string) bool { return isHeader(name, p) })
	})
}

// cached returns the cache's Node with the given hash, which fill provides if need be.
func (s Source) cached(
	ctx context.Context, c *cache.Cache, p target.Platform, want pin, fill func(dir string) error,
) (Node, error) {
	key := fmt.Sprintf("%s-%s-%.16s%.16s", s.Version, p, want.binary, want.libraries)
	dir, err := c.Folder(ctx, cache.Node, key, map[string]string{p.NodeBinary: want.binary}, fill)
	if err != nil {
		return Node{}, err
	}
	libraries, sum, err := readLibraries(dir)
	if err != nil {
		return Node{}, err
	}
	if sum != want.libraries {
		return Node{}, fmt.Errorf("the libraries in %s are not the pinned ones; delete that folder", dir)
	}
	binary, license := filepath.Join(dir, p.NodeBinary), filepath.Join(dir, licenseFile)
	return Node{Version: s.Version, Binary: binary, License: license, SHA256: want.binary, Libraries: libraries}, nil
}
