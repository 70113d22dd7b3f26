package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/exe/target"
	"nodewheel/wheel/platform"
)

// The values of runtime.layout.
const (
	executableLayout = "executable"
	ThinLayout       = "thin"
)

// Runtime is the wheels that hold the app.
type Runtime struct {
	Name          string            `toml:"name" doc:"The project's name on the index."`
	Layout        string            `toml:"layout" jsonschema:"enum=executable,enum=thin" doc:"With thin, the wheels hold the app as plain files, and Node comes from another wheel."`
	Module        string            `toml:"module" doc:"The Python module that finds the executable."`
	CommandKey    any               `toml:"command" jsonschema:"oneof_type=string;boolean" doc:"The command that pip installs, or false."`
	DefaultConfig string            `toml:"default-config" doc:"A file to ship in the module's runtime folder."`
	ModeEnv       string            `toml:"mode-env" doc:"The variable that chooses between exe and node."`
	Project       string            `toml:"project" doc:"Your own package's folder, in place of a generated one."`
	LicenseFiles  []string          `toml:"license-files" doc:"More licence files."`
	AllowSecrets  []string          `toml:"allow-secrets" doc:"Patterns of files in the wheel that look like credentials, and may ship."`
	SkipHooks     bool              `toml:"skip-hooks" doc:"Build the project without hatchling's build hooks."`
	PlatformTags  map[string]string `toml:"platform-tags" doc:"A tag for each platform, in place of the derived one."`

	Command string `toml:"-"` // the name in CommandKey, if it has one
}

// An SDK is a pure Python package that pins the runtime.
type SDK struct {
	Project         string   `toml:"project" doc:"The folder of its pyproject.toml or setup.py."`
	Wheel           string   `toml:"wheel" doc:"A wheel that you built, as dist/acme_sdk-*.whl, in place of project."`
	LicenseFiles    []string `toml:"license-files" doc:"More licence files."`
	AllowSecrets    []string `toml:"allow-secrets" doc:"Patterns of files in the wheel that look like credentials, and may ship."`
	SkipHooks       bool     `toml:"skip-hooks" doc:"Build it without hatchling's build hooks."`
	RequiresRuntime *bool    `toml:"requires-runtime" doc:"With false, the pinned runtime stays in an extra. Default: true."`
	Commands        *bool    `toml:"commands" doc:"With false, this SDK is never the wheel that installs the app's commands."`
}

// Smoke is the test of installed wheels.
type Smoke struct {
	Run string   `toml:"run" doc:"A shell command that tries the installed wheels."`
	Env []string `toml:"env" doc:"The names of variables that it gets from your environment, such as API_KEY."`
}

func (c *Config) checkPython(m *mistakes) {
	name, isName := c.Runtime.CommandKey.(string)
	c.Runtime.Command = name
	m.require(isName || c.Runtime.CommandKey == nil || c.Runtime.CommandKey == false, "runtime.command",
		"must be a command's name, or false to install none")
	c.Runtime.Layout = strings.ToLower(c.Runtime.Layout)
	m.require(slices.Contains([]string{"", executableLayout, ThinLayout}, c.Runtime.Layout), "runtime.layout",
		"must be %q or %q", executableLayout, ThinLayout)
	m.require(!c.Runtime.IsThin() || c.Runtime.Project == "", "runtime.layout", "a thin wheel has no executable for "+
		"the locator in runtime.project to find; make that package an [[sdk]], or use layout = %q", executableLayout)
	m.requireCommandName("runtime.command", c.Runtime.Command)
	for _, name := range slices.Sorted(maps.Keys(c.Runtime.PlatformTags)) {
		p, err := target.ParsePlatform(name)
		if err == nil {
			err = platform.CheckStated(p, c.Runtime.PlatformTags[name])
		}
		m.require(err == nil, "runtime.platform-tags."+name, "%w", err)
	}
	m.requireSecretPatterns("runtime", c.Runtime.AllowSecrets)
	for i, sdk := range c.SDK {
		key := fmt.Sprintf("sdk[%d]", i+1)
		m.require(sdk.Project != "" || sdk.Wheel != "", key, "needs `project`, the folder of its pyproject.toml")
		m.requireSecretPatterns(key, sdk.AllowSecrets)
	}
}

func (m *mistakes) requireSecretPatterns(table string, patterns []string) {
	for _, pattern := range patterns {
		m.require(pattern != "" && doublestar.ValidatePattern(pattern), table+".allow-secrets",
			`%q is not a pattern of paths in the wheel, such as "acme/certs/*.pem"`, pattern)
	}
}

// IsThin reports wheels that hold the app as plain files.
func (r Runtime) IsThin() bool { return r.Layout == ThinLayout }

// PlatformTag is the tag stated for a platform, or "".
func (r Runtime) PlatformTag(p target.Platform) string {
	for name, tag := range r.PlatformTags {
		named, _ := target.ParsePlatform(name) // Load has checked it.
		if named == p {
			return tag
		}
	}
	return ""
}
