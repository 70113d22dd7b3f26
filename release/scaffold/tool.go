package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/release/config"
	"nodewheel/release/wrapper"
	"nodewheel/tagging"
)

// wrapperManifest is the package.json of a project around a tool.
type wrapperManifest struct {
	Name         string            `json:"name"`
	Version      string            `json:"version,omitempty"`
	Private      bool              `json:"private"`
	Description  string            `json:"description,omitempty"`
	License      string            `json:"license,omitempty"`
	Homepage     string            `json:"homepage,omitempty"`
	Files        []string          `json:"files"` // empty, so that nothing else in the folder ships
	Dependencies map[string]string `json:"dependencies,omitempty"`
	AllowScripts map[string]bool   `json:"allowScripts,omitempty"`
}

// Tool writes a locked project in dir around a published package. spec has passed wrapper.CheckSpec.
func Tool(ctx context.Context, c *cache.Cache, dir, spec string, choices Choices) (*Result, error) {
	names := []string{config.FileName, wrapper.ManifestName, wrapper.LockName}
	if choices.PreCommit {
		names = append(names, hooksName, setupName)
	}
	if err := refuseExisting(dir, names...); err != nil {
		return nil, err
	}
	source := nodedist.Source{Version: target.DefaultNode}
	scratch, err := wrapper.NewScratch(ctx, c, dir, source)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	name, versions := npm.SplitSpec(spec)
	project := wrapperManifest{
		Name: safeName(path.Base(name)) + "-wheel", Private: true, Files: []string{},
		Dependencies: map[string]string{name: cmp.Or(versions, "latest")},
	}
	if err := project.writeTo(scratch.Dir); err != nil {
		return nil, err
	}
	offers := scratch.AskFor(ctx, plugins(choices.With))
	defer offers.Close()
	if err := scratch.Resolve(ctx, "--"+wrapper.ShallowInstall); err != nil {
		return nil, err
	}
	tool, err := scratch.Tool(ctx, name)
	if err != nil {
		return nil, err
	}
	result := &Result{}
	s, err := toolSettings(tool, result)
	if err != nil {
		return nil, err
	}
	s.RuntimeName, s.Thin = choices.Name, choices.Thin
	if choices.PreCommit && s.Follow == "" {
		return nil, fmt.Errorf("a hook finds its wheel by the tool's version, and Python cannot spell %s; "+
			"name another version, or leave out --pre-commit", tool.Version)
	}
	if err := project.describe(ctx, scratch, tool, result); err != nil {
		return nil, err
	}
	if err := project.writeTo(scratch.Dir); err != nil {
		return nil, err
	}
	if _, err := scratch.Bundle(ctx, tool, offers, "--"+wrapper.ShallowInstall); err != nil {
		return nil, err
	}
	source.Dir = scratch.Dir
	more, err := s.fitNode(ctx, c, source, tool, result)
	if err != nil {
		return nil, err
	}
	if choices.PreCommit {
		more = append(more, s.hookFiles(name)...)
	}
	result.Files, err = writeWrapper(dir, scratch.Dir, s, more)
	return result, err
}

func plugins(specs []string) (list []wrapper.Plugin) {
	for _, spec := range specs {
		name, versions := npm.SplitSpec(spec)
		list = append(list, wrapper.Plugin{Name: name, Versions: versions})
	}
	return list
}

// fitNode chooses another Node if the tool needs one, and then returns its lock file.
func (s *settings) fitNode(
	ctx context.Context, c *cache.Cache, source nodedist.Source, tool *wrapper.Tool, result *Result,
) ([]file, error) {
	platforms, err := target.ParseList(s.Targets, 0)
	if err != nil {
		return nil, err
	}
	node, err := tool.OtherNode(ctx, c, source, platforms, s.Thin)
	if node == nil || err != nil {
		return nil, err
	}
	s.Node = node.Version
	result.notef("%s needs Node %s, so exe.node is %s", tool.Name, tool.Manifest.Node, node.Version)
	if len(node.Lacking) > 0 {
		s.Targets = slices.DeleteFunc(s.Targets, func(name string) bool { return slices.Contains(node.Lacking, name) })
		result.notef("exe.targets leaves out %s, for which the registry has no such Node; "+
			"exe.node-mirror can take it from Node's official downloads", strings.Join(node.Lacking, " and "))
	}
	return []file{{name: config.LockName, text: string(node.Lock)}}, nil
}

// describe pins the tool, and copies what its own package.json says of it.
func (m *wrapperManifest) describe(ctx context.Context, scratch *wrapper.Scratch, tool *wrapper.Tool, result *Result) error {
	about := tool.Manifest
	m.Version, m.Dependencies[tool.Name] = tool.Version, tool.Version
	m.Description, m.License, m.Homepage = about.Description, about.License, about.Homepage
	if !about.HasInstallScript() {
		return nil
	}
	m.AllowScripts = map[string]bool{tool.Name: true} // The tool was asked for by name; its dependencies were not.
	ignored, err := scratch.NPM(ctx, "config", "get", "ignore-scripts")
	// With platform packages, the script is seldom more than a short cut to their program.
	if strings.TrimSpace(ignored) == "true" && len(about.OptionalDependencies) == 0 {
		result.notef("npm's ignore-scripts will skip the install script of %s; "+
			"if that fetches its program, build with npm_config_ignore_scripts=false", tool.Name)
	}
	return err
}

func (m wrapperManifest) writeTo(dir string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(m); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, wrapper.ManifestName), text.Bytes(), 0o600)
}

func toolSettings(tool *wrapper.Tool, result *Result) (settings, error) {
	s := settings{Name: exeName(tool.Manifest, tool.Name), SetName: true}
	s.setTargets(tool.Platforms())
	commands, unfit := tool.Commands()
	for _, name := range unfit {
		result.notef("left out %q, which cannot name a console command", name)
	}
	switch {
	case len(commands) == 0:
		return s, fmt.Errorf(`%s@%s has no command in its "bin", so there is nothing to run; `+
			"its command line may be a package of its own", tool.Name, tool.Version)
	case len(s.Targets) == 0:
		return s, fmt.Errorf("%s@%s runs on none of the platforms that nodewheel builds for", tool.Name, tool.Version)
	}
	s.Commands, s.Command = commands, mainCommand(commands, s.Name)
	if tagging.CanFollow(tool.Version) {
		s.Follow, s.Prereleases = wrapper.Scheme+tool.Name, tagging.IsPrerelease(tool.Version)
	} else {
		result.notef("a Python version cannot spell %s, so the config has no tag.follow, and you choose each version",
			tool.Version)
	}
	return s, nil
}

func writeWrapper(dir, scratch string, s settings, more []file) ([]string, error) {
	settingsFile, err := s.file()
	if err != nil {
		return nil, err
	}
	all := []file{settingsFile}
	for _, name := range []string{wrapper.ManifestName, wrapper.LockName} {
		text, err := os.ReadFile(filepath.Join(scratch, name))
		if err != nil {
			return nil, err
		}
		all = append(all, file{name: name, text: string(text)})
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	const npmrc = "# Keeps the tool's dependencies below it, as a global install does.\n" +
		wrapper.ShallowInstall + "\n"
	return write(dir, append(slices.Concat(all, more),
		file{name: ".npmrc", text: npmrc, extend: true},
		file{name: ".gitignore", text: "node_modules/\n", extend: true})...)
}
