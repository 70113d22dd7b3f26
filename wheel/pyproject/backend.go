package pyproject

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"nodewheel/wheel/metadata"
)

// A backend is a build backend other than hatchling. With none of its settings, what it ships follows from the layout.
type backend struct {
	name     string
	packages []string // what build-system.requires may hold; anything else is a plugin
	table    []string // its table below [tool]
	settings []string // the keys there that change the wheel
	files    []string // the files that do
	hookFile string

	discovers bool // it ships what it finds, not the package that is named like the project
	obeysGit  bool
	codeOnly  bool // it ships no data files
}

var setuptools = backend{
	name: "setuptools", packages: []string{"setuptools", "wheel", "setuptools-scm"}, table: []string{"setuptools"},
	settings: strings.Fields(`packages py-modules package-dir package-data exclude-package-data data-files script-files
		ext-modules cmdclass license-files namespace-packages platforms provides obsoletes`),
	files: []string{"setup.py", "MANIFEST.in"}, discovers: true, codeOnly: true,
}

var backends = map[string]backend{
	"setuptools.build_meta":            setuptools,
	"setuptools.build_meta:__legacy__": setuptools,
	"flit_core.buildapi": {
		name: "flit", packages: []string{"flit-core"}, table: []string{"flit"}, settings: []string{"module", "external-data", "metadata"},
	},
	"uv_build": {
		name: "uv", packages: []string{"uv-build"}, table: []string{"uv", "build-backend"},
		settings: strings.Fields("module-name module-root namespace data wheel-exclude source-exclude default-excludes"),
	},
	"poetry.core.masonry.api": {
		name: "Poetry", packages: []string{"poetry-core"}, table: []string{"poetry"}, obeysGit: true,
		settings: strings.Fields(`packages include exclude build scripts plugins extras description readme license authors
			maintainers keywords classifiers urls homepage repository documentation`),
	},
	"pdm.backend": {
		name: "PDM", packages: []string{"pdm-backend"}, table: []string{"pdm", "build"}, hookFile: "pdm_build.py", discovers: true,
		settings: strings.Fields("includes excludes source-includes package-dir wheel-data is-purelib run-setuptools custom-hook hooks"),
	},
}

// readBackend sets the project's selection, and returns the hooks that its backend would run.
func (p *Project) readBackend(doc document, tool table) (hooks []string, err error) {
	name := doc.BuildSystem.Backend
	b, known := backends[name]
	switch {
	case name == "hatchling.build":
		return p.readHatch(doc.Tool.Hatch)
	case name == "":
		// Installers fall back on setuptools, so its settings count. Without them, no data file is left behind.
		if err := p.checkSettings(setuptools, tool); err != nil {
			return nil, err
		}
		if len(doc.BuildSystem.Requires) == 0 && (doc.Tool.Hatch.Build != nil || !p.discoversMoreThanNamed()) {
			return p.readHatch(doc.Tool.Hatch)
		}
		b = setuptools
	case !known:
		return nil, p.needsBackend(fmt.Sprintf("only its build backend, %s, knows what its wheel holds", name))
	}
	if err := p.checkSettings(b, tool); err != nil {
		return nil, err
	}
	if err := p.selectByLayout(b); err != nil {
		return nil, err
	}
	for _, text := range doc.BuildSystem.Requires {
		r, _ := metadata.ParseRequirement(text)
		name := metadata.NormalizeName(r.Name)
		if !slices.Contains(b.packages, name) {
			hooks = append(hooks, fmt.Sprintf("%q in build-system.requires", text))
		}
		if name == "setuptools-scm" { // it adds the data files that git tracks
			p.selection.nothing, p.selection.ignoreVCS = false, false
		}
	}
	for _, writer := range []table{tool.at("setuptools_scm"), tool.at("pdm", "version")} {
		if writer["version_file"] != nil || writer["write_to"] != nil {
			hooks = append(hooks, "the setting that writes a version file")
		}
	}
	if b.hookFile != "" && p.has(b.hookFile) {
		hooks = append(hooks, b.hookFile)
	}
	return hooks, nil
}

var setupSections = regexp.MustCompile(`(?m)^\[(options|metadata)`)

func (p *Project) checkSettings(b backend, tool table) error {
	found := ""
	for _, key := range b.settings {
		if tool.at(b.table...)[key] != nil {
			found = "tool." + strings.Join(b.table, ".") + "." + key
		}
	}
	for _, file := range b.files {
		if p.has(file) {
			found = file
		}
	}
	if config, _ := os.ReadFile(p.path("setup.cfg")); b.name == setuptools.name && setupSections.Match(config) {
		found = "setup.cfg"
	}
	if found == "" {
		return nil
	}
	return p.needsBackend(fmt.Sprintf("%s tells %s what the wheel holds, and nodewheel reads only hatchling's settings", found, b.name))
}

func (p *Project) selectByLayout(b backend) error {
	s := &p.selection
	*s = selection{ignoreVCS: !b.obeysGit, nothing: b.codeOnly}
	if b.codeOnly {
		s.artifacts = []string{"*.py", "*.pyi", "py.typed"}
	}
	name := metadata.EscapeName(p.Core.Name)
	found := slices.DeleteFunc([]string{name, name + ".py", "src/" + name, "src/" + name + ".py"}, func(path string) bool { return !p.has(path) })
	if b.discovers {
		found = p.discover()
	}
	isModule := func(path string) bool { return strings.HasSuffix(path, ".py") }
	if b.discovers && b.name != setuptools.name && len(found) > 1 { // only setuptools ships modules beside packages
		found = slices.DeleteFunc(found, isModule)
	}
	if takesAll := b.discovers && p.has("src"); len(found) == 0 || len(found) > 1 && !takesAll {
		return p.needsBackend(fmt.Sprintf("its layout does not show which package %s would ship", b.name))
	}
	s.packages = found
	return s.setSources(nil)
}

// notPackages are the top-level names that backends pass over in a flat layout.
var notPackages = strings.Fields(`bench benchmark benchmarks bin build ci conftest dist doc docs documentation example examples
	manage noxfile pdm_build scripts setup tasks test tests tools util utils venv env`)

// discover lists the packages and modules in src/, or else at the top.
func (p *Project) discover() []string {
	folder := ""
	if p.has("src") {
		folder = "src/"
	}
	var packages, modules, namespaces []string
	entries, _ := os.ReadDir(p.path(folder)) // an unreadable folder holds no package
	for _, entry := range entries {
		name, isModule := strings.CutSuffix(entry.Name(), ".py")
		switch {
		case metadata.CheckModule(name) != nil || strings.Contains(name, ".") || name == "__pycache__":
		case folder == "" && (slices.Contains(notPackages, name) || name[0] == '_'):
		case isModule:
			modules = append(modules, folder+entry.Name())
		case p.has(folder+name+"/__init__.py") || entry.IsDir() && folder != "":
			packages = append(packages, folder+name)
		case entry.IsDir():
			namespaces = append(namespaces, name)
		}
	}
	// At the top, any folder may be a namespace package, which backends prefer to modules.
	if folder == "" && len(packages)+len(namespaces) > 0 {
		return packages
	}
	return append(packages, modules...)
}

// discoversMoreThanNamed reports a layout in which setuptools would ship something other than the package named like the project.
func (p *Project) discoversMoreThanNamed() bool {
	name := metadata.EscapeName(p.Core.Name)
	return slices.ContainsFunc(p.discover(), func(found string) bool { return found != name && found != "src/"+name })
}
