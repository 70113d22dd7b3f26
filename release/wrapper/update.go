package wrapper

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/release/config"
	"nodewheel/tagging"
)

// An UpdateRequest asks for another version of a wrapper's tool.
type UpdateRequest struct {
	Config  *config.Config
	Tool    string
	Node    nodedist.Source
	Version string // a version, a range or a tag; "" for the newest
	Check   bool   // only find the version
}

// Update pins and locks another version of the tool, and keeps its plugins, [app.commands] and exe.node in step. It
// writes the project's files only when all of them are ready.
func Update(ctx context.Context, c *cache.Cache, req UpdateRequest) (*Change, error) {
	dir := req.Config.Path(req.Config.App.Dir)
	project, err := npm.FindProject(dir)
	if err != nil {
		return nil, err
	}
	// npm would put the registry's package of that name in its place. The source is not shown, as it may hold a token.
	if CheckSpec(req.Tool+"@"+project.App.Dependencies[req.Tool]) != nil {
		return nil, fmt.Errorf("in package.json, %s is an alias, a path or a URL, so its versions are unknown; "+
			"update it with %s itself", req.Tool, project.Manager.Tool())
	}
	old, err := Find(dir, req.Tool)
	if err != nil {
		return nil, err
	}
	if project.LockFile != filepath.Join(project.AppDir, LockName) {
		return nil, fmt.Errorf("update needs a %s beside package.json, as init writes it, but this project has %s; "+
			"update %s with %s itself", LockName, project.LockFile, req.Tool, project.Manager.Tool())
	}
	plugins, err := pluginsOf(project, req.Tool)
	if err != nil {
		return nil, err
	}
	scratch, err := NewScratch(ctx, c, dir, req.Node)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	bundled := plugins
	if req.Check {
		bundled = nil
	}
	offers := scratch.AskFor(ctx, bundled)
	defer offers.Close()
	if err := scratch.setAside(ctx, plugins); err != nil {
		return nil, err
	}
	if err := scratch.Resolve(ctx, "--", req.Tool+"@"+cmp.Or(req.Version, "latest")); err != nil {
		return nil, err
	}
	next, err := Find(scratch.Dir, req.Tool)
	if err != nil {
		return nil, err
	}
	change := &Change{Tool: req.Tool, Version: Pair[string]{Old: old.Version, New: next.Version}}
	// A project may be ahead of the "latest" tag, on a prerelease. Only a named version takes it back.
	if req.Version == "" && !isNewer(next.Version, old.Version) {
		change.Version.New = old.Version
	}
	if req.Check || !change.Version.Differs() {
		return change, nil
	}
	u := update{UpdateRequest: req, cache: c, dir: dir, own: project.App, offers: offers, scratch: scratch}
	return change, u.apply(ctx, old, next, change)
}

func isNewer(version, than string) bool {
	a, errA := semver.NewVersion(version)
	b, errB := semver.NewVersion(than)
	return errA == nil && errB == nil && a.GreaterThan(b)
}

// An update has its new version locked in scratch.
type update struct {
	UpdateRequest
	cache   *cache.Cache
	dir     string
	own     *npm.Manifest // the wrapper's
	offers  *Offers
	scratch *Scratch
}

func (u update) apply(ctx context.Context, oldLock, newLock *Locked, change *Change) error {
	if err := u.checkReleasable(newLock.Version); err != nil {
		return err
	}
	tools, err := fetch(ctx, u.cache, oldLock, newLock)
	if err != nil {
		return err
	}
	old, next := tools[0], tools[1]
	commands := followCommands(u.Config.App.Commands, old, next)
	if len(commands) == 0 && len(u.Config.App.Commands) > 0 {
		return fmt.Errorf("%s %s has none of this project's commands, so nothing was changed; "+
			"its command line may now be a package of its own", next.Name, next.Version)
	}
	change.describe(old, next, u.Config)
	if err := u.followManifest(ctx, old, next); err != nil {
		return err
	}
	versions, err := u.scratch.Bundle(ctx, next, u.offers)
	if err != nil {
		return err
	}
	change.describePlugins(u.offers.plugins, versions)
	node, err := next.OtherNode(ctx, u.cache, u.Node, u.Config.Exe.Platforms(), u.Config.Runtime.IsThin())
	if err != nil {
		return err
	}
	// To drop a platform's users is the maintainer's decision.
	if node != nil && len(node.Lacking) > 0 {
		return fmt.Errorf("%s, and none is found for %s, so nothing was changed; take that out of exe.targets, "+
			"set exe.node-mirror, or name another version", next.needs(), strings.Join(node.Lacking, " or "))
	}
	if node != nil {
		change.Node = Pair[string]{Old: u.Node.Version, New: node.Version}
	}
	change.Files, err = u.write(commands, node)
	return err
}

