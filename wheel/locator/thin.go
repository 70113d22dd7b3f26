package locator

import (
	_ "embed"
	"fmt"
	"path"
	"strings"

	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/wheel/archive"
)

// NodeProject is the wheel that a thin wheel takes its Node from, as the executables for musl do.
// _nodewheel_thin.py knows where Node lies in it.
const NodeProject = target.NodeWheel

//go:embed python/program.sh
var programScript string

// ThinProgram is the path in a thin wheel of the shell script that stands in for the executable.
// Sidecars bear its name and their suffix.
func (s Settings) ThinProgram() string { return path.Join(s.Folder(), RuntimeFolder, s.ExeName) }

// SpareCommand is a further name for the first command. Windows cannot run ThinProgram, so a wheel that does not
// install the first command installs this one.
func (s Settings) SpareCommand() string { return "_" + strings.ReplaceAll(s.Module, ".", "_") }

// ThinFiles find and start an app whose image lies in the module's folder. script is the installed command that
// runs the first command.
func (s Settings) ThinFiles(image *contents.Image, suffixes []string, script string) []archive.File {
	sidecars := []string{}
	for _, suffix := range suffixes {
		sidecars = append(sidecars, s.ExeName+suffix)
	}
	nodeProject := NodeProject
	if image.Launch.NeedsNoNode {
		nodeProject = ""
	}
	layout := render("_nodewheel_thin.py", map[string]any{
		"_PROGRAM": s.ExeName, "_SCRIPT": script, "_SIDECARS": sidecars, "_NODE_PROJECT": nodeProject,
	})
	toSite := strings.Repeat("../", strings.Count(s.Module, ".")+1) + ".."
	program := strings.NewReplacer("{{MODULE}}", s.Module, "{{UP}}", toSite).Replace(programScript)
	const frozenHook = "from %s.%s import start_if_asked\n\nstart_if_asked()\n"
	list := append(s.commonFiles(),
		s.file(layoutModule+".py", layout),
		archive.File{Name: s.ThinProgram(), Data: []byte(program)},
		s.file("_pyinstaller/rthooks.dat", fmt.Appendf(nil, "{%+q: [\"rthook_%s.py\"]}\n", s.Module, s.SpareCommand())),
		s.file("_pyinstaller/rthooks/rthook_"+s.SpareCommand()+".py", fmt.Appendf(nil, frozenHook, s.Module, layoutModule)))
	at := plainPlace{
		app: payload.AppDir, first: []string{path.Dir(payload.SwitchPath)}, last: []string{path.Dir(payload.NodePath)},
	}
	if len(image.Contents.NodeLibraries) > 0 {
		at.libraries = contents.ThinLibrariesDir
	}
	for _, f := range starter(image.Launch, at) {
		list = append(list, s.file(f.Name, f.Data))
	}
	return list
}
