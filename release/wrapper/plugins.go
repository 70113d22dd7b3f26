package wrapper

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodewheel/exe/npm"
	"nodewheel/internal/problems"
	"nodewheel/internal/progress"
)

// A Plugin is any package that a wrapper bundles beside its tool, such as a shared config.
type Plugin struct {
	Name     string
	Versions string // a version, a range or a tag; "" for any
	Locked   string // the version that the wrapper has so far, if any
}

// Bundle pins the newest version of each plugin that goes with the tool, brings the lock file up to date, and returns
// those versions. npm alone would take the newest of all, and fail if that does not go with the tool.
func (s *Scratch) Bundle(ctx context.Context, tool *Tool, asked *Offers, npmArgs ...string) (map[string]string, error) {
	plugins := asked.plugins
	if len(plugins) == 0 {
		return nil, s.Lock(ctx, npmArgs...)
	}
	defer progress.Start(ctx, "lock the plugins", 0).End()
	if err := asked.wait(); err != nil {
		return nil, err
	}
	offers, peers := map[string][]published{}, []map[string]string{tool.Manifest.PeerDependencies}
	versions := map[string]string{}
	var failures []error
	for i, plugin := range plugins {
		offered := asked.versions[i]
		newest, err := newestFor(tool.Locked, plugin, offered)
		if err != nil {
			isKept := s.keepIfWaived(ctx, tool.Locked, plugin, offered)
			if isKept {
				versions[plugin.Name] = plugin.Locked
				continue
			}
		}
		offers[plugin.Name] = offered
		peers = append(peers, newest.Peers)
		failures = append(failures, err)
	}
	if err := problems.Join(failures...); err != nil {
		return nil, err
	}
	var specs []string
	for _, plugin := range plugins {
		if versions[plugin.Name] != "" {
			continue
		}
		// One plugin may be the peer of another, or of the tool, as TypeScript often is.
		isRefused := func(p published) bool {
			return slices.ContainsFunc(peers, func(of map[string]string) bool { return npm.RulesOut(of[plugin.Name], p.Version) })
		}
		newest, err := newestFor(tool.Locked, plugin, slices.DeleteFunc(offers[plugin.Name], isRefused))
		if err != nil {
			return nil, err
		}
		versions[plugin.Name], specs = newest.Version, append(specs, plugin.Name+"@"+newest.Version)
	}
	if err := s.Lock(ctx, slices.Concat(npmArgs, []string{"--"}, specs)...); err != nil {
		return nil, fmt.Errorf("%s %s does not install with %s: %w", tool.Name, tool.Version, strings.Join(specs, " and "), err)
	}
	return versions, nil
}

// keepIfWaived tries to lock a plugin's old version again, though its peer range rules the new tool out. npm allows
// that where the project has "overrides" or legacy-peer-deps. It reports whether npm did.
func (s *Scratch) keepIfWaived(ctx context.Context, tool *Locked, plugin Plugin, offered []published) bool {
	refusesTool := slices.ContainsFunc(offered, func(p published) bool {
		return p.Version == plugin.Locked && npm.RulesOut(p.Peers[tool.Name], tool.Version)
	})
	return refusesTool && s.Lock(ctx, "--", plugin.Name+"@"+plugin.Locked) == nil
}

// newestFor finds the newest version of a plugin whose peer range admits the tool. It goes back through the versions
// while they ask for a later tool, and gives up at the first for which the tool is too new. A still older one may seem
// to admit the tool, but only because its range has no upper bound, or because it has no range.
func newestFor(tool *Locked, plugin Plugin, offered []published) (published, error) {
	if len(offered) == 0 {
		return published{}, fmt.Errorf("no version of %s suits %s %s and the other plugins; check its version, or leave it out",
			plugin.Name, tool.Name, tool.Version)
	}
	for i, p := range offered {
		accepted := p.Peers[tool.Name]
		isSilent := accepted == "" && i > 0 && p.Version != plugin.Locked
		if !isSilent && !npm.RulesOut(accepted, tool.Version) {
			return p, nil
		}
		if isSilent && plugin.Locked != "" {
			continue // The wrapper's own version may still do.
		}
		if isSilent || !npm.Overlap(accepted, ">="+tool.Version) {
			break
		}
	}
	return published{}, fmt.Errorf("%s holds %s back from %s: its version %s accepts only %[2]s %[5]s. "+
		"Name such a version of %[2]s, or leave %[1]s out",
		plugin.Name, tool.Name, tool.Version, offered[0].Version, offered[0].Peers[tool.Name])
}

// pluginsOf lists a wrapper's other dependencies, but for aliases, paths and URLs, whose versions are unknown.
func pluginsOf(project *npm.Project, tool string) (plugins []Plugin, err error) {
	for _, name := range slices.Sorted(maps.Keys(project.App.Dependencies)) {
		if name == tool || CheckSpec(name+"@"+project.App.Dependencies[name]) != nil || IsOwn(project, name) {
			continue
		}
		locked, err := Find(project.AppDir, name)
		if err != nil {
			return nil, err
		}
		plugins = append(plugins, Plugin{Name: name, Locked: locked.Version})
	}
	return plugins, nil
}

// setAside takes plugins out of the project, so that their old versions do not hold the tool's.
func (s *Scratch) setAside(ctx context.Context, plugins []Plugin) error {
	if len(plugins) == 0 {
		return nil
	}
	args := []string{"uninstall", "--package-lock-only", "--package-lock", "--save", "--ignore-scripts", "--"}
	for _, plugin := range plugins {
		args = append(args, plugin.Name)
	}
	_, err := s.NPM(ctx, args...)
	return err
}
