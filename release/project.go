// Package release takes a project from its config to published wheels: plan, build, check, publish.
// The command line and the Mage targets are doors to it.
package release

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/release/config"
	"nodewheel/tagging"
	"nodewheel/wheel"
)

// ToolVersion is nodewheel's own version. Wheels record it, so it must not depend on how nodewheel was installed.
const ToolVersion = "0.1.0"

// The default output folders, beside the config.
const (
	ExeDir   = "dist-exe"
	WheelDir = "dist-python"
)

// A Project is a config, and the app that it describes.
type Project struct {
	Config *config.Config
	Name   string // of the executable; "" if nothing gives one

	manifest *npm.Manifest // nil without a package.json: wheels can be made of any executable
}

// Load reads the project in dir.
func Load(dir string) (*Project, error) {
	c, err := config.Load(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Config: c, Name: c.Exe.Name}
	if _, err := os.Stat(filepath.Join(p.appDir(), "package.json")); errors.Is(err, fs.ErrNotExist) {
		p.Name = cmp.Or(p.Name, c.Runtime.Command)
		return p, nil
	}
	if p.manifest, err = npm.ReadManifest(p.appDir()); err != nil {
		return nil, err
	}
	if p.Name == "" && p.manifest.Name != "" {
		p.Name = path.Base(p.manifest.Name)
	}
	return p, nil
}

func (p *Project) appDir() string { return p.Config.Path(p.Config.App.Dir) }

// WheelDir is dir, or the default folder of wheels if dir is "".
func (p *Project) WheelDir(dir string) string { return cmp.Or(dir, p.Config.Path(WheelDir)) }

// Platforms reads the value of --targets: "" for the host, "all", or a list with commas.
func (p *Project) Platforms(list string) ([]target.Platform, error) {
	if list == "" {
		host, err := target.Host()
		return []target.Platform{host}, err
	}
	if strings.EqualFold(strings.TrimSpace(list), "all") {
		return p.Config.Targets()
	}
	return target.ParseList(strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }), p.NodeMajor())
}

// NodeMajor is the major version of the Node that ships.
func (p *Project) NodeMajor() int {
	major, _ := nodedist.Major(p.Config.Exe.Node) // Load has checked it.
	return major
}

// TagRules says which tags are this project's releases.
func (p *Project) TagRules() tagging.Rules {
	tag := p.Config.Tag
	return tagging.Rules{Prefix: tag.Prefix, Prereleases: tag.Prereleases, Match: p.Config.Path(tag.Match)}
}

func (p *Project) version(ctx context.Context, tag string) (tagging.Version, error) {
	return tagging.Resolve(ctx, tagging.Request{Dir: p.Config.Dir, Rules: p.TagRules(), Tag: tag, CITag: ci.Detect(os.Getenv).Tag})
}

// Wheels checks the Python side of the project, and returns what builds its wheels.
func (p *Project) Wheels() (*wheel.Set, error) {
	c := p.Config
	runtime := wheel.Runtime{
		ExeName: cmp.Or(p.Name, c.Runtime.Name), Name: c.Runtime.Name, Module: c.Runtime.Module, ModeEnv: c.Runtime.ModeEnv,
		DefaultConfig: c.Path(c.Runtime.DefaultConfig), Sidecars: p.sidecarSuffixes(), LicenseFiles: p.paths(c.Runtime.LicenseFiles),
		Project: c.Path(c.Runtime.Project), SkipHooks: c.Runtime.SkipHooks,
	}
	if runtime.ExeName == "" {
		return nil, p.noName()
	}
	// An executable from elsewhere has no entry here, and just the one command.
	runtime.Commands = []string{cmp.Or(c.Runtime.Command, runtime.ExeName)}
	if commands, err := p.commands(); err == nil {
		runtime.Commands = nil
		for _, command := range commands {
			runtime.Commands = append(runtime.Commands, command.Name)
		}
	}
	if m := p.manifest; m != nil {
		runtime.Summary, runtime.License, runtime.Homepage, runtime.Readme = m.Description, m.License, m.Homepage, p.readme()
	}
	var sdks []wheel.SDK
	for _, sdk := range c.SDK {
		sdks = append(sdks, wheel.SDK{Project: c.Path(sdk.Project), Wheel: c.Path(sdk.Wheel), LicenseFiles: p.paths(sdk.LicenseFiles), SkipHooks: sdk.SkipHooks})
	}
	return wheel.Load(runtime, sdks)
}

func (p *Project) noName() error {
	if p.manifest == nil {
		return p.noManifest()
	}
	return p.Config.Errorf("exe.name", `package.json has no "name" to take it from; set one or the other`)
}

func (p *Project) noManifest() error {
	return errors.New("there is no package.json in " + p.appDir() + "; run nodewheel in the app's folder or name it with -C, " +
		"set app.dir in " + config.FileName + ", or start a project with `nodewheel init npm:PACKAGE`")
}

func (p *Project) paths(written []string) (absolute []string) {
	for _, path := range written {
		absolute = append(absolute, p.Config.Path(path))
	}
	return absolute
}

func (p *Project) readme() string {
	items, _ := os.ReadDir(p.appDir())
	if i := slices.IndexFunc(items, func(item fs.DirEntry) bool { return strings.EqualFold(item.Name(), "README.md") }); i >= 0 {
		return filepath.Join(p.appDir(), items[i].Name())
	}
	return ""
}
