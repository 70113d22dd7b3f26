package wheel

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
	"nodewheel/wheel/metadata"
)

// layout decides where a platform's programs are installed, and with that whether its commands
// start without Python. sidecars are their paths on disk.
func (s *Set) layout(p target.Platform, sidecars []string) locator.Layout {
	r := s.runtime
	// An SDK's wheel is pure, so its commands are Python's, and they would overwrite an executable
	// of the same name. A team's own locator looks in runtime/.
	if len(s.sdks) > 0 || r.Own != nil || r.noCommands {
		return r.InPackage(p)
	}
	inScripts := r.Settings.InScripts(p)
	takesCommandsName := false
	for _, alias := range inScripts.Aliases {
		clashes := func(sidecar string) bool { return strings.EqualFold(sidecar, alias) }
		takesCommandsName = takesCommandsName || slices.ContainsFunc(inScripts.Sidecars, clashes)
	}
	switch {
	// uv refuses a folder among the commands.
	case !slices.ContainsFunc(sidecars, isFolder) && !takesCommandsName:
		return inScripts
	case p.OS != target.Windows:
		return r.Settings.InLibexec(p)
	}
	return r.InPackage(p)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// InPackage is the layout that keeps a platform's programs in runtime/.
func (r *RuntimePackage) InPackage(p target.Platform) locator.Layout {
	l := r.Settings.InPackage(p)
	if r.Own != nil {
		clear(l.Aliases) // only the generated locator hands them out
	}
	return l
}

// aliases makes a layout's aliases, each named by its path in the layout.
func aliases(ctx context.Context, p target.Platform, l locator.Layout) (made []archive.File, err error) {
	for _, command := range slices.Sorted(maps.Keys(l.Aliases)) {
		name := l.Aliases[command]
		executable, err := filepath.Rel(path.Join(l.Folder, path.Dir(name)), path.Join(l.Folder, l.Executable))
		if err != nil {
			return nil, err
		}
		program, err := stub.Alias(ctx, p, command, filepath.ToSlash(executable))
		if err != nil {
			return nil, err
		}
		made = append(made, archive.File{Name: name, Data: program})
	}
	return made, nil
}

// ConsoleScripts are the app's commands as Python entry points, less those that an SDK declares itself.
func (s *Set) ConsoleScripts() map[string]string {
	scripts := map[string]string{}
	if s.runtime.noCommands {
		return scripts
	}
	for command, object := range s.runtime.commandObjects() {
		declares := func(p *pythonPackage) bool {
			return slices.Contains(commandsOf(p.entryPoints), command) || hasFile(p.built.Data, "scripts/"+command)
		}
		_, isGUI := s.runtime.entryPoints[metadata.GUIScripts][command]
		if !isGUI && !slices.ContainsFunc(s.sdks, declares) {
			scripts[command] = object
		}
	}
	return scripts
}

// commandObjects gives the function behind each of the app's commands: the team's, or else ours.
func (r *RuntimePackage) commandObjects() map[string]string {
	objects := r.Settings.ConsoleScripts()
	for command, own := range r.entryPoints[metadata.ConsoleScripts] {
		if objects[command] != "" {
			objects[command] = own
		}
	}
	return objects
}

// addCommands adds to a runtime wheel the ways in to its app. asScripts says that the commands start as Python.
func (s *Set) addCommands(c *archive.Contents, asScripts bool) {
	r := s.runtime
	main := r.Settings.Main(r.commandObjects()[r.Settings.Commands[0]])
	if !hasFile(c.Files, main.Name) {
		c.Files = append(c.Files, main)
	}
	c.EntryPoints = c.EntryPoints.With(locator.PyInstallerGroup, r.Settings.PyInstallerHook())
	switch {
	case s.commandOwner() != &r.pythonPackage:
		c.EntryPoints = c.EntryPoints.Without(metadata.ConsoleScripts, r.Settings.Commands...)
	case asScripts:
		c.EntryPoints = c.EntryPoints.With(metadata.ConsoleScripts, s.ConsoleScripts())
	}
}

// commandOwner is the one package that installs the app's commands. Some installers refuse a file that two wheels have.
// pipx and `uv tool install` expose only the commands of the package that they are given, so it is an SDK if one can
// be: that which is named like a command, or else the first.
func (s *Set) commandOwner() *pythonPackage {
	able := slices.DeleteFunc(slices.Clone(s.sdks), func(sdk *pythonPackage) bool { return sdk.noCommands })
	if len(able) == 0 || s.runtime.noCommands {
		return &s.runtime.pythonPackage
	}
	i := slices.IndexFunc(able, func(sdk *pythonPackage) bool {
		return slices.ContainsFunc(s.runtime.Settings.Commands, func(command string) bool {
			return metadata.SameName(command, sdk.core.Name)
		})
	})
	return able[max(i, 0)]
}

// CommandOwner names the project that installs the app's commands.
func (s *Set) CommandOwner() string { return s.commandOwner().core.Name }

func hasFile(list []archive.File, name string) bool {
	return slices.ContainsFunc(list, func(f archive.File) bool { return f.Name == name })
}

func commandsOf(points metadata.EntryPoints) []string {
	console, gui := points[metadata.ConsoleScripts], points[metadata.GUIScripts]
	return slices.Concat(slices.Sorted(maps.Keys(console)), slices.Sorted(maps.Keys(gui)))
}
