package npm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/problems"
	"nodewheel/internal/progress"
)

// ForRelease returns the project as a release installs it: the commit decides the result, and not who builds it.
// A setting of the builder's that would change the installed tree is overridden where a flag can do that, and
// otherwise refused. Those that only say how to reach a registry are left alone.
func (p *Project) ForRelease(ctx context.Context, hasBuild bool) (*Project, error) {
	release := *p
	release.committed = p.committedSettings(ctx)
	own, committed := release.settings(), release.committed
	var refusals []error
	if p.needsInstall() {
		refusals = append(p.refuseShaping(own, committed), p.RefuseSecondLock(ctx))
	}
	if p.needsInstall() || hasBuild {
		refusals = append(refusals, p.refuseScriptSwitch(own, committed, hasBuild))
	}
	return &release, problems.Join(refusals...)
}

// releaseFlags are added to a release's install. They outrank every file and variable.
func (p *Project) releaseFlags() (flags []string) {
	switch {
	case p.committed == nil:
	case p.Manager == NPM:
		if !p.committed.omitOptional() {
			flags = append(flags, "--include=optional")
		}
		if !slices.Contains(p.committed.get("omit").words(), "peer") {
			flags = append(flags, "--include=peer")
		}
	case p.Manager == PNPM:
		// Both would bring in what earlier installs left in the user's store.
		flags = []string{"--config.enable-global-virtual-store=false", "--config.side-effects-cache=false"}
	}
	return flags
}

// OmitsOptional reports whether the commit's settings leave optional dependencies out of the install.
func (p *Project) OmitsOptional(ctx context.Context) bool {
	return p.committedSettings(ctx).omitOptional()
}

func (s settings) omitOptional() bool {
	return slices.Contains(s.get("omit").words(), "optional") || s.get("optional").text() == "false" ||
		s.get("ignore-optional").isOn()
}

// shaping lists the settings that change what a manager installs, each with the value that changes nothing.
var shaping = map[Manager]map[string]string{
	NPM: {
		"install-strategy": "hoisted", "global-style": "false", "legacy-bundling": "false", "install-links": "false",
		"bin-links": "true", "os": "", "cpu": "", "libc": "", "allow-scripts": "",
		"dangerously-allow-all-scripts": "false", "build-from-source": "false",
	},
	PNPM: {
		"node-linker": "isolated", "hoist": "true", "hoist-pattern": "*", "public-hoist-pattern": "",
		"shamefully-hoist": "false", "symlink": "true", "modules-dir": "node_modules", "optional": "true",
		"virtual-store-dir": "node_modules/.pnpm", "virtual-store-dir-max-length": "120", "global-pnpmfile": "",
		"ignore-pnpmfile": "false", "only-built-dependencies": "", "allow-builds": "",
		"dangerously-allow-all-builds": "false", "build-from-source": "false",
	},
	Yarn: {"ignore-optional": "false", "flat": "false", "modules-folder": "", "build-from-source": "false"},
	Berry: {
		"nodeLinker": "node-modules", "nmHoistingLimits": "none", "nmSelfReferences": "true", "packageExtensions": "",
	},
}

// overridden reports one of npm's variables that a release empties, which unsets it. They need not be the builder's
// choice: a manager passes its settings that way to the scripts that it runs, and nodewheel may be one.
func (p *Project) overridden(variable string) bool {
	key, isNpms := strings.CutPrefix(strings.ToLower(variable), npmVariables)
	isKey := func(shapes string) bool { return foldKey(shapes) == foldKey(key) }
	return p.committed != nil && isNpms && slices.ContainsFunc(slices.Collect(maps.Keys(shaping[p.Manager])), isKey)
}

func (p *Project) refuseShaping(own, committed settings) (refusals []error) {
	for _, key := range slices.Sorted(maps.Keys(shaping[p.Manager])) {
		made := own.get(key)
		expected := cmp.Or(committed.get(key).text(), shaping[p.Manager][key])
		if made.text() != "" && made.text() != expected {
			refusals = append(refusals, p.buildersSetting(key, made, "it changes what "+p.Manager.Tool()+" installs"))
		}
	}
	return refusals
}

func (p *Project) buildersSetting(key string, made setting, effect string) error {
	return fmt.Errorf("%s is set by %s and not by the commit, and %s. A release must not depend on who builds it; "+
		"unset it for this build, or commit it in the project's settings", key, made.source, effect)
}

// refuseScriptSwitch stops a builder who has turned scripts on or off, where that matters to the project's own scripts.
// A dependency's are judged after the install. Scripts are never turned on against the builder's wish.
func (p *Project) refuseScriptSwitch(own, committed settings, hasBuild bool) error {
	key, isOff := p.scriptSwitch(), p.scriptsAreOff(own)
	switch {
	case isOff == p.scriptsAreOff(committed):
		return nil
	case !isOff:
		return p.buildersSetting(key, own.get(key), "it runs install scripts that the project has turned off")
	case p.Manager == Berry: // It runs a workspace's scripts regardless.
		return nil
	}
	skipped, err := p.OwnHooks(hasBuild)
	if err != nil || len(skipped) == 0 {
		return err
	}
	refusal := p.buildersSetting(key, own.get(key), "it would skip the project's own scripts below")
	return fmt.Errorf("%w:%s", refusal, progress.List(skipped))
}

var (
	installHooks = []string{"preinstall", "install", "postinstall", "prepare"}
	// These only set up git's hooks, so a release loses nothing without them.
	onlyGitHooks = regexp.MustCompile(`^(npx )?(husky|lefthook|simple-git-hooks)( install)?( \|\| (true|exit 0))?$`)
	// No build runs these, so their hooks do not matter.
	notForBuilding = []string{"test", "start", "stop", "restart", "version", "pack", "publish", "dev", "lint"}
)

// OwnHooks names the scripts of the user's packages that a manager runs unasked: in an install and, with
// aroundScripts, before or after another script.
func (p *Project) OwnHooks(aroundScripts bool) (hooks []string, err error) {
	members, err := p.Members()
	if err != nil {
		return nil, err
	}
	for _, dir := range slices.Sorted(maps.Values(members)) {
		m, err := ReadManifest(dir)
		if err != nil {
			continue // A pnpm workspace's root needs no package.json.
		}
		for _, name := range slices.Sorted(maps.Keys(m.Scripts)) {
			main := strings.TrimPrefix(strings.TrimPrefix(name, "pre"), "post")
			isAround := main != name && m.Scripts[main] != "" && !slices.Contains(notForBuilding, main)
			isOfInstall := slices.Contains(installHooks, name) && !onlyGitHooks.MatchString(m.Scripts[name])
			if isOfInstall && p.needsInstall() || isAround && aroundScripts {
				hooks = append(hooks, fmt.Sprintf("%q in %s", name, filepath.Join(dir, "package.json")))
			}
		}
	}
	return hooks, nil
}

// InstallsForeignPackages reports a manager that is set to install other platforms' packages by itself.
func (p *Project) InstallsForeignPackages() bool {
	return p.settings().get("supportedArchitectures").value != nil
}