// checkReleasable refuses now what `nodewheel tag` would refuse later.
func (u update) checkReleasable(version string) error {
	switch {
	case u.Config.Tag.Follow == "":
	case !tagging.CanFollow(version):
		return fmt.Errorf("%s %s has no spelling as a Python version, so it cannot be released; name another", u.Tool,
			version)
	case tagging.IsPrerelease(version) && !u.Config.Tag.Prereleases:
		return fmt.Errorf("%s %s is a prerelease; name another, or set prereleases = true under [tag]", u.Tool, version)
	}
	return nil
}

// followCommands changes the commands that are the tool's, even under a name of the user's. It adds the tool's new
// ones, but not one that the user has left out.
func followCommands(configured map[string]string, old, next *Tool) map[string]string {
	before, _ := old.Commands()
	after, _ := next.Commands()
	commands := maps.Clone(configured)
	for name, entry := range configured {
		source := name
		if before[name] != path.Clean(entry) {
			source = commandWith(before, path.Clean(entry))
		}
		switch {
		case source == "": // It is the user's own.
		case after[source] == "":
			delete(commands, name)
		case after[source] != before[source]:
			commands[name] = after[source]
		}
	}
	for name, entry := range after {
		if len(configured) > 0 && before[name] == "" && configured[name] == "" {
			commands[name] = entry
		}
	}
	return commands
}

func commandWith(commands map[string]string, entry string) string {
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		if commands[name] == entry {
			return name
		}
	}
	return ""
}

// followManifest renews what init copied into package.json, unless the user has changed it since.
func (u update) followManifest(ctx context.Context, old, next *Tool) error {
	var settings []string
	renew := func(field, own, before, after string) {
		if own == before && after != "" {
			settings = append(settings, field+"="+after)
		}
	}
	renew("version", u.own.Version, old.Version, next.Version)
	renew("description", u.own.Description, old.Manifest.Description, next.Manifest.Description)
	renew("license", u.own.License, old.Manifest.License, next.Manifest.License)
	renew("homepage", u.own.Homepage, old.Manifest.Homepage, next.Manifest.Homepage)
	if len(settings) == 0 {
		return nil
	}
	_, err := u.scratch.NPM(ctx, append([]string{"pkg", "set", "--"}, settings...)...)
	return err
}

func (u update) write(commands map[string]string, node *Node) (paths []string, err error) {
	texts, nodeVersion := map[string][]byte{}, u.Node.Version
	for _, name := range []string{ManifestName, LockName} {
		if texts[filepath.Join(u.dir, name)], err = os.ReadFile(filepath.Join(u.scratch.Dir, name)); err != nil {
			return nil, err
		}
	}
	if node != nil {
		texts[u.Node.LockFile], nodeVersion = node.Lock, node.Version
	}
	if node != nil || !maps.Equal(commands, u.Config.App.Commands) {
		if texts[u.Config.Path(config.FileName)], err = u.Config.Edited(commands, nodeVersion); err != nil {
			return nil, err
		}
	}
	if paths, err = Replace(texts); err != nil {
		return nil, err
	}
	// The old install would stop the next build, which makes a new one only where there is none.
	return paths, os.RemoveAll(filepath.Join(u.dir, "node_modules"))
}

// Replace gives files their new texts, and lists them.
func Replace(texts map[string][]byte) ([]string, error) {
	paths := slices.Sorted(maps.Keys(texts))
	for _, file := range paths {
		if err := files.Replace(file, bytes.NewReader(texts[file]), 0o666); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
