// Package locator generates the Python in a runtime package: the module that finds the executable or
// the thin app, the commands that start as Python, and hooks for PyInstaller. It also decides where programs
// are installed, since that is where the module must look.
package locator

import (
	"embed"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/metadata"
)

//go:embed python/locator/*.py
var sources embed.FS

// RequiresPython is the range of Pythons that the generated code runs on.
const RequiresPython = ">=3.9"

// RuntimeFolder, in the runtime's module, holds the executable and all that goes with it.
const RuntimeFolder = "runtime"

// Settings describe a runtime package.
type Settings struct {
	Project, Module string
	ExeName         string
	Commands        []string // the first is the executable's default
	ModeEnv         string
	DefaultConfig   string // a file name in runtime/, or ""
	Sidecars        map[target.Platform][]string
}

// Executable is the name of a platform's executable in runtime/.
func (s Settings) Executable(p target.Platform) string { return p.FileName(s.ExeName) }

// ModuleFiles are the public part of a generated module. A team's own module takes their place.
func (s Settings) ModuleFiles() []archive.File {
	module := render("__init__.py", map[string]any{
		"RUNTIME_MODE_ENV_VAR": s.ModeEnv, "_COMMANDS": s.Commands,
		"_CARRIER_STARTER": path.Join(CarrierFolder, CarrierStarter),
	})
	return []archive.File{s.file("__init__.py", module), s.file("py.typed", nil)}
}

const (
	filesModule   = "_nodewheel_files"
	layoutModule  = "_nodewheel_layout" // differs between an executable's wheel and a thin one
	consoleModule = "_nodewheel_console"
	execModule    = "_nodewheel_exec"
)

// SupportFiles find and start the programs in these layouts. They need nothing else from their
// package, so they can join a team's own module.
func (s Settings) SupportFiles(layouts ...Layout) []archive.File {
	return append(s.commonFiles(),
		s.file(layoutModule+".py", render(layoutModule+".py", map[string]any{"_LAYOUTS": layouts})),
		s.file(execModule+".py", render(execModule+".py", nil)))
}

func (s Settings) commonFiles() []archive.File {
	finder := render(filesModule+".py", map[string]any{
		"PROJECT": s.Project, "DEFAULT_CONFIG": s.DefaultConfig, "_DIST_INFO": metadata.EscapeName(s.Project) + "-",
	})
	console := render(consoleModule+".py", nil)
	for i := 1; i < len(s.Commands); i++ {
		console = fmt.Appendf(console, "\n\ndef %s() -> int:\n    return run(%+q)\n", function(i), s.Commands[i])
	}
	hook := fmt.Appendf(nil, "from %s.%s import pyinstaller_datas\n\ndatas = pyinstaller_datas()\n",
		s.Module, layoutModule)
	return []archive.File{
		s.file(filesModule+".py", finder),
		s.file(consoleModule+".py", console),
		s.file("_pyinstaller/hook-"+s.Module+".py", hook),
	}
}

// Main is the __main__.py behind `python -m`. Like an installed command, it calls an entry point's object.
func (s Settings) Main(object string) archive.File {
	object, _, _ = strings.Cut(strings.ReplaceAll(object, " ", ""), "[")
	module, call, _ := strings.Cut(object, ":")
	name, _, _ := strings.Cut(call, ".")
	const source = "from %s import %s\n\nif __name__ == \"__main__\":\n    raise SystemExit(%s())\n"
	return s.file("__main__.py", fmt.Appendf(nil, source, module, name, call))
}

// StartCode is Python that runs one of the app's commands from an installed runtime module.
func StartCode(module, command string) string {
	return fmt.Sprintf("from %s.%s import run; raise SystemExit(run(%+q))", module, consoleModule, command)
}

// ConsoleScripts gives each command's function in the SupportFiles.
func (s Settings) ConsoleScripts() map[string]string {
	points := map[string]string{}
	for i, command := range s.Commands {
		points[command] = s.Module + "." + consoleModule + ":" + function(i)
	}
	return points
}

func function(command int) string {
	if command == 0 {
		return "main"
	}
	return fmt.Sprint("command_", command)
}

// PyInstallerGroup is the group of entry points in which PyInstaller looks for hooks.
const PyInstallerGroup = "pyinstaller40"

// PyInstallerHook is the entry in that group.
func (s Settings) PyInstallerHook() map[string]string {
	return map[string]string{"hook-dirs": s.Module + "." + filesModule + ":pyinstaller_hook_dirs"}
}

func (s Settings) file(name string, data []byte) archive.File {
	return archive.File{Name: s.Folder() + "/" + name, Data: data}
}

// Folder is the module's path in a wheel.
func (s Settings) Folder() string { return strings.ReplaceAll(s.Module, ".", "/") }

var constant = regexp.MustCompile(`(?m)^([A-Z_][A-Z0-9_]*)(: [^=\n]+ = ).*$`)

func render(name string, values map[string]any) []byte {
	source, err := sources.ReadFile("python/locator/" + name)
	if err != nil {
		panic(err) // the names are constants
	}
	return Render(source, values)
}

// Render gives a Python file's annotated constants new values: strings, and lists and maps of them.
func Render(source []byte, values map[string]any) []byte {
	if len(constant.FindAll(source, -1)) != len(values) {
		panic("a constant would keep its example's value") // both are written in this repository
	}
	return constant.ReplaceAllFunc(source, func(line []byte) []byte {
		m := constant.FindSubmatch(line)
		// JSON of those types is also Python.
		literal, err := json.MarshalIndent(values[string(m[1])], "", "    ")
		if err != nil {
			panic(err)
		}
		return slices.Concat(m[1], m[2], literal)
	})
}
