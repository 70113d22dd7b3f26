package release

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/internal/files"
	"nodewheel/internal/setting"
	"nodewheel/release/config"
)

// resolveApp describes the project to package exe.
func (p *Project) resolveApp(commands []exe.Command, commandsErr error) (exe.App, error) {
	c := p.Config
	// Another tool's executable has its sidecars beside it already, so the config alone cannot demand a source.
	unsourced := slices.IndexFunc(c.Exe.Sidecar, func(s config.Sidecar) bool { return s.From == "" })
	switch {
	case p.manifest == nil:
		return exe.App{}, p.noManifest()
	case p.Name == "":
		return exe.App{}, p.noName()
	case !payload.IsSafeName(p.Name):
		return exe.App{}, setting.Errorf("exe.name",
			"the package's name, %q, cannot name a command; set one of letters, digits, '.', '_' and '-'", p.Name)
	case unsourced >= 0:
		return exe.App{}, setting.Errorf(fmt.Sprintf("exe.sidecar[%d].from", unsourced+1), "must name the file to copy")
	}
	avoidDots := c.App.AvoidDotFolders
	if avoidDots == nil && c.Tag.Follow != "" {
		avoidDots = new(false) // npx runs the tool below ~/.npm, so it can live with a dot folder.
	}
	fallback := p.toolOf(commands) != ""
	if c.App.PackageFallback != nil {
		fallback = *c.App.PackageFallback
	}
	return exe.App{
		PackageFallback: fallback, Npm: c.App.Npm,
		Name: p.Name, Dir: p.appDir(), Commands: commands, Build: c.App.Build, NodeFlags: c.App.NodeFlags,
		Include: c.App.Include, Exclude: c.App.Exclude, Omit: p.ownFiles(), OptionalNative: c.App.OptionalNative,
		Sidecars: p.sidecars(), Env: c.App.Env, AvoidDotFolders: avoidDots,
		Node: nodedist.Source{
			Version: c.Exe.Node, IsChosen: c.ChoosesNode, Mirror: c.Exe.NodeMirror,
			LockFile: filepath.Join(p.Home, config.LockName), Dir: p.appDir(),
		},
	}, commandsErr
}

// resolveCommands lists what the executable can run, its default first.
func (p *Project) resolveCommands() ([]exe.Command, error) {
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
	if first.Entry == "" && len(bin) > 0 {
		// The command is not called what the package's own is. If the config asked for that, it is a renaming.
		original := mainBin(p.manifest.Name, bin)
		first.Entry = bin[original]
		isRenamed := c.Runtime.Command != "" || c.Exe.Name != ""
		if isRenamed && c.App.Commands == nil {
			delete(named, original)
		}
	}
	names := slices.Sorted(maps.Keys(named))
	switch {
	case first.Entry != "":
	case len(names) == 0:
		return nil, setting.Errorf("app.entry",
			`package.json has no "bin" to take it from; set it under [app] to the file that you run with node`)
	case c.Runtime.Command != "":
		return nil, setting.Errorf("runtime.command",
			"%q is none of the app's commands, %q; name one, or set app.entry", first.Name, names)
	default:
		first = exe.Command{Name: names[0], Entry: named[names[0]]}
	}
	other := named[first.Name]
	if other != "" && path.Clean(other) != path.Clean(first.Entry) {
		return nil, setting.Errorf("app.commands."+first.Name, "app.entry is that command already; remove one of the two")
	}
	commands := []exe.Command{first}
	for _, name := range names {
		if !payload.IsSafeName(name) {
			return nil, fmt.Errorf(`%q, in the "bin" of package.json, cannot name a console command; `+
				"list the ones to ship under [app.commands]", name)
		}
		if name != first.Name {
			commands = append(commands, exe.Command{Name: name, Entry: named[name]})
		}
	}
	return commands, nil
}

// mainBin names a package's own command: its namesake, or else the only program that it has.
func mainBin(packageName string, bin map[string]string) string {
	namesake, programs := path.Base(packageName), slices.Compact(slices.Sorted(maps.Values(bin)))
	if bin[namesake] == "" && len(programs) == 1 {
		return slices.Min(slices.Collect(maps.Keys(bin)))
	}
	return namesake
}

// ownFiles are the parts of the project that are about the release, and no part of the app.
func (p *Project) ownFiles() []string {
	own := p.Config.Paths(config.FileName, config.LockName, ExeDir, WheelDir)
	for _, dir := range p.pythonProjects() {
		// A pyproject.toml beside package.json does not make the whole app Python's.
		if !files.Within(dir, p.appDir()) {
			own = append(own, dir)
		}
	}
	return own
}

func (p *Project) sidecars() (sidecars []exe.Sidecar) {
	for _, s := range p.Config.Exe.Sidecar {
		from, _ := filepath.Rel(p.appDir(), p.Config.Path(s.From)) // Both are absolute.
		if strings.HasSuffix(s.From, "/") {                        // This marks a folder.
			from += "/"
		}
		sidecars = append(sidecars, exe.Sidecar{Suffix: s.Suffix, From: filepath.ToSlash(from), Only: s.Only})
	}
	return sidecars
}
