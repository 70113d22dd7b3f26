package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"nodewheel/exe/npm"
	"nodewheel/internal/cache"
	"nodewheel/release/config"
	"nodewheel/release/wrapper"
)

// A NodeChange says what UpdateNode did, or would do.
type NodeChange struct {
	Node   wrapper.Pair[string] `json:"node"`
	Newest string               `json:"newest,omitempty"`  // of that major version, if the project cannot have it
	HeldBy []string             `json:"held_by,omitempty"` // the targets and packages that rule Newest out
	IsThin bool                 `json:"thin,omitempty"`    // then no Node ships, and there is nothing to move
	Files  []string             `json:"files,omitempty"`
}

// UpdateNode moves the project to the newest Node of its major version that all its targets have, and locks it.
// With check it only finds that version.
func (p *Project) UpdateNode(ctx context.Context, check bool) (*NodeChange, error) {
	if p.appErr != nil {
		return nil, p.appErr
	}
	source, platforms := p.app.Node, p.Config.Exe.Platforms()
	change := &NodeChange{Node: wrapper.Pair[string]{Old: source.Version, New: source.Version}, IsThin: p.Config.Runtime.IsThin()}
	if change.IsThin {
		return change, nil
	}
	c, err := cache.OpenDefault(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	binding, err := p.bindingManifests(ctx, c)
	if err != nil {
		return nil, err
	}
	catalog, err := source.Catalog(ctx, c, platforms)
	if err != nil {
		return nil, err
	}
	for _, version := range catalog.Newer(source.Version) {
		heldBy := slices.Concat(catalog.Lacking(version), rulingOut(binding, version))
		if len(heldBy) == 0 {
			change.Node.New = version
			break
		}
		if change.Newest == "" {
			change.Newest, change.HeldBy = version, heldBy
		}
	}
	if check || !change.Node.Differs() {
		return change, nil
	}
	source.Version = change.Node.New
	settings, err := p.Config.Edited(p.Config.App.Commands, source.Version)
	if err != nil {
		return nil, err
	}
	lock, err := source.Lock(ctx, c, platforms)
	if err != nil {
		return nil, err
	}
	change.Files, err = wrapper.Replace(map[string][]byte{source.LockFile: lock, p.Config.Path(config.FileName): settings})
	return change, err
}

// bindingManifests are those whose "engines" would stop a build: the app's, and a wrapped tool's.
func (p *Project) bindingManifests(ctx context.Context, c *cache.Cache) ([]*npm.Manifest, error) {
	if p.wrappedTool() == "" {
		return []*npm.Manifest{p.manifest}, nil
	}
	locked, err := wrapper.Find(p.appDir(), p.wrappedTool())
	if err != nil {
		return nil, err
	}
	tool, err := locked.Fetch(ctx, c)
	if err != nil {
		return nil, err
	}
	return []*npm.Manifest{p.manifest, tool.Manifest}, nil
}

func rulingOut(manifests []*npm.Manifest, node string) (who []string) {
	for _, m := range manifests {
		if npm.RulesOut(m.Node, node) {
			who = append(who, fmt.Sprintf(`the "engines" of %s (%s)`, cmp.Or(m.Name, "the app"), m.Node))
		}
	}
	return who
}
