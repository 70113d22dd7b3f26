package exe

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/jsimports"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/internal/setting"
	"nodewheel/internal/shebang"
)

// launch works out what each command runs, and with which flags and variables.
func (b *builder) launch(ctx context.Context, app *closure.Closure, f form) (launch payload.Launch, err error) {
	launch.Name, launch.HasSidecars = b.App.Name, len(b.App.Sidecars) > 0
	launch.AvoidsDots, _ = avoidsDots(b.App, app)
	if launch.NodeFlags, err = anchorFlags(b.App.NodeFlags, app); err != nil {
		return payload.Launch{}, err
	}
	appFolder := payload.RootMark + "/" + inPayload(app.AppDir)
	for name, value := range b.App.Defaults() {
		launch.Env = append(launch.Env, name+"="+strings.ReplaceAll(value, appMark, appFolder))
	}
	slices.Sort(launch.Env)
	for _, c := range b.App.Commands {
		command, err := b.command(ctx, c, app, f)
		if err != nil {
			return payload.Launch{}, err
		}
		launch.Commands = append(launch.Commands, command)
	}
	return launch, nil
}

// appMark stands, in a variable's default, for the app's unpacked folder.
const appMark = "{app}"

func (b *builder) command(
	ctx context.Context, c Command, app *closure.Closure, f form,
) (payload.Command, error) {
	file := findFile(app, path.Join(app.AppDir, c.Entry))
	if file == nil {
		return payload.Command{}, fmt.Errorf("%s, the entry of the command %s, is not among the app's files for %s; "+
			"check the path, `exclude` and app.build", c.Entry, c.Name, f)
	}
	line, err := shebang.Read(file.Source)
	if err != nil {
		return payload.Command{}, err
	}
	command := payload.Command{Name: c.Name, Path: inPayload(file.Path)}
	isProgram := line.IsScript() || native.SniffFile(file.Source)
	if line.StartsNode() {
		command.NodeFlags = plainFlags(line.Args)
	} else if isProgram && !jsimports.HasScriptName(file.Path) {
		command.Direct, file.Executable = true, true
	}
	// `node entry.js` ignores the #! line, so flags that this Node has dropped must not stop the app.
	err = b.tryFlags(ctx, command.NodeFlags)
	if errors.Is(err, errBadFlags) {
		command.NodeFlags = nil
	} else if err != nil {
		return payload.Command{}, err
	}
	if !f.hasLinks() {
		return command, nil // The entry then has its own path, as it has from npm's shims on Windows.
	}
	command.ArgvLink, err = argvLink(app, command, file, b.App.NodeFlags)
	return command, err
}

// plainFlags returns the words after Node on a #! line, if they are all flags that mean the same in any folder.
func plainFlags(words []string) []string {
	for _, word := range words {
		flag, _, _ := strings.Cut(word, "=")
		if !strings.HasPrefix(word, "--") || word == "--" || slices.Contains(fileFlags, flag) {
			return nil
		}
	}
	return words
}

// fileFlags take a file, which Node would look for in the user's working folder.
var fileFlags = []string{
	"-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file", "--env-file-if-exists",
	"--experimental-config-file", "--openssl-config", "--snapshot-blob",
}

// fileIn returns the relative file that flags[i] names, and what comes before it in that word.
func fileIn(flags []string, i int) (prefix, file string, found bool) {
	flag, value, isJoined := strings.Cut(flags[i], "=")
	switch {
	case i > 0 && slices.Contains(fileFlags, flags[i-1]):
		file = flags[i]
	case isJoined && slices.Contains(fileFlags, flag):
		prefix, file = flag+"=", value
	default:
		return "", "", false
	}
	return prefix, file, !path.IsAbs(file) && !strings.HasPrefix(file, "node:") && !strings.HasPrefix(file, "data:")
}

// flaggedFiles lists the app's files that flags name.
func flaggedFiles(flags []string) (files []string) {
	for i := range flags {
		_, file, found := fileIn(flags, i)
		if found {
			files = append(files, file)
		}
	}
	return files
}

// anchorFlags points the flags that name a file at the app's own copy.
func anchorFlags(flags []string, app *closure.Closure) ([]string, error) {
	anchored := slices.Clone(flags)
	for i := range flags {
		prefix, name, found := fileIn(flags, i)
		if !found {
			continue
		}
		file := findFile(app, path.Join(app.AppDir, name))
		if file == nil {
			return nil, setting.Errorf("app.node-flags", "%q is not among the app's files; give a file's path relative "+
				"to app.dir, and check `exclude`. One that may hold credentials ships only if app.include names it", name)
		}
		anchored[i] = prefix + payload.RootMark + "/" + inPayload(file.Path)
	}
	return anchored, nil
}

// findFile returns the file at name, following links as the system will once the app is unpacked.
func findFile(app *closure.Closure, name string) *closure.File {
	const maxLinks = 40
	parts, at, links := strings.Split(name, "/"), ".", 0
	var found *closure.File
	for len(parts) > 0 && links <= maxLinks {
		at, parts, found = path.Join(at, parts[0]), parts[1:], nil
		i, listed := slices.BinarySearchFunc(app.Files, at, comparePath)
		if listed && app.Files[i].Link != "" {
			at, parts = path.Dir(at), append(strings.Split(app.Files[i].Link, "/"), parts...)
			links++
		} else if listed && !app.Files[i].Dir {
			found = &app.Files[i]
		}
	}
	return found
}

func comparePath(f closure.File, name string) int { return strings.Compare(f.Path, name) }
