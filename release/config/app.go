package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
)

// App is the Node app. Its own paths and patterns are relative to Dir.
type App struct {
	Dir            string            `toml:"dir" doc:"The folder of the app's package.json."`
	Entry          string            `toml:"entry" doc:"The file to run. Default: the package's bin."`
	Commands       map[string]string `toml:"commands" doc:"More commands, each with the file that it runs."`
	Build          string            `toml:"build" doc:"A shell command that makes the app's files."`
	Env            map[string]string `toml:"env" doc:"Defaults of variables at run time. {version} and {app} are filled in."`
	Include        []string          `toml:"include" doc:"Patterns of files to ship too."`
	Exclude        []string          `toml:"exclude" doc:"Patterns of files to leave out."`
	NodeFlags      []string          `toml:"node-flags" doc:"Node's options, one in each string."`
	OptionalNative []string          `toml:"optional-native" doc:"Packages that work without their native code."`

	AvoidDotFolders *bool `toml:"avoid-dot-folders" doc:"Never unpack below a folder such as ~/.cache. Default: as the dependencies need."`
	PackageFallback *bool `toml:"package-fallback" doc:"Let the user's files find the app's packages by name. Default: only in a wrapper."`
	Npm             bool  `toml:"npm" doc:"Bring npm and npx, for when PATH has none."`
}

// Exe is the executables.
type Exe struct {
	Name       string    `toml:"name" doc:"The executables' name. Default: the package's."`
	Node       string    `toml:"node" doc:"The exact version of Node to ship."`
	NodeMirror string    `toml:"node-mirror" doc:"The address of a mirror of Node's official downloads."`
	Targets    []string  `toml:"targets" doc:"The targets that a release must hold, such as linux-x64."`
	Sidecar    []Sidecar `toml:"sidecar" doc:"Files beside each executable."`
}

// A Sidecar is a file beside each executable.
type Sidecar struct {
	Suffix string   `toml:"suffix" doc:"What is added to the executable's name, such as -rg."`
	From   string   `toml:"from" doc:"What to copy. {os}, {arch} and {libc} stand for npm's names of the target's."`
	Only   []string `toml:"only" doc:"The systems or platforms that have it. Default: all."`
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (a App) check(m *mistakes) {
	requireInApp := func(key, path string) {
		m.require(!filepath.IsAbs(path), key, "%q must be relative to app.dir", path)
		m.require(!strings.Contains(path, `\`), key, "write %q with forward slashes", path)
	}
	requirePatterns := func(key string, patterns []string) {
		for _, pattern := range patterns {
			valid := pattern != "" && doublestar.ValidatePattern(pattern)
			m.require(valid, key, "%q is not a pattern; close each [ and {", pattern)
		}
	}
	m.require(a.Dir != "", "app.dir", `is empty; write "." for this folder`)
	requireInApp("app.entry", a.Entry)
	for _, command := range slices.Sorted(maps.Keys(a.Commands)) {
		key, entry := "app.commands."+command, a.Commands[command]
		m.require(command != "" && entry != "", key, "needs a name and the path of a file")
		m.requireCommandName(key, command)
		requireInApp(key, entry)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		key := "app.env." + name
		m.require(variableName.MatchString(name), key, "is not a variable's name; use letters, digits and '_'")
		m.require(!strings.Contains(a.Env[name], "\x00"), key, "a variable cannot hold a NUL character; remove it")
	}
	requirePatterns("app.include", a.Include)
	requirePatterns("app.exclude", a.Exclude)
	startsWithOption := len(a.NodeFlags) == 0 || strings.HasPrefix(a.NodeFlags[0], "-")
	m.require(startsWithOption, "app.node-flags", "must hold Node's options, such as --max-old-space-size=4096")
}

func (e Exe) check(m *mistakes) {
	m.requireCommandName("exe.name", e.Name)
	if major, err := nodedist.Major(e.Node); err != nil {
		m.require(false, "exe.node", "%w", err)
	} else if e.Targets != nil {
		_, err := target.ParseList(e.Targets, major)
		m.require(err == nil, "exe.targets", "%w", err)
	}
	var places []string
	for _, p := range target.Supported() {
		places = append(places, p.OS, p.String())
	}
	places = slices.Compact(slices.Sorted(slices.Values(places)))
	for i, s := range e.Sidecar {
		key := fmt.Sprintf("exe.sidecar[%d]", i+1)
		canEndName := s.Suffix != "" && payload.IsSafeName("x"+s.Suffix)
		m.require(canEndName, key+".suffix", `must be like "-rg": letters, digits, '.', '_' and '-'`)
		for _, only := range s.Only {
			m.require(slices.Contains(places, only), key+".only", "%q is not one of: %s", only, strings.Join(places, ", "))
		}
	}
}

func (m *mistakes) requireCommandName(key, name string) {
	valid := name == "" || payload.IsSafeName(name)
	m.require(valid, key, "%q cannot name a command; use letters, digits, '.', '_' and '-'", name)
}

// NodeMajor is the major version of the Node that ships.
func (e Exe) NodeMajor() int {
	major, _ := nodedist.Major(e.Node) // Load has checked it.
	return major
}

// Platforms is what "all" means, and what a release must hold.
func (e Exe) Platforms() []target.Platform {
	if e.Targets == nil {
		return target.Default()
	}
	platforms, _ := target.ParseList(e.Targets, e.NodeMajor()) // Load has checked them.
	return platforms
}
