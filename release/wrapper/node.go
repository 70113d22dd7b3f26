package wrapper

import (
	"context"
	"fmt"
	"strings"

	"nodewheel/exe"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
)

// A Node is another version for exe.node, with the text of the lock file that pins it.
type Node struct {
	Version string
	Lock    []byte
}

// OtherNode finds a Node for a tool whose "engines" rules out the one in source. It returns nil if that will do.
func (t *Tool) OtherNode(
	ctx context.Context, c *cache.Cache, source nodedist.Source, platforms []target.Platform, isThin bool,
) (*Node, error) {
	if isThin {
		if err := exe.CheckThinTool(t.Manifest); err != nil {
			return nil, err
		}
	}
	if !npm.RulesOut(t.Manifest.Node, source.Version) {
		return nil, nil
	}
	catalog, err := source.Catalog(ctx, c, platforms)
	if err != nil {
		return nil, err
	}
	source.Version = catalog.Nearest(source.Version, t.Manifest.Node)
	if source.Version == "" {
		return nil, fmt.Errorf(`%s %s needs Node %s ("engines" in its package.json), and no such Node that nodewheel can `+
			"ship is published for all of %s; choose another version of the tool, or fewer targets",
			t.Name, t.Version, t.Manifest.Node, strings.Join(target.Names(platforms), ", "))
	}
	lock, err := source.Lock(ctx, c, platforms)
	return &Node{Version: source.Version, Lock: lock}, err
}
