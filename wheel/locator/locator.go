// Package locator generates the Python in a runtime package: the module that finds the executable,
// and the console commands.
package locator

import (
	"embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/wheel/archive"
)

//go:embed python/locator/*.py
var sources embed.FS

// RequiresPython is the range of Pythons that the generated code runs on.
const RequiresPython = ">=3.9"

// RuntimeFolder, in the runtime's module, holds the executable and all that goes with it.
const RuntimeFolder = "runtime"

// CarrierFolder, in runtime/, holds the app as plain files for a system Node.
const CarrierFolder = "node"

// CarrierRecord is the file in the node carrier that says how to start it. It holds a CarrierLaunch, or {} while the carrier changes.
const CarrierRecord = ".nodewheel-carrier.json"

// A CarrierLaunch says how to start the node carrier.
type CarrierLaunch struct {
	Entry     string   `json:"entry"` // relative to the carrier
	Direct    bool     `json:"direct"`
	NodeFlags []string `json:"node_flags,omitempty"` // payload.RootMark, a NUL, stands for the carrier
}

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

// ModuleFiles are the locator module.
func (s Settings) ModuleFiles() []archive.File {
	module := render("locator/__init__.py", map[string]any{
		"RUNTIME_MODE_ENV_VAR": s.ModeEnv,
		"_PROJECT":             s.Project,
		"_EXE_NAME":            s.ExeName,
		"_DEFAULT_CONFIG":      s.DefaultConfig,
		"_SIDECARS":            sidecars(s.Sidecars),
		"_CARRIER_RECORD":      CarrierRecord,
		"_HOSTS":               hosts(),
	})
	return []archive.File{{Name: s.Folder() + "/__init__.py", Data: module}, {Name: s.Folder() + "/py.typed"}}
}

const consoleModule = "_nodewheel_console"

// Console is the file behind a platform's console commands. It needs nothing else from its
// package, so it can join a team's own module.
func (s Settings) Console(p target.Platform) archive.File {
	source := render("locator/"+consoleModule+".py", map[string]any{"_PROJECT": s.Project, "_EXECUTABLE": s.Executable(p)})
	for i := 1; i < len(s.Commands); i++ {
		source = fmt.Appendf(source, "\n\ndef %s() -> int:\n    return _become(%+q)\n", function(i), s.Commands[i])
	}
	return archive.File{Name: s.Folder() + "/" + consoleModule + ".py", Data: source}
}

// EntryPoints gives each command's function in the Console file.
func (s Settings) EntryPoints() map[string]string {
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

// Folder is the module's path in a wheel.
func (s Settings) Folder() string { return strings.ReplaceAll(s.Module, ".", "/") }

var constant = regexp.MustCompile(`(?m)^([A-Z_]+)(: [^=\n]+ = ).*$`)

func render(name string, values map[string]any) []byte {
	source, err := sources.ReadFile("python/" + name)
	if err != nil {
		panic(err) // the names are constants
	}
	return Render(source, values)
}

// Render gives a Python file's annotated constants new values: strings, and lists and maps of them.
func Render(source []byte, values map[string]any) []byte {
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

func sidecars(suffixes map[target.Platform][]string) map[string][]string {
	named := map[string][]string{}
	for p, list := range suffixes {
		named[p.String()] = append([]string{}, list...)
	}
	return named
}

// hosts names the platforms by Python's words for their system and CPU.
func hosts() map[string]string {
	named := map[string]string{}
	for _, p := range target.Supported() {
		named[p.GOOS+" "+p.WheelArch] = p.String()
	}
	return named
}
