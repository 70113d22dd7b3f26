package wheel

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"nodewheel/exe/target"
	"nodewheel/internal/setting"
	"nodewheel/internal/textfile"
	"nodewheel/wheel/locator"
	"nodewheel/wheel/metadata"
)

// A Runtime describes the package that carries the executable. Only ExeName is required.
type Runtime struct {
	ExeName  string
	Name     string   // default: Project's name, or else ExeName, plus -runtime-bin when there is an SDK
	Module   string   // default: Project's package, or else Name as acme_runtime
	Commands []string // the first is the executable's default. Default: ExeName
	ModeEnv  string   // default: Module as ACME_RUNTIME_MODE

	Thin       bool // the wheels hold the app as plain files
	NoCommands bool // installers put none of Commands on PATH

	// These describe a generated package. A value that PyPI would refuse is mended or left out.
	Summary, License, Homepage string
	Readme                     string // a Markdown file

	DefaultConfig string
	Sidecars      map[target.Platform][]string // the suffixes that each platform must have
	LicenseFiles  []string
	AllowSecrets  []string // patterns of files that ship though they look like credentials
	Project       string   // a folder whose pyproject.toml and module replace the generated ones
	SkipHooks     bool
	Tree          Tree // of the SDKs too
}

// A RuntimePackage is a Runtime with its defaults filled in.
type RuntimePackage struct {
	Settings   locator.Settings
	ConfigFile string      // the default config on disk, or ""
	Own        *OwnProject // nil for a generated package

	pythonPackage
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	notInName    = regexp.MustCompile(`\W+`)
)

func loadRuntime(r Runtime, hasSDK bool) (loaded *RuntimePackage, err error) {
	loaded = &RuntimePackage{ConfigFile: r.DefaultConfig}
	loaded.key, loaded.noCommands = "runtime", r.NoCommands
	if r.Project != "" {
		if r.Module, err = loaded.loadOwnProject(r); err != nil {
			return nil, err
		}
	} else {
		if r.Name == "" {
			r.Name = r.ExeName
			if hasSDK {
				r.Name += "-runtime-bin"
			}
		}
		if err := metadata.CheckName(r.Name); err != nil {
			return nil, setting.Errorf("runtime.name", "%w", err)
		}
		r.Module = cmp.Or(r.Module, DefaultModule(r.Name))
		loaded.origin = "[runtime]"
		if loaded.core, err = generatedCore(r); err != nil {
			return nil, err
		}
	}
	loaded.licenses, loaded.allowSecrets = r.LicenseFiles, r.AllowSecrets
	loaded.Settings = locator.Settings{
		Project: loaded.core.Name, Module: r.Module, ExeName: r.ExeName, Commands: r.Commands, Sidecars: r.Sidecars,
		ModeEnv: cmp.Or(r.ModeEnv, strings.ToUpper(notInName.ReplaceAllString(r.Module, "_"))+"_MODE"),
	}
	if len(r.Commands) == 0 {
		loaded.Settings.Commands = []string{r.ExeName}
	}
	if r.DefaultConfig != "" {
		loaded.Settings.DefaultConfig = filepath.Base(r.DefaultConfig)
	}
	return loaded, loaded.check()
}

// DefaultModule ends in _runtime, so that a tool named like a module of Python's own, such as json, can be imported.
func DefaultModule(name string) string {
	module := strings.TrimSuffix(strings.TrimSuffix(metadata.EscapeName(name), "_bin"), "_runtime") + "_runtime"
	if metadata.CheckModule(module) != nil {
		return "_" + module // it starts with a digit
	}
	return module
}

func generatedCore(r Runtime) (metadata.Core, error) {
	summary := []rune(strings.Join(strings.FieldsFunc(r.Summary, isBlank), " "))
	core := metadata.Core{
		Name: r.Name, RequiresPython: locator.RequiresPython,
		Summary: cmp.Or(string(summary[:min(len(summary), metadata.MaxSummary)]),
			"The "+r.ExeName+" executable"),
		Classifiers: []string{
			"Programming Language :: JavaScript", "Programming Language :: Python :: 3", "Typing :: Typed",
		},
		DescriptionContentType: "text/markdown",
	}
	page := Page{License: r.License, URLs: map[string]string{"Homepage": r.Homepage}}
	if r.Readme != "" {
		text, err := textfile.Read(r.Readme)
		if err != nil {
			return core, err
		}
		page.Description = string(text)
	}
	page.fill(&core)
	hasReadme := strings.TrimSpace(core.Description) != ""
	if !hasReadme && r.Thin {
		core.Description = fmt.Sprintf("# %s\n\n%s\n\nThis package carries the `%s` app. If that needs Node, it comes from `%s`.\n",
			r.Name, core.Summary, r.ExeName, locator.NodeProject)
	} else if !hasReadme {
		core.Description = fmt.Sprintf("# %s\n\n%s\n\nThis package carries the `%s` executable, "+
			"and needs nothing else to run it.\n", r.Name, core.Summary, r.ExeName)
	}
	return core, nil
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func (r *RuntimePackage) check() error {
	s := r.Settings
	if err := metadata.CheckModule(s.Module); err != nil {
		return setting.Errorf("runtime.module", "%w", err)
	}
	if !variableName.MatchString(s.ModeEnv) {
		return setting.Errorf("runtime.mode-env", "%q is not a variable's name: use letters, digits and '_'", s.ModeEnv)
	}
	for _, command := range s.Commands {
		err := metadata.CheckCommand(command)
		if err != nil && !r.noCommands {
			return setting.Errorf("runtime.command", "%w; choose another", err)
		}
	}
	isTaken := slices.Contains([]string{locator.CarrierFolder, IgnoreFile}, s.DefaultConfig)
	if isTaken || r.programNames()[s.DefaultConfig] {
		return setting.Errorf("runtime.default-config", "the runtime package has its own %q; rename the file",
			s.DefaultConfig)
	}
	return nil
}

// CheckConfigFile looks for the default config, which the app's build may make.
func (r *RuntimePackage) CheckConfigFile() error {
	if r.ConfigFile == "" {
		return nil
	}
	return checkFiles("runtime.default-config", r.ConfigFile)
}

// programNames are the names in runtime/ of every platform's executable, sidecars and aliases.
func (r *RuntimePackage) programNames() map[string]bool {
	names := map[string]bool{}
	for _, p := range target.Supported() {
		l := r.InPackage(p)
		for _, name := range append(l.Sidecars, l.Executable) {
			names[name] = true
		}
		if len(l.Aliases) > 0 {
			names[locator.AliasFolder(p)] = true
		}
	}
	return names
}
