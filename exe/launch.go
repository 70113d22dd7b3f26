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
	"nodewheel/internal/shebang"
)

// launch works out what each command runs, and with which flags and variables.
func (b *builder) launch(ctx context.Context, app *closure.Closure, f form) (launch payload.Launch, err error) {
	launch.Name, launch.HasSidecars = b.App.Name, len(b.App.Sidecars) > 0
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
	command.ArgvLink, err = b.argvLink(app, command, file)
	return command, err
}
