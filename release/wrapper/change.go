package wrapper

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/release/config"
)

// A Pair is a value before and after an update.
type Pair[T any] struct {
	Old T `json:"old"`
	New T `json:"new"`
}

// Differs reports whether the update changed the value.
func (p Pair[T]) Differs() bool { return fmt.Sprint(p.Old) != fmt.Sprint(p.New) }

// A Change says what an update did. Where it wrote nothing, only Tool and Version are set.
type Change struct {
	Tool      string                  `json:"tool"`
	Version   Pair[string]            `json:"version"`
	License   Pair[string]            `json:"license,omitzero"`
	Commands  Pair[[]string]          `json:"commands,omitzero"`
	Platforms Pair[[]string]          `json:"platforms,omitzero"`
	Node      Pair[string]            `json:"node,omitzero"` // set if the tool's "engines" moved it
	Plugins   map[string]Pair[string] `json:"plugins,omitempty"`
	Files     []string                `json:"files,omitempty"`
	Warnings  []string                `json:"warnings,omitempty"`
}

func (c *Change) describe(old, next *Tool, settings *config.Config) {
	names := func(t *Tool) []string { return slices.Sorted(maps.Keys(t.Manifest.Bin)) }
	c.License = Pair[string]{Old: old.Manifest.License, New: next.Manifest.License}
	c.Commands = Pair[[]string]{Old: names(old), New: names(next)}
	c.Platforms = Pair[[]string]{Old: target.Names(old.Platforms()), New: target.Names(next.Platforms())}
	// To drop a platform's users is the maintainer's decision.
	lost := slices.DeleteFunc(target.Names(settings.Exe.Platforms()), func(name string) bool {
		return slices.Contains(c.Platforms.New, name) || !slices.Contains(c.Platforms.Old, name)
	})
	if len(lost) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s %s no longer runs on %s; "+
			"list only the other targets in exe.targets", next.Name, next.Version, strings.Join(lost, " or ")))
	}
}

func (c *Change) describePlugins(plugins []Plugin, versions map[string]string) {
	c.Plugins = map[string]Pair[string]{}
	for _, plugin := range plugins {
		c.Plugins[plugin.Name] = Pair[string]{Old: plugin.Locked, New: versions[plugin.Name]}
	}
}
