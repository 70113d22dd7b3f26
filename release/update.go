package release

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"nodewheel/exe"
	"nodewheel/exe/npm"
	"nodewheel/internal/cache"
	"nodewheel/release/wrapper"
	"nodewheel/tagging"
)

// wrappedTool names the tool that the project repackages, or is "".
func (p *Project) wrappedTool() string { return p.toolOf(p.app.Commands) }

// toolOf knows a wrapper without tag.follow by its commands, which are all one published dependency's.
func (p *Project) toolOf(commands []exe.Command) string {
	if p.Config.Tag.Follow != "" || len(commands) == 0 {
		return p.Config.Tag.Followed()
	}
	for _, name := range slices.Sorted(maps.Keys(p.manifest.Dependencies)) {
		isOther := func(command exe.Command) bool {
			return !strings.HasPrefix(path.Clean(command.Entry), "node_modules/"+name+"/")
		}
		if slices.ContainsFunc(commands, isOther) {
			continue
		}
		project, err := npm.FindProject(p.appDir())
		if err == nil && !wrapper.IsOwn(project, name) {
			return name
		}
	}
	return ""
}

// upstream is the tool that tag.follow names, or nil.
func (p *Project) upstream() *tagging.Upstream {
	name := p.Config.Tag.Followed()
	if name == "" {
		return nil
	}
	return &tagging.Upstream{Name: name, Locked: func() (string, error) {
		locked, err := wrapper.Find(p.appDir(), name)
		if err != nil {
			return "", err
		}
		return locked.Version, nil
	}}
}

var errNoWrapper = errors.New("this project wraps no npm tool; start a wrapper with `nodewheel init npm:TOOL`, " +
	`or name the dependency with follow = "npm:TOOL" under [tag]. ` +
	"`nodewheel update --node` updates any project's Node")

// Update moves a wrapper to another version of its tool; "" is the newest. With check it only finds that version.
func (p *Project) Update(ctx context.Context, version string, check bool) (*wrapper.Change, error) {
	if p.appErr != nil {
		return nil, p.appErr
	}
	tool := p.wrappedTool()
	if tool == "" {
		return nil, errNoWrapper
	}
	if err := wrapper.CheckSpec(tool + "@" + version); err != nil {
		return nil, err
	}
	c, err := cache.OpenDefault(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return wrapper.Update(ctx, c, wrapper.UpdateRequest{
		Config: p.Config, Tool: tool, Node: p.app.Node, Version: version, Check: check,
	})
}
