package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/npm"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/release/config"
)

// Config writes a config for the app in dir, or in a folder below it. Where the package.json files leave open which
// is the app or what starts it, the config shows the choices as comments.
func Config(dir string, choices Choices) (*Result, error) {
	if err := refuseExisting(dir, config.FileName); err != nil {
		return nil, err
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("%w; name the app's folder with -C", err)
	}
	packages, pythons := survey(dir)
	apps, err := findApps(dir, packages)
	if err != nil {
		return nil, err
	}
	result, manifest := &Result{Incomplete: len(apps) > 1 || !apps[0].HasBin}, apps[0].manifest
	s := settings{Apps: apps, Name: exeName(manifest, filepath.Base(filepath.Join(dir, apps[0].Dir)))}
	s.Command = mainCommand(manifest.Bin, s.Name)
	s.setTargets(target.Supported())
	if len(apps) > 1 {
		result.notef("%d packages could be the app; choose one with app.dir, as the config shows", len(apps))
	} else if !apps[0].HasBin {
		result.notef(`package.json has no "bin"; set app.entry to the file that you run with node, as the config shows`)
	}
	if err := s.addPython(dir, pythons, result); err != nil {
		return nil, err
	}
	if len(apps) == 1 {
		s.settleName(manifest)
	}
	if choices.Name != "" && s.RuntimeProject != "" {
		return nil, fmt.Errorf("the pyproject.toml in %s names the project already; change it there, "+
			"and leave out --name", s.RuntimeProject)
	}
	if choices.Thin && s.RuntimeProject != "" {
		return nil, fmt.Errorf("the package in %s looks for an executable, which a thin wheel lacks; leave out --thin",
			s.RuntimeProject)
	}
	s.RuntimeName, s.Thin = cmp.Or(choices.Name, s.RuntimeName), choices.Thin
	f, err := s.file()
	if err != nil {
		return nil, err
	}
	result.Files, err = write(dir, f)
	return result, err
}

// settleName keeps the wheel's commands as they are without a config. exe.name would rename one, so it is set only
// where the package's name cannot serve. A better name than the default goes to the project on the index alone.
func (s *settings) settleName(m *npm.Manifest) {
	byDefault := path.Base(m.Name)
	switch {
	case m.Name == "" || !payload.IsSafeName(byDefault):
		s.Name, s.SetName = safeName(s.Command), true
	case s.Name == byDefault || s.RuntimeName != "":
	case len(s.SDKs) > 0:
		s.RuntimeName = s.Name + "-runtime-bin"
	default:
		s.RuntimeName = s.Name
	}
}

// foreignFolders hold other people's projects, or ones that are not released.
var foreignFolders = []string{
	"node_modules", "venv", "site-packages", "vendor", "third_party", "dist", "build", "docs", "templates",
	"test", "tests", "__tests__", "testdata", "fixtures", "example", "examples", "benchmarks",
}

const surveyDepth = 4

// survey lists the folders near the top of dir that hold a package.json, and those that hold a pyproject.toml.
func survey(dir string) (packages, pythons []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
		unreleased := strings.HasPrefix(path.Base(name), ".") || slices.Contains(foreignFolders, path.Base(name))
		switch {
		case err != nil:
			return fs.SkipDir // What cannot be read holds no project of the user's.
		case name == ".":
		case item.IsDir() && (unreleased || strings.Count(name, "/") >= surveyDepth):
			return fs.SkipDir
		case item.Name() == "package.json":
			packages = append(packages, path.Dir(name))
		case item.Name() == "pyproject.toml":
			pythons = append(pythons, path.Dir(name))
		}
		return nil
	})
	return packages, pythons
}

// An app is a package that could be the one to release.
type app struct {
	Dir, Build string
	HasBin     bool
	Entry      string // a suggestion, for a package without "bin"

	manifest *npm.Manifest
}

// findApps lists the candidates. A package in dir itself is the app, unless it is only a workspace's root. Below it,
// packages with commands come before all others.
func findApps(dir string, packages []string) ([]app, error) {
	if len(packages) == 0 {
		return nil, errors.New("there is no package.json in " + dir + "; run init in the app's folder, " +
			"or wrap a published tool with `nodewheel init npm:PACKAGE`")
	}
	var withBin, others []app
	for _, folder := range packages {
		project, err := npm.FindProject(filepath.Join(dir, folder))
		if err != nil {
			return nil, err
		}
		m, entry := project.App, findEntry(project.AppDir, project.App)
		found := app{
			Dir: folder, Build: buildCommand(project), HasBin: len(m.Bin) > 0,
			Entry: cmp.Or(entry, "FILE.js"), manifest: m,
		}
		workspace := len(m.Workspaces) > 0 || files.Exists(dir, folder, "pnpm-workspace.yaml")
		canRun := found.HasBin || entry != "" && !workspace
		switch {
		case len(packages) == 1, folder == "." && canRun:
			return []app{found}, nil
		case found.HasBin:
			withBin = append(withBin, found)
		case folder != ".":
			others = append(others, found)
		}
	}
	if len(withBin) > 0 {
		return withBin, nil
	}
	return others, nil
}

var startsNode = regexp.MustCompile(`(?:^|\s)node(?:\s+--?[\w-]+(?:=\S+)?)*\s+([\w./-]+\.[cm]?[jt]s)(?:\s|$)`)

// findEntry suggests the file that starts a package with no "bin". A build may have yet to write it.
func findEntry(dir string, m *npm.Manifest) string {
	if match := startsNode.FindStringSubmatch(m.Scripts["start"]); match != nil {
		return path.Clean(match[1])
	}
	candidates := []string{
		"cli.js", "index.js", "index.mjs", "main.js", "server.js", "app.js",
		"src/cli.js", "src/index.js", "src/main.js",
	}
	if m.Main != "" {
		candidates = append([]string{m.Main, m.Main + ".js", m.Main + "/index.js"}, candidates...)
		if m.Scripts["build"] != "" && path.Ext(m.Main) != "" {
			return m.Main
		}
	}
	for _, candidate := range candidates {
		info, err := os.Stat(filepath.Join(dir, candidate))
		if err == nil && !info.IsDir() {
			return candidate
		}
	}
	return ""
}

// buildCommand also builds the workspace packages that the app depends on.
func buildCommand(p *npm.Project) string {
	run := p.Manager.Tool() + " run build"
	up, _ := filepath.Rel(p.AppDir, p.Root) // Both are absolute.
	switch {
	case up != "." && p.RootManifest.Scripts["build"] != "":
		return "cd " + filepath.ToSlash(up) + " && " + run
	case p.App.Scripts["build"] == "":
		return ""
	case up != "." && p.Manager == npm.PNPM:
		return `pnpm --filter "{.}..." run build` // Windows' shell knows no single quotes.
	case up != "." && p.Manager == npm.Berry:
		return "yarn workspaces foreach --recursive --topological-dev run build"
	}
	return run
}

// exeName is the package's name without its scope, unless that leaves only a word such as "cli".
func exeName(m *npm.Manifest, fallback string) string {
	name := path.Base(cmp.Or(m.Name, fallback))
	if strings.HasPrefix(m.Name, "@") || m.Name == "" {
		scope := strings.TrimPrefix(path.Dir(m.Name), "@")
		if m.Bin[name] == "" && m.Bin[scope] != "" {
			name = scope
		}
		name = mainCommand(m.Bin, name)
	}
	return safeName(name)
}

func mainCommand(bin map[string]string, name string) string {
	if len(bin) == 0 || bin[name] != "" {
		return name
	}
	return slices.Min(slices.Collect(maps.Keys(bin)))
}
