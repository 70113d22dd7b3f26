package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/wheel/platform"
)

// Targets is what "all" means.
func (c *Config) Targets() ([]target.Platform, error) {
	major, err := nodedist.Major(c.Exe.Node)
	if err != nil {
		return nil, c.Errorf("exe.node", "%w", err)
	}
	if c.Exe.Targets == nil {
		return target.Default(), nil
	}
	targets, err := target.ParseList(c.Exe.Targets, major)
	if err != nil {
		return nil, c.Errorf("exe.targets", "%w", err)
	}
	return targets, nil
}

// checkValues reports every value that is wrong whatever the app is.
func (c *Config) checkValues() error {
	_, problems := c.Targets()
	require := func(ok bool, key, format string, args ...any) {
		if !ok {
			problems = errors.Join(problems, c.Errorf(key, format, args...))
		}
	}
	name := func(key, value string) {
		require(value == "" || payload.IsSafeName(value), key, "%q cannot name a command; use letters, digits, '.', '_' and '-'", value)
	}
	inApp := func(key, value string) {
		require(!filepath.IsAbs(value), key, "%q must be relative to app.dir", value)
		require(!strings.Contains(value, `\`), key, "write %q with forward slashes", value)
	}

	require(c.App.Dir != "", "app.dir", `is empty; write "." for this folder`)
	inApp("app.entry", c.App.Entry)
	for _, command := range slices.Sorted(maps.Keys(c.App.Commands)) {
		require(command != "" && c.App.Commands[command] != "", "app.commands."+command, "needs a name and the path of a file")
		name("app.commands."+command, command)
		inApp("app.commands."+command, c.App.Commands[command])
	}
	for _, list := range []struct {
		key      string
		patterns []string
	}{{"app.include", c.App.Include}, {"app.exclude", c.App.Exclude}} {
		for _, pattern := range list.patterns {
			require(pattern != "" && doublestar.ValidatePattern(pattern), list.key, "%q is not a pattern; close each [ and {", pattern)
		}
	}
	require(len(c.App.NodeFlags) == 0 || strings.HasPrefix(c.App.NodeFlags[0], "-"), "app.node-flags", "must hold Node's options, such as --max-old-space-size=4096")
	name("exe.name", c.Exe.Name)
	name("runtime.command", c.Runtime.Command)

	places := append([]string{target.Linux, target.MacOS}, target.Names(target.Supported())...)
	for i, s := range c.Exe.Sidecar {
		key := fmt.Sprintf("exe.sidecar[%d]", i+1)
		require(s.Suffix != "" && payload.IsSafeName("x"+s.Suffix), key+".suffix", `must be like "-rg": letters, digits, '.', '_' and '-'`)
		for _, only := range s.Only {
			require(slices.Contains(places, only), key+".only", "%q is not one of: %s", only, strings.Join(places, ", "))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Runtime.PlatformTags)) {
		p, err := target.ParsePlatform(name)
		if err == nil {
			err = platform.CheckStated(p, c.Runtime.PlatformTags[name])
		}
		require(err == nil, "runtime.platform-tags."+name, "%w", err)
	}
	require(c.Publish.SizeLimitMB >= 0 && c.Publish.SizeLimitMB < 1<<20, "publish.size-limit-mb", "must be the index's limit for one file, such as 200")
	for i, sdk := range c.SDK {
		require(sdk.Project != "" || sdk.Wheel != "", fmt.Sprintf("sdk[%d]", i+1), "needs `project`, the folder of its pyproject.toml")
	}
	return problems
}

// PlatformTag is the tag stated for a platform, or "".
func (r Runtime) PlatformTag(p target.Platform) string {
	for name, tag := range r.PlatformTags {
		if named, _ := target.ParsePlatform(name); named == p {
			return tag
		}
	}
	return ""
}
