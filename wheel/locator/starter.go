package locator

import (
	"path"
	"slices"
	"strings"

	"nodewheel/exe/payload"
	"nodewheel/wheel/archive"
)

const startModule = "_nodewheel_start"

// The starter's marks for the app's folder.
const (
	appMark    = "\x00"
	appURLMark = "\x01"
)

// A plainPlace says where an app's plain files are, relative to the folder of its starter.
type plainPlace struct {
	app         string
	first, last []string // the folders that start and end PATH
	libraries   string   // the C++ runtime's folder, or ""
}

// starter is the Python that starts an app from plain files, as the launcher does from a payload. It imports nothing
// from its package, so it also runs as a script. Its files are named by their place in its folder.
func starter(launch payload.Launch, at plainPlace) []archive.File {
	commands, programs, defaults := map[string][]string{}, []string{}, map[string]string{}
	for i, c := range launch.Commands {
		names := []string{c.Name}
		if i == 0 {
			names = append(names, "")
		}
		for _, name := range names {
			commands[name] = commandWords(launch, c)
		}
		if c.Direct {
			programs = append(programs, names...)
		}
	}
	for _, pair := range launch.Env {
		name, value, _ := strings.Cut(pair, "=")
		defaults[name] = withMark(value, appMark)
	}
	argv0 := "node"
	if launch.HasSidecars {
		argv0 = "executable"
	}
	source := render(startModule+".py", map[string]any{
		"_COMMANDS": commands, "_PROGRAMS": programs, "_DEFAULTS": defaults, "_ARGV0": argv0, "_APP": at.app,
		"_LIBRARIES":     at.libraries,
		"_FIRST_ON_PATH": append([]string{}, at.first...), "_LAST_ON_PATH": append([]string{}, at.last...),
	})
	return []archive.File{
		{Name: execModule + ".py", Data: render(execModule+".py", nil)},
		{Name: startModule + ".py", Data: source},
	}
}

// commandWords are a command's Node flags, and then its entry.
func commandWords(launch payload.Launch, c payload.Command) (words []string) {
	flags := slices.Concat(launch.NodeFlags, c.NodeFlags)
	for i, flag := range flags {
		mark := appMark
		if payload.TakesURL(flags, i) {
			mark = appURLMark
		}
		words = append(words, withMark(flag, mark))
	}
	return append(words, appMark+"/"+entryInApp(c))
}

// entryInApp prefers npm's link, since some tools go by its name. A link outside the app is not among plain files.
func entryInApp(c payload.Command) string {
	if link, isInApp := strings.CutPrefix(c.ArgvLink, payload.AppDir+"/"); isInApp {
		return link
	}
	return strings.TrimPrefix(c.Path, payload.AppDir+"/")
}

func withMark(text, mark string) string {
	return strings.ReplaceAll(text, path.Join(payload.RootMark, payload.AppDir), mark)
}
