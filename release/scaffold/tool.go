package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/release/config"
)

// shallowInstall lays the tool out as a global install does. A tool that finds a dependency
// missing from its own node_modules may go on to load one from the working folder.
const shallowInstall = "install-strategy=shallow"

// wrapper is the package.json of a project around a tool.
type wrapper struct {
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

// CheckSpec refuses what is not PACKAGE or PACKAGE@VERSION.
func CheckSpec(spec string) error {
	name, versions := npm.SplitSpec(spec)
	isPathOrURL := strings.ContainsAny(versions, `:/\`) || strings.HasPrefix(versions, ".")
	if !npm.ValidName(name) || name[0] == '-' || isPathOrURL {
		return fmt.Errorf("%q is not an npm package; write npm:NAME or npm:NAME@VERSION", spec)
	}
	return nil
}

// Tool writes a locked project in dir around a published package. spec has passed CheckSpec.
func Tool(ctx context.Context, c *cache.Cache, dir, spec string) (*Result, error) {
	if err := refuseExisting(dir, config.FileName, "package.json", "package-lock.json"); err != nil {
		return nil, err
	}
	if err := proc.Require("npm", "lock "+spec+" and its dependencies"); err != nil {
		return nil, err
	}
	scratch, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	l, err := newLocker(ctx, c, dir, scratch)
	if err != nil {
		return nil, err
	}
	name, versions := npm.SplitSpec(spec)
	project := wrapper{Name: safeName(path.Base(name)) + "-wheel", Private: true, Files: []string{}, Dependencies: map[string]string{name: cmp.Or(versions, "latest")}}
	tool, err := l.resolve(ctx, project, name)
	if err != nil {
		return nil, err
	}
	project.Version, project.Description, project.License, project.Homepage = tool.Version, tool.Description, tool.License, tool.Homepage
	project.Dependencies[name] = tool.Version
	result := &Result{}
	if tool.HasInstallScript() {
		project.AllowScripts = map[string]bool{name: true} // The tool was asked for by name; its dependencies were not.
		ignored, err := proc.Command{Args: []string{"npm", "config", "get", "ignore-scripts"}, Dir: scratch}.Output(ctx)
		if err != nil {
			return nil, err
		}
		// With platform packages, the script is seldom more than a short cut to their program.
		if strings.TrimSpace(ignored) == "true" && len(tool.OptionalDependencies) == 0 {
			result.Notes = append(result.Notes, fmt.Sprintf("npm's ignore-scripts will skip the install script of %s; if that fetches its program, build with npm_config_ignore_scripts=false", name))
		}
	}
	s, err := toolSettings(name, tool, result)
	if err != nil {
		return nil, err
	}
	settingsFile, err := s.file()
	if err != nil {
		return nil, err
	}
	lock, err := l.lock(ctx, project)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	result.Files, err = write(dir,
		settingsFile,
		file{name: "package.json", text: encode(project, "  ") + "\n"},
		file{name: "package-lock.json", text: lock},
		file{name: ".npmrc", text: "# Keeps the tool's dependencies below it, as a global install does.\n" + shallowInstall + "\n", extend: true},
		file{name: ".gitignore", text: "node_modules/\n", extend: true})
	return result, err
}

func toolSettings(name string, tool *npm.Manifest, result *Result) (settings, error) {
	s := settings{Name: exeName(tool, name), Commands: map[string]string{}}
	for _, command := range slices.Sorted(maps.Keys(tool.Bin)) {
		if payload.IsSafeName(command) {
			s.Commands[command] = path.Join("node_modules", name, tool.Bin[command])
		} else {
			result.Notes = append(result.Notes, fmt.Sprintf("left out %q, which cannot name a console command", command))
		}
	}
	if len(s.Commands) == 0 {
		return s, fmt.Errorf(`%s@%s has no command in its "bin", so there is nothing to run; its command line may be a package of its own`, name, tool.Version)
	}
	s.Command = mainCommand(s.Commands, s.Name)
	all := target.Default()
	supported := slices.DeleteFunc(slices.Clone(all), func(p target.Platform) bool { return !tool.Platforms.Allow(p) })
	if len(supported) < len(all) {
		s.Targets = target.Names(supported)
	}
	return s, nil
}

// A locker runs npm in a scratch project, so that a failure leaves the user's folder as it was.
type locker struct {
	cache *cache.Cache
	dir   string
	node  nodedist.Node
}

func newLocker(ctx context.Context, c *cache.Cache, userDir, scratch string) (*locker, error) {
	err := files.Copy(filepath.Join(userDir, ".npmrc"), filepath.Join(scratch, ".npmrc"), 0o600)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(scratch, "package.json"), []byte("{}"), 0o644); err != nil {
		return nil, err
	}
	host, err := target.Host()
	if err != nil {
		return nil, err
	}
	// npm chooses versions whose "engines" fit the Node that it runs under.
	node, err := nodedist.Source{Version: nodedist.DefaultVersion, Dir: scratch}.Get(ctx, c, host)
	return &locker{cache: c, dir: scratch, node: node}, err
}

// lock brings the scratch project's lock file up to date with project, and returns its text.
func (l *locker) lock(ctx context.Context, project wrapper) (string, error) {
	defer progress.Start(ctx, "lock the dependencies", 0).End()
	if err := os.WriteFile(filepath.Join(l.dir, "package.json"), []byte(encode(project, "  ")), 0o644); err != nil {
		return "", err
	}
	args := []string{"npm", "install", "--package-lock-only", "--package-lock", "--" + shallowInstall, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"}
	if _, err := (proc.Command{Args: args, Dir: l.dir, Env: []string{proc.PathWith(filepath.Dir(l.node.Binary))}}).Output(ctx); err != nil {
		return "", fmt.Errorf("npm cannot lock the package; check its name and version: %w", err)
	}
	text, err := os.ReadFile(filepath.Join(l.dir, "package-lock.json"))
	return string(text), err
}

// resolve locks project, and returns the package.json of its dependency on name.
func (l *locker) resolve(ctx context.Context, project wrapper, name string) (*npm.Manifest, error) {
	if _, err := l.lock(ctx, project); err != nil {
		return nil, err
	}
	lock, err := lockfile.Read(&npm.Project{Root: l.dir, Manager: npm.NPM, LockFile: filepath.Join(l.dir, "package-lock.json"), RootManifest: &npm.Manifest{}})
	if err != nil {
		return nil, err
	}
	entry := lock.Dependency(lock.Folder("."), name, "")
	if entry == nil {
		return nil, fmt.Errorf("npm did not lock %s; check npm's own settings (`npm config list`)", name)
	}
	dirs, err := npm.Fetch(ctx, l.cache, l.dir, []npm.Release{entry.Release()})
	if err != nil {
		return nil, err
	}
	tool, err := npm.ReadManifest(dirs[0])
	if err == nil {
		tool.Version = entry.Version
	}
	return tool, err
}
