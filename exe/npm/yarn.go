package npm

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/proc"
)

// RefusePnP is an error for a project that is, or would be, installed without node_modules.
func (p *Project) RefusePnP() error {
	pnp := files.Exists(p.Root, ".pnp.cjs") || files.Exists(p.Root, ".pnp.js")
	toInstall := !installed(p.Root) && p.App.needsPackages()
	if toInstall && p.Manager == Berry && !pnp {
		linker := p.settings().get("nodeLinker").text()
		pnp = linker == "" || linker == "pnp"
	}
	if !pnp {
		return nil
	}
	remedy := "set `nodeLinker: node-modules` in .yarnrc.yml"
	if p.Manager == PNPM {
		remedy = "set `nodeLinker: isolated` in pnpm-workspace.yaml"
	} else if p.Manager == Yarn && files.Exists(p.Root, ".pnp.js") {
		remedy = "remove `installConfig.pnp` from package.json"
	}
	return fmt.Errorf("%s uses Plug'n'Play, which leaves no node_modules to pack; %s and install again",
		p.Root, remedy)
}

// YarnExtensions returns the dependencies that .yarnrc.yml adds to packages, by package.
func (p *Project) YarnExtensions() (map[string]map[string]string, error) {
	var settings struct {
		Extensions map[string]struct {
			Dependencies map[string]string
			Peers        map[string]string `yaml:"peerDependencies"`
		} `yaml:"packageExtensions"`
	}
	err := readYAML(filepath.Join(p.Root, ".yarnrc.yml"), &settings)
	added := map[string]map[string]string{}
	for _, selector := range slices.Sorted(maps.Keys(settings.Extensions)) {
		name, _ := SplitSpec(selector)
		if added[name] == nil {
			added[name] = map[string]string{}
		}
		for peer := range settings.Extensions[selector].Peers {
			added[name][peer] = "" // The lock file has no entry for a peer's range.
		}
		maps.Copy(added[name], settings.Extensions[selector].Dependencies)
	}
	return added, err
}

// checkYarn refuses the wrong generation of Yarn, which would rewrite the lock file.
func (p *Project) checkYarn(ctx context.Context, install proc.Command) error {
	if install.Args[0] != "yarn" {
		return nil
	}
	install.Args, install.Logged = []string{"yarn", "--version"}, false
	version, err := install.Output(ctx)
	if err != nil {
		return err
	}
	if strings.HasPrefix(version, "1.") != (p.Manager == Yarn) {
		return fmt.Errorf("%s was not written by Yarn %s, the one on PATH; put the project's Yarn on PATH "+
			"(`corepack enable`, with \"packageManager\" in package.json)", p.LockFile, strings.TrimSpace(version))
	}
	return nil
}
