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
	"nodewheel/internal/files"
	"nodewheel/release/config"
)

// Config writes a config for the app in dir, or in a folder below it.
func Config(dir string) (*Result, error) {
	if err := refuseExisting(dir, config.FileName); err != nil {
		return nil, err
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("%w; name the app's folder with -C", err)
	}
	result := &Result{}
	packages, pythons := survey(dir)
	appDir, others, err := chooseApp(dir, packages)
	if err != nil {
		return nil, err
	}
	if len(others) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("took %s for the app; set app.dir if it is one of: %s", appDir, strings.Join(others, ", ")))
	}
	project, err := npm.FindProject(filepath.Join(dir, appDir))
	if err != nil {
		return nil, err
	}
	s := settings{Build: buildCommand(project), Name: exeName(project.App, filepath.Base(project.AppDir))}
	if appDir != "." {
		s.Dir = appDir
	}
	s.Command = mainCommand(project.App.Bin, s.Name)
	if len(project.App.Bin) == 0 {
		if s.Entry = findEntry(project.AppDir, project.App); s.Entry == "" {
			return nil, fmt.Errorf(`cannot tell which file starts the app; name it in the "bin" of %s`, filepath.Join(dir, appDir, "package.json"))
		}
	}
	notes, err := s.addPython(dir, pythons)
	if err != nil {
		return nil, err
	}
	result.Notes = append(result.Notes, notes...)
	f, err := s.file()
	if err != nil {
		return nil, err
	}
	result.Files, err = write(dir, f)
	return result, err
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

// chooseApp prefers dir itself, then a package below it that has a command, then one that has an entry.
func chooseApp(dir string, packages []string) (app string, others []string, err error) {
	ranks := map[string]int{}
	for _, folder := range packages {
		m, err := npm.ReadManifest(filepath.Join(dir, folder))
		if err != nil {
			return "", nil, err
		}
		workspace := len(m.Workspaces) > 0 || files.Exists(dir, folder, "pnpm-workspace.yaml") && len(packages) > 1
		runs := findEntry(filepath.Join(dir, folder), m) != ""
		switch isApp := len(m.Bin) > 0 || runs && !workspace; {
		case folder == "." && isApp:
			return ".", nil, nil
		case len(m.Bin) > 0 && (strings.HasSuffix(folder, "cli") || strings.HasPrefix(folder, "apps/")):
			ranks[folder] = 4
		case len(m.Bin) > 0:
			ranks[folder] = 3
		case runs && m.Scripts["start"] != "":
			ranks[folder] = 2
		case runs:
			ranks[folder] = 1
		}
	}
	if len(packages) == 0 {
		return "", nil, errors.New("there is no package.json in " + dir + "; run init in the app's folder, or wrap a published tool with `nodewheel init npm:PACKAGE`")
	}
	if len(ranks) == 0 {
		return slices.Min(packages), nil, nil
	}
	ranked := slices.SortedFunc(maps.Keys(ranks), func(a, b string) int { return cmp.Or(ranks[b]-ranks[a], strings.Compare(a, b)) })
	least := min(ranks[ranked[0]], 3)
	return ranked[0], slices.DeleteFunc(ranked[1:], func(folder string) bool { return ranks[folder] < least }), nil
}

var startsNode = regexp.MustCompile(`(?:^|\s)node(?:\s+--?[\w-]+(?:=\S+)?)*\s+([\w./-]+\.[cm]?[jt]s)(?:\s|$)`)

// findEntry finds the file that starts a package with no "bin". A build may have yet to write it.
func findEntry(dir string, m *npm.Manifest) string {
	if match := startsNode.FindStringSubmatch(m.Scripts["start"]); match != nil {
		return path.Clean(match[1])
	}
	candidates := []string{"cli.js", "index.js", "index.mjs", "main.js", "server.js", "app.js", "src/cli.js", "src/index.js", "src/main.js"}
	if m.Main != "" {
		candidates = append([]string{m.Main, m.Main + ".js", m.Main + "/index.js"}, candidates...)
		if m.Scripts["build"] != "" && path.Ext(m.Main) != "" {
			return m.Main
		}
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(filepath.Join(dir, candidate)); err == nil && !info.IsDir() {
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
		return "cd " + up + " && " + run
	case p.App.Scripts["build"] == "":
		return ""
	case up != "." && p.Manager == npm.PNPM:
		return "pnpm --filter '{.}...' run build"
	case up != "." && p.Manager == npm.Berry:
		return "yarn workspaces foreach --recursive --topological-dev run build"
	}
	return run
}

// exeName is the package's name without its scope, unless that leaves only a word such as "cli".
func exeName(m *npm.Manifest, fallback string) string {
	name := path.Base(cmp.Or(m.Name, fallback))
	if strings.HasPrefix(m.Name, "@") || m.Name == "" {
		if scope := strings.TrimPrefix(path.Dir(m.Name), "@"); m.Bin[name] == "" && m.Bin[scope] != "" {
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
