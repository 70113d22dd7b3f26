// Package locator generates the Python in a runtime package: the module that finds the executable,
// the console commands, and the project that installs them editable.
package locator

import (
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/wheel/archive"
)

//go:embed python/*.py python/locator/*.py
var sources embed.FS

// RequiresPython is the range of Pythons that the generated code runs on.
const RequiresPython = ">=3.9"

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
	sidecars := map[string]string{}
	for p, suffixes := range s.Sidecars {
		sidecars[p.String()] = list(suffixes)
	}
	module := render("locator/__init__.py", map[string]string{
		"RUNTIME_MODE_ENV_VAR": quote(s.ModeEnv),
		"_PROJECT":             quote(s.Project),
		"_EXE_NAME":            quote(s.ExeName),
		"_DEFAULT_CONFIG":      quote(s.DefaultConfig),
		"_SIDECARS":            dict(sidecars),
		"_CARRIER_RECORD":      quote(CarrierRecord),
	})
	return []archive.File{{Name: s.Folder() + "/__init__.py", Data: module}, {Name: s.Folder() + "/py.typed"}}
}

const consoleModule = "_nodewheel_console"

// Console is the file behind a platform's console commands. It needs nothing else from its
// package, so it can join a team's own module.
func (s Settings) Console(p target.Platform) archive.File {
	source := render("locator/"+consoleModule+".py", map[string]string{"_PROJECT": quote(s.Project), "_EXECUTABLE": quote(s.Executable(p))})
	for i := 1; i < len(s.Commands); i++ {
		source = fmt.Appendf(source, "\n\ndef %s() -> int:\n    return _become(%s)\n", function(i), quote(s.Commands[i]))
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

// render returns a source file with new literals for its annotated constants.
func render(name string, literals map[string]string) []byte {
	source, err := sources.ReadFile("python/" + name)
	if err != nil {
		panic(err) // the names are constants
	}
	return constant.ReplaceAllFunc(source, func(line []byte) []byte {
		m := constant.FindSubmatch(line)
		return slices.Concat(m[1], m[2], []byte(literals[string(m[1])]))
	})
}

// quote writes a Python string. Every escape that Go writes means the same there.
func quote(text string) string { return strconv.QuoteToASCII(text) }

func list(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = quote(text)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func dict(literals map[string]string) string {
	if len(literals) == 0 {
		return "{}"
	}
	text := "{\n"
	for _, key := range slices.Sorted(maps.Keys(literals)) {
		text += "    " + quote(key) + ": " + literals[key] + ",\n"
	}
	return text + "}"
}
