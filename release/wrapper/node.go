package wrapper

import (
	"context"
	"fmt"
	"slices"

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
	Lacking []string // the targets that have no Node for the tool
}

// OtherNode finds a Node for a tool whose "engines" rules out the one in source. It returns nil if that will do.
func (t *Tool) OtherNode(
	ctx context.Context, c *cache.Cache, source nodedist.Source, platforms []target.Platform, isThin bool,
) (*Node, error) {
	if isThin {
		if err := exe.CheckThinTool(t.Manifest); err != nil {
			return nil, err
		}
		platforms = nil // Only the build runs this Node.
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
		return nil, fmt.Errorf("%s, and no such Node from 22 on is published for this machine; "+
			"choose another version of the tool", t.needs())
	}
	node := &Node{Version: source.Version, Lacking: catalog.Lacking(source.Version)}
	isLacking := func(p target.Platform) bool { return slices.Contains(node.Lacking, p.String()) }
	node.Lock, err = source.Lock(ctx, c, slices.DeleteFunc(slices.Clone(platforms), isLacking))
	return node, err
}

func (t *Tool) needs() string {
	return fmt.Sprintf(`%s %s needs Node %s ("engines" in its package.json)`, t.Name, t.Version, t.Manifest.Node)
}
