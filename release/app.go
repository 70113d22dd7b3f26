package release

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"nodewheel/exe"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/release/config"
)

// app describes the project to package exe.
func (p *Project) app() (exe.App, error) {
	c := p.Config
	switch {
	case p.manifest == nil:
		return exe.App{}, p.noManifest()
	case p.Name == "":
		return exe.App{}, p.noName()
	case !payload.IsSafeName(p.Name):
		return exe.App{}, c.Errorf("exe.name", "the package's name, %q, cannot name a command; set one of letters, digits, '.', '_' and '-'", p.Name)
	}
	// Another tool's executable has its sidecars beside it already, so the config alone cannot demand this.
	if i := slices.IndexFunc(c.Exe.Sidecar, func(s config.Sidecar) bool { return s.From == "" }); i >= 0 {
		return exe.App{}, c.Errorf(fmt.Sprintf("exe.sidecar[%d].from", i+1), "must name the file to copy")
	}
	commands, err := p.commands()
	if err != nil {
		return exe.App{}, err
	}
	return exe.App{
		Name: p.Name, Dir: p.appDir(), Commands: commands, Build: c.App.Build,
		Include: c.App.Include, Exclude: c.App.Exclude, Omit: p.ownFiles(), OptionalNative: c.App.OptionalNative,
		NodeFlags: c.App.NodeFlags, Sidecars: p.sidecars(),
		Node: nodedist.Source{Version: c.Exe.Node, Mirror: c.Exe.NodeMirror, LockFile: c.Path(config.LockName), Dir: p.appDir()},
	}, nil
}

// commands lists what the executable can run, its default first.
func (p *Project) commands() ([]exe.Command, error) {
	c := p.Config
	var bin map[string]string
	if p.manifest != nil && c.App.Entry == "" {
		bin = p.manifest.Bin
	}
	named := maps.Clone(c.App.Commands)
	if named == nil {
		named = maps.Clone(bin)
	}
	first := exe.Command{Name: cmp.Or(c.Runtime.Command, p.Name)}
	first.Entry = cmp.Or(c.App.Entry, named[first.Name], bin[first.Name])
	if entries := slices.Compact(slices.Sorted(maps.Values(bin))); first.Entry == "" && len(bin) > 0 {
		// The command is not called what the package's own is, which is either its only one or its namesake.
		original := path.Base(p.manifest.Name)
		if len(entries) == 1 && bin[original] == "" {
			original = slices.Min(slices.Collect(maps.Keys(bin)))
		}
		first.Entry = bin[original]
		if renamed := c.Runtime.Command != "" || c.Exe.Name != ""; renamed && c.App.Commands == nil {
			delete(named, original)
		}
	}
	switch {
	case first.Entry != "":
	case len(named) == 0:
		return nil, c.Errorf("app.entry", `package.json has no "bin" to take it from; set it under [app] to the file that you run with node`)
	case c.Runtime.Command != "":
		return nil, c.Errorf("runtime.command", "%q is none of the app's commands, %q; name one, or set app.entry", first.Name, slices.Sorted(maps.Keys(named)))
	default:
		first.Name = slices.Min(slices.Collect(maps.Keys(named)))
		first.Entry = named[first.Name]
	}
	if other := named[first.Name]; other != "" && path.Clean(other) != path.Clean(first.Entry) {
		return nil, c.Errorf("app.commands."+first.Name, "app.entry is that command already; remove one of the two")
	}
	commands := []exe.Command{first}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if !payload.IsSafeName(name) {
			return nil, fmt.Errorf("%q, in the \"bin\" of package.json, cannot name a console command; list the ones to ship under [app.commands]", name)
		}
		if name != first.Name {
			commands = append(commands, exe.Command{Name: name, Entry: named[name]})
		}
	}
	return commands, nil
}

// ownFiles are the parts of the project that are about the release, and no part of the app.
func (p *Project) ownFiles() []string {
	c := p.Config
	own := p.paths([]string{config.FileName, config.LockName, ExeDir, WheelDir})
	projects := []string{c.Path(c.Runtime.Project)}
	for _, sdk := range c.SDK {
		projects = append(projects, c.Path(sdk.Project))
	}
	for _, dir := range projects {
		// A pyproject.toml beside package.json does not make the whole app Python's.
		if _, err := os.Stat(dir); err == nil && !contains(dir, p.appDir()) {
			own = append(own, dir)
		}
	}
	return own
}

func contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func (p *Project) sidecars() (sidecars []exe.Sidecar) {
	for _, s := range p.Config.Exe.Sidecar {
		from, _ := filepath.Rel(p.appDir(), p.Config.Path(s.From)) // Both are absolute.
		sidecars = append(sidecars, exe.Sidecar{Suffix: s.Suffix, From: from, Only: s.Only})
	}
	return sidecars
}

func (p *Project) sidecarSuffixes() map[target.Platform][]string {
	suffixes := map[target.Platform][]string{}
	for _, platform := range target.Supported() {
		for _, s := range p.sidecars() {
			if s.IsFor(platform) {
				suffixes[platform] = append(suffixes[platform], s.Suffix)
			}
		}
	}
	return suffixes
}
