package wrapper

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/errgroup"
)

// Offers are the plugins' versions. The registry is asked for them while the tool is being locked.
type Offers struct {
	plugins  []Plugin
	versions [][]published // of each plugin
	failures []error
	arrived  chan struct{}
	cancel   func()
}

// AskFor starts to list the plugins' versions. The caller must close the result.
func (s *Scratch) AskFor(ctx context.Context, plugins []Plugin) *Offers {
	const npmsAtOnce = 4
	ctx, cancel := context.WithCancel(ctx)
	o := &Offers{
		plugins: plugins, versions: make([][]published, len(plugins)), failures: make([]error, len(plugins)),
		arrived: make(chan struct{}), cancel: cancel,
	}
	go func() {
		defer close(o.arrived)
		var group errgroup.Group
		group.SetLimit(npmsAtOnce)
		for i, plugin := range plugins {
			group.Go(func() error {
				o.versions[i], o.failures[i] = s.offered(ctx, plugin)
				return nil
			})
		}
		_ = group.Wait() // The errors are in failures.
	}()
	return o
}

// wait returns the first plugin's error, whatever the timing.
func (o *Offers) wait() error {
	<-o.arrived
	return cmp.Or(o.failures...)
}

// Close ends any question that is still open.
func (o *Offers) Close() {
	o.cancel()
	<-o.arrived
}

// A published is one version of a package, as the registry describes it.
type published struct {
	Version string
	Peers   map[string]string `json:"peerDependencies"`
	Latest  string            `json:"dist-tags.latest"`
}

// offered lists the versions of a plugin to choose from, newest first.
func (s *Scratch) offered(ctx context.Context, plugin Plugin) ([]published, error) {
	anyVersion := ">=0.0.0"
	if plugin.Locked != "" {
		anyVersion += " || " + plugin.Locked // It may be a prerelease.
	}
	// With "name", npm prints objects even if a version has only one of the other fields.
	out, err := s.NPM(ctx, "view", "--json", "--", plugin.Name+"@"+cmp.Or(plugin.Versions, anyVersion),
		"name", "version", "peerDependencies", "dist-tags.latest")
	if err != nil {
		return nil, fmt.Errorf("npm cannot find %s; check its name and version: %w", plugin.Name, err)
	}
	if !strings.HasPrefix(strings.TrimSpace(out), "[") {
		out = "[" + out + "]"
	}
	var offered []published
	// Old packages hold fields of any shape, and one that does not fit counts as absent.
	_ = json.Unmarshal([]byte(out), &offered)
	offered = slices.DeleteFunc(offered, func(p published) bool {
		_, err := semver.NewVersion(p.Version)
		isUnreleased := plugin.Versions == "" && p.Version != plugin.Locked && isNewer(p.Version, p.Latest)
		return err != nil || isUnreleased
	})
	slices.SortFunc(offered, func(a, b published) int { return semver.MustParse(b.Version).Compare(semver.MustParse(a.Version)) })
	return offered, nil
}
