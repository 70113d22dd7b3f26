package release

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe"
	"nodewheel/exe/target"
	"nodewheel/release/config"
	"nodewheel/wheel"
)

// resolveWheels checks the Python side of the project, and returns what builds its wheels.
func (p *Project) resolveWheels(commands []exe.Command, hidden []string) (*wheel.Set, error) {
	c := p.Config
	runtime := wheel.Runtime{
		ExeName: cmp.Or(p.Name, c.Runtime.Name), Name: c.Runtime.Name, Module: c.Runtime.Module,
		ModeEnv: c.Runtime.ModeEnv, DefaultConfig: c.Path(c.Runtime.DefaultConfig),
		Sidecars: sidecarSuffixes(p.programs(target.Supported())), LicenseFiles: c.Paths(c.Runtime.LicenseFiles...),
		Project: c.Path(c.Runtime.Project), SkipHooks: c.Runtime.SkipHooks, NoCommands: c.Runtime.CommandKey == false,
		AllowSecrets: c.Runtime.AllowSecrets, Thin: c.Runtime.IsThin(),
		Tree: wheel.Tree{Root: c.Dir, Hidden: append(c.Paths(ExeDir, WheelDir), hidden...)},
	}
	if runtime.ExeName == "" {
		return nil, p.noName()
	}
	for _, command := range commands {
		runtime.Commands = append(runtime.Commands, command.Name)
	}
	if len(commands) == 0 { // An executable from elsewhere has no entry here, and just the one command.
		runtime.Commands = []string{cmp.Or(c.Runtime.Command, runtime.ExeName)}
	}
	if p.manifest != nil {
		m := p.manifest
		runtime.Summary, runtime.License, runtime.Homepage = m.Description, m.License, m.Homepage
		runtime.Readme = findReadme(p.appDir())
	}
	var sdks []wheel.SDK
	for _, sdk := range c.SDK {
		sdks = append(sdks, wheelSDK(c, sdk))
	}
	return wheel.Load(runtime, sdks)
}

// wheelSDK describes one of a config's SDKs to package wheel.
func wheelSDK(c *config.Config, sdk config.SDK) wheel.SDK {
	return wheel.SDK{
		Project: c.Path(sdk.Project), Wheel: c.Path(sdk.Wheel),
		LicenseFiles: c.Paths(sdk.LicenseFiles...), SkipHooks: sdk.SkipHooks, AllowSecrets: sdk.AllowSecrets,
		RequiresRuntime: sdk.RequiresRuntime, NoCommands: sdk.Commands != nil && !*sdk.Commands,
	}
}

func findReadme(dir string) string {
	items, _ := os.ReadDir(dir)
	isReadme := func(item fs.DirEntry) bool { return strings.EqualFold(item.Name(), "README.md") }
	if i := slices.IndexFunc(items, isReadme); i >= 0 {
		return filepath.Join(dir, items[i].Name())
	}
	return ""
}

// projectNames lists the release's projects on the index, the runtime first. The Python side must be sound.
func (p *Project) projectNames() []string {
	return append([]string{p.wheels.RuntimeName()}, p.wheels.SDKNames()...)
}

// pythonProjects lists the folders of the team's own Python packages.
func (p *Project) pythonProjects() []string {
	dirs := p.Config.Paths(p.Config.Runtime.Project)
	for _, sdk := range p.Config.SDK {
		dirs = append(dirs, p.Config.Path(sdk.Project))
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// unconfiguredPython warns of a Python project that is likely an SDK. Without a config it gets no wheel,
// and the executable's wheel may take its name.
func (p *Project) unconfiguredPython() (warnings []string) {
	if p.hasConfig() {
		return nil
	}
	for _, file := range glob(p.Config.Dir, "{[!.]*,python/*}/pyproject.toml") {
		warnings = append(warnings, fmt.Sprintf("the Python project in %s gets no wheel, because there is no %s; "+
			"run `nodewheel init` to release it as an SDK", filepath.Dir(file), config.FileName))
	}
	return warnings
}

// hasPython reports a project with packages of its own, which every build keeps ready for local development.
func (p *Project) hasPython() bool { return len(p.Config.SDK) > 0 || p.Config.Runtime.Project != "" }
