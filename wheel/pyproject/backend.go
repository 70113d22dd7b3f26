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
	codeOnly  bool // it ships all code, and data files only as leavesOut allows
	leavesOut gitFiles
}

var setuptools = backend{
	name: "setuptools", packages: []string{"setuptools", "wheel", "setuptools-scm"}, table: []string{"setuptools"},
	settings: strings.Fields(`packages py-modules package-dir package-data exclude-package-data data-files script-files
		ext-modules cmdclass license-files namespace-packages platforms provides obsoletes`),
	files: []string{"setup.py", "MANIFEST.in"}, discovers: true, codeOnly: true,
}

const poetry = "poetry.core.masonry.api"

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
	poetry: {
		name: "Poetry", packages: []string{"poetry-core"}, table: []string{"poetry"}, leavesOut: ignoredFiles,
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
	switch unstated := name == "" && len(doc.BuildSystem.Requires) == 0; {
	case name == "hatchling.build", unstated && doc.Tool.Hatch.Build != nil:
		return p.readHatch(doc.Tool.Hatch)
	case unstated:
		// Installers fall back on setuptools. The project never chose it, so its data files are not left behind.
		b = setuptools
		b.leavesOut = ignoredFiles
	case name == "":
		b = setuptools
	case !known:
		return nil, p.needsBackend(fmt.Sprintf("only its build backend, %s, knows what its wheel holds", name))
	}
	if err := p.checkSettings(b, tool); err != nil {
		return nil, err
	}
	if name == poetry && poetryAddsRequirements(doc.Project, tool.at("poetry", "dependencies")) {
		return nil, p.needsBackend("Poetry takes requirements from tool.poetry.dependencies, which nodewheel does not read; " +
			"it reads project.dependencies and project.requires-python")
	}
	for _, text := range doc.BuildSystem.Requires {
		r, _ := metadata.ParseRequirement(text)
		name := metadata.NormalizeName(r.Name)
		if !slices.Contains(b.packages, name) {
			hooks = append(hooks, fmt.Sprintf("%q in build-system.requires", text))
		}
		if name == "setuptools-scm" && tool.at("setuptools")["include-package-data"] != false {
			b.leavesOut = untrackedFiles // it adds the data files that git tracks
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
	return hooks, p.selectByLayout(b)
}

// poetryAddsRequirements reports whether Poetry's table counts for the wheel. Where [project] speaks, it only guides locking.
func poetryAddsRequirements(project projectTable, own table) bool {
	return slices.ContainsFunc(own.keys(), func(name string) bool {
		if name == "python" {
			return project.RequiresPython == ""
		}
		return len(project.Dependencies) == 0
	})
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
	*s = selection{ignoreVCS: true, leavesOut: b.leavesOut, nothing: b.codeOnly && b.leavesOut == ""}
	if b.codeOnly {
		s.artifacts = []string{"*.py", "*.pyi", "py.typed"}
	}
	name := metadata.EscapeName(p.Core.Name)
	found := slices.DeleteFunc([]string{name, name + ".py", "src/" + name, "src/" + name + ".py"}, func(path string) bool { return !p.has(path) })
	if b.discovers {
		found = p.discover(b)
	}
	takesAll := b.discovers && p.has("src")
	if len(found) == 0 || len(found) > 1 && !takesAll {
		return p.needsBackend(fmt.Sprintf("its layout does not show which package %s would ship", b.name))
	}
	s.packages = found
	return s.setSources(nil)
}

// notPackages are the top-level names that setuptools passes over in a flat layout.
var notPackages = strings.Fields(`bench benchmark benchmarks bin build ci conftest dist doc docs documentation example examples
	manage noxfile scripts setup tasks test tests tools util utils venv env`)

// discover lists the packages and modules in src/, or else at the top.
func (p *Project) discover(b backend) []string {
	isSetuptools, passedOver := b.name == setuptools.name, []string{"tests", "pdm_build"}
	if isSetuptools {
		passedOver = notPackages
	}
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
		case folder == "" && slices.Contains(passedOver, name):
		case folder == "" && isSetuptools && name[0] == '_':
		case isModule:
			modules = append(modules, folder+entry.Name())
		case p.has(folder + name + "/__init__.py"),
			isSetuptools && entry.IsDir() && folder != "":
			packages = append(packages, folder+name)
		case entry.IsDir():
			namespaces = append(namespaces, name)
		}
	}
	// Any folder may be a namespace package, which backends prefer to modules. Only setuptools ships both, from src/.
	if (folder == "" || !isSetuptools) && len(packages)+len(namespaces) > 0 {
		return packages
	}
	return append(packages, modules...)
}
