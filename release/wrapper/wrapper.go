// Package wrapper knows about wrappers: projects that hold no code of their own, and repackage one published npm
// tool. It locks a version of the tool, updates it, and makes the index's page from the tool's own.
package wrapper

import (
	"context"
	"fmt"
	"maps"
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
	"nodewheel/internal/setting"
)

// Scheme comes before the tool's name, in `nodewheel init` and in tag.follow.
const Scheme = "npm:"

// CheckSpec refuses what is not PACKAGE or PACKAGE@VERSION.
func CheckSpec(spec string) error {
	name, versions := npm.SplitSpec(spec)
	isPathOrURL := strings.ContainsAny(versions, `:/\`) || strings.HasPrefix(versions, ".")
	if !npm.ValidName(name) || name[0] == '-' || isPathOrURL {
		return fmt.Errorf("%q is not an npm package with a version, a range or a tag such as latest", spec)
	}
	return nil
}

// IsOwn reports a dependency that is a folder of the user's, such as a package of the same workspace.
func IsOwn(project *npm.Project, name string) bool {
	members, _ := project.Members() // The build reports a member that cannot be read.
	isMember := members[name] != "" && members[name] != project.AppDir
	return isMember || lockfile.IsFolder(project.App.Dependencies[name])
}

// A Locked is the tool as a project's lock file has it.
type Locked struct {
	Name, Version string

	root  string
	lock  *lockfile.Lock
	entry *lockfile.Entry
}

// Find looks the tool up in the lock file of the project in dir. It needs no install.
func Find(dir, name string) (*Locked, error) {
	project, err := npm.FindProject(dir)
	if err != nil {
		return nil, err
	}
	spec, isDependency := project.App.Dependencies[name]
	if !isDependency {
		return nil, setting.Errorf("tag.follow", `%s is not among the "dependencies" in package.json; name one that is`,
			name)
	}
	if IsOwn(project, name) {
		return nil, setting.Errorf("tag.follow", "%s is a package of this project, and no published tool; "+
			"to hold tags to its version, name its package.json in tag.match instead", name)
	}
	unlocked := fmt.Errorf("no lock file gives the version of %s; run `%s install` in %s, and commit the lock file",
		name, project.Manager.Tool(), project.Root)
	if project.LockFile == "" {
		return nil, unlocked
	}
	lock, err := lockfile.Read(project)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.Rel(project.Root, project.AppDir)
	if err != nil {
		return nil, err
	}
	entry := lock.Dependency(lock.Folder(filepath.ToSlash(folder)), name, spec)
	if entry == nil {
		return nil, unlocked
	}
	return &Locked{Name: name, Version: entry.Version, root: project.Root, lock: lock, entry: entry}, nil
}

// A Tool is a locked version with its published files at hand.
type Tool struct {
	*Locked
	Manifest *npm.Manifest
	dir      string
}

// Fetch gets the tool's package, which the lock file's hash vouches for.
func (l *Locked) Fetch(ctx context.Context, c *cache.Cache) (*Tool, error) {
	tools, err := fetch(ctx, c, l)
	if err != nil {
		return nil, err
	}
	return tools[0], nil
}

// fetch gets several versions of one project's tool with one run of npm.
func fetch(ctx context.Context, c *cache.Cache, versions ...*Locked) (tools []*Tool, err error) {
	if err := nodedist.ProvideNpm(ctx, c); err != nil {
		return nil, err
	}
	var releases []npm.Release
	for _, l := range versions {
		releases = append(releases, l.entry.Release())
	}
	dirs, err := npm.Fetch(ctx, c, versions[0].root, releases)
	if err != nil {
		return nil, err
	}
	for i, l := range versions {
		manifest, err := npm.ReadManifest(dirs[i])
		if err != nil {
			return nil, err
		}
		tools = append(tools, &Tool{Locked: l, Manifest: manifest, dir: dirs[i]})
	}
	return tools, nil
}

// Commands gives each of the tool's commands its entry, as [app.commands] spells it. It also names those that cannot
// be console commands.
func (t *Tool) Commands() (commands map[string]string, unfit []string) {
	commands = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.Manifest.Bin)) {
		if payload.IsSafeName(name) {
			commands[name] = path.Join("node_modules", t.Name, t.Manifest.Bin[name])
		} else {
			unfit = append(unfit, name)
		}
	}
	return commands, unfit
}

// Platforms lists where the tool can run. A tool may say so itself. A native one says it by having an optional
// package for each platform. Packages for one system alone, such as fsevents, are extras and say nothing.
func (t *Tool) Platforms() []target.Platform {
	var builds []npm.Platforms
	systems := map[string]bool{}
	for name, spec := range t.Manifest.OptionalDependencies {
		e := t.lock.Dependency(t.entry, name, spec)
		if e != nil && len(e.Platforms.OS) > 0 && len(e.Platforms.CPU) > 0 {
			build := e.Platforms
			if len(build.Libc) == 0 && strings.HasSuffix(name, "-gnu") { // Many packages, and older npms, leave "libc" out.
				build.Libc = []string{target.Glibc}
			}
			builds, systems[build.OS[0]] = append(builds, build), true
		}
	}
	return slices.DeleteFunc(target.Supported(), func(p target.Platform) bool {
		hasBuild := slices.ContainsFunc(builds, func(build npm.Platforms) bool { return build.Allow(p) })
		isNative := len(systems) > 1
		return !t.Manifest.Platforms.Allow(p) || isNative && !hasBuild
	})
}
