package exe

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/jsimports"
	"nodewheel/exe/linkfree"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/internal/setting"
)

// withoutLinks lays the app out without links, and points launch at the files' new places.
func withoutLinks(app *closure.Closure, launch *payload.Launch, f form) (*closure.Closure, error) {
	options := linkfree.Options{Windows: f.servesWindows()}
	if !f.thin {
		options.Node = path.Join("..", payload.NodePath+f.ExeSuffix)
	}
	layout, err := linkfree.Of(app, options)
	if err != nil && f.thin {
		return nil, setting.Errorf("runtime.layout", "a thin wheel holds no links on any platform, and is laid out as "+
			"for Windows: %w. Or use layout = \"executable\"", err)
	} else if err != nil {
		return nil, err
	}
	if options.Windows {
		if err := cmp.Or(layout.CheckNames(), checkWindowsCommands(launch.Commands, app)); err != nil {
			return nil, unfitError{err}
		}
	}
	const appRoot = payload.RootMark + "/" + payload.AppDir + "/"
	for i, flag := range launch.NodeFlags {
		if before, file, isPath := strings.Cut(flag, appRoot); isPath {
			launch.NodeFlags[i] = before + appRoot + layout.Find(file)
		}
	}
	for i, c := range launch.Commands {
		launch.Commands[i].Path = inPayload(layout.Find(inApp(c.Path)))
	}
	return &layout.Closure, nil
}

// nameSharedEntries gives each command that shares a file with another a copy of it under its own name. Without a
// link, that is the only way to a process.argv[1] that tells them apart and is also the script's real path. An entry
// that another script imports gets none, since both it and the copy would then run.
func nameSharedEntries(app *closure.Closure, launch *payload.Launch) {
	users := map[string]int{}
	for _, c := range launch.Commands {
		users[c.Path]++
	}
	toCopy := map[string]closure.File{}
	for name, count := range users {
		entry := findFile(app, inApp(name))
		if count > 1 && entry != nil && !native.SniffFile(entry.Source) && !isImported(app, entry.Path) {
			toCopy[name] = *entry
		}
	}
	for i, c := range launch.Commands {
		entry, isToCopy := toCopy[c.Path]
		if !isToCopy {
			continue
		}
		named := entry
		named.Path = path.Join(path.Dir(entry.Path), c.Name)
		extension := path.Ext(entry.Path)
		if extension != ".js" {
			named.Path += extension // It tells Node how to read the file.
		}
		// require("./NAME") would find the copy before NAME.js or the folder NAME.
		stem := strings.ToLower(path.Join(path.Dir(entry.Path), c.Name))
		isTaken := func(f closure.File) bool {
			rest, isAlike := strings.CutPrefix(strings.ToLower(f.Path), stem)
			return isAlike && (rest == "" || rest[0] == '.' || rest[0] == '/')
		}
		if !slices.ContainsFunc(app.Files, isTaken) {
			at, _ := slices.BinarySearchFunc(app.Files, named.Path, comparePath)
			app.Files, launch.Commands[i].Path = slices.Insert(app.Files, at, named), inPayload(named.Path)
		}
	}
}

// isImported reports whether a script of a file's own package imports it by a relative path, as a bundle's chunks do.
func isImported(app *closure.Closure, file string) bool {
	stem, owner := strings.TrimSuffix(file, path.Ext(file)), packageOf(file)
	names := []string{file, stem}
	if path.Base(stem) == "index" {
		names = append(names, path.Dir(file))
	}
	return slices.ContainsFunc(app.Files, func(f closure.File) bool {
		if packageOf(f.Path) != owner || !mayBeScript(f) {
			return false
		}
		code, _ := os.ReadFile(f.Source) // Packing reports a file that cannot be read.
		return slices.ContainsFunc(jsimports.Specifiers(code), func(spec string) bool {
			return strings.HasPrefix(spec, ".") && slices.Contains(names, path.Join(path.Dir(f.Path), spec))
		})
	})
}
