// Package nodedist gets stock Node for a platform and holds it to a pinned SHA-256.
package nodedist

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/Masterminds/semver/v3"

	"nodewheel/exe/target"
	"nodewheel/internal/cache"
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
	Mirror   string // the base URL of Node's official dist layout; "" uses the npm registry
	LockFile string // records the hashes of a version other than DefaultVersion
	Dir      string // where npm runs, so that the project's .npmrc applies
}

// A Node is a verified binary and its licence, in the cache.
type Node struct{ Version, Binary, License, SHA256 string }

// Get returns Node for p. It uses the network only when the cache has no sound copy.
func (s Source) Get(ctx context.Context, c *cache.Cache, p target.Platform) (Node, error) {
	if _, err := Major(s.Version); err != nil {
		return Node{}, err
	}
	pin, pinnedBy := p.NodeSHA256, "nodewheel"
	if s.Version != DefaultVersion {
		var err error
		if pin, err = s.lockedPin(ctx, c, p); err != nil {
			return Node{}, err
		}
		pinnedBy = s.LockFile
	}
	return s.cached(ctx, c, p, pin, func(dir string) error {
		get := s.download
		if s.isBundled(p) {
			get = s.fromBundle
		}
		got, err := get(ctx, c, p, dir)
		if err == nil && got != pin {
			return fmt.Errorf("the download of Node %s for %s has SHA-256 %s, but %s pins %s; "+
				"check the registry or mirror that it came from",
				s.Version, p, got, pinnedBy, pin)
		}
		return err
	})
}

// Headers returns a folder with the headers that Get includes when it runs on p.
func (s Source) Headers(ctx context.Context, c *cache.Cache, p target.Platform) (string, error) {
	return c.Folder(ctx, cache.Node, fmt.Sprintf("%s-%s-headers", s.Version, p), nil, func(dir string) error {
		return s.unpack(ctx, c, p, dir, func(name string) bool { return isHeader(name, p) })
	})
}

// cached returns the cache's Node with the given hash, which fill provides if need be.
func (s Source) cached(
	ctx context.Context, c *cache.Cache, p target.Platform, pin string, fill func(dir string) error,
) (Node, error) {
	key := fmt.Sprintf("%s-%s-%.16s", s.Version, p, pin)
	dir, err := c.Folder(ctx, cache.Node, key, map[string]string{p.NodeBinary: pin}, fill)
	if err != nil {
		return Node{}, err
	}
	binary, license := filepath.Join(dir, p.NodeBinary), filepath.Join(dir, licenseFile)
	return Node{Version: s.Version, Binary: binary, License: license, SHA256: pin}, nil
}
