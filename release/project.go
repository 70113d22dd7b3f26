// Package release takes a project from its config to published wheels. The command line and the
// Mage targets are doors to it.
//
// Load resolves the settings into a Project. Project.Plan makes every check that writes nothing, and
// lists the Artifacts. Plan.Run stages, audits and commits them. Check, Smoke and Publish then work
// from the finished wheels alone.
package release

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"nodewheel/exe"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/setting"
	"nodewheel/release/config"
	"nodewheel/tagging"
	"nodewheel/wheel"
)

// ToolVersion is nodewheel's own version. Wheels record it, so it must not depend on how nodewheel was installed.
const ToolVersion = "0.2.0"

// The default output folders, in a project's Home.
const (
	ExeDir   = "dist-exe"
	WheelDir = "dist-python"
)

// A Project is a config with every default filled in. Nothing changes it after Load.
type Project struct {
	Config *config.Config // its Dir is the root of the sources
	Home   string         // the root of the outputs
	Name   string         // of the executable; "" if nothing gives one

	manifest *npm.Manifest // nil without a package.json: wheels can be made of any executable

	// Each side keeps its own error, since most commands need only one of them, or neither.
	app       exe.App
	appErr    error
	wheels    *wheel.Set
	wheelsErr error
}

// Load reads the project in dir.
func Load(dir string) (*Project, error) { return load(dir, dir, "") }

// load reads the sources in dir, for outputs in home. fallbackName serves where they name nothing.
// hidden are paths that no Python backend may see.
func load(dir, home, fallbackName string, hidden ...string) (p *Project, err error) {
	// Git and Node both go by real paths. Package config reports a folder that is not there.
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	p = &Project{}
	if p.Config, err = config.Load(dir); err != nil {
		return nil, err
	}
	if p.Home, err = filepath.Abs(home); err != nil {
		return nil, err
	}
	c := p.Config
	for i, sdk := range c.SDK {
		// A wheel that is handed in may lie outside the repository, where a fresh checkout does not reach.
		if sdk.Wheel != "" && !filepath.IsAbs(sdk.Wheel) && !files.Within(git.Root(c.Dir), c.Path(sdk.Wheel)) {
			c.SDK[i].Wheel = filepath.Join(p.Home, sdk.Wheel)
		}
	}
	if files.Exists(p.appDir(), "package.json") {
		if p.manifest, err = npm.ReadManifest(p.appDir()); err != nil {
			return nil, err
		}
	}
	if p.manifest == nil {
		p.Name = c.Runtime.Command
	} else if p.manifest.Name != "" {
		p.Name = path.Base(p.manifest.Name)
	}
	p.Name = cmp.Or(c.Exe.Name, p.Name)
	if p.Name == "" && c.Runtime.Name == "" {
		p.Name = fallbackName
	}
	commands, commandsErr := p.resolveCommands()
	p.app, p.appErr = p.resolveApp(commands, commandsErr)
	p.wheels, p.wheelsErr = p.resolveWheels(commands, hidden)
	return p, nil
}

func (p *Project) appDir() string { return p.Config.Path(p.Config.App.Dir) }

func (p *Project) hasConfig() bool { return files.Exists(p.Config.Path(config.FileName)) }

func (p *Project) exeDir() string { return filepath.Join(p.Home, ExeDir) }

// WheelDir is dir, or the default folder of wheels if dir is "".
func (p *Project) WheelDir(dir string) string { return cmp.Or(dir, filepath.Join(p.Home, WheelDir)) }

// Platforms reads the value of --targets: "" for the host, "all", or a list with commas.
func (p *Project) Platforms(list string) ([]target.Platform, error) {
	if list == "" {
		host, err := target.Host()
		return []target.Platform{host}, err
	}
	if strings.EqualFold(strings.TrimSpace(list), "all") {
		return p.Config.Exe.Platforms(), nil
	}
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	return target.ParseList(names, p.Config.Exe.NodeMajor())
}

// TagRules says which tags are this project's releases.
func (p *Project) TagRules() tagging.Rules {
	tag := p.Config.Tag
	return tagging.Rules{
		Prefix: tag.Prefix, Prereleases: tag.Prereleases, Match: p.Config.Path(tag.Match), Follow: p.upstream(),
	}
}

func (p *Project) noName() error {
	if p.manifest == nil {
		return p.noManifest()
	}
	return setting.Errorf("exe.name", `package.json has no "name" to take it from; set one or the other`)
}

func (p *Project) noManifest() error {
	for dir := p.Config.Dir; !p.hasConfig() && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if files.Exists(dir, config.FileName) {
			return fmt.Errorf("%s is inside the project in %s; run nodewheel there, or name it with -C", p.Config.Dir, dir)
		}
	}
	missing := errors.New("there is no package.json in " + p.appDir() +
		"; run nodewheel in the app's folder or name it with -C, set app.dir in " + config.FileName +
		", or start a project with `nodewheel init npm:PACKAGE`")
	if p.Config.App.Dir != "." {
		return &setting.Error{Key: "app.dir", Err: missing}
	}
	return missing
}
