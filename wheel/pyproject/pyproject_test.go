package pyproject

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/testdata/toolbox"
)

func builtBy(backend, requires string) string {
	return "[build-system]\nbuild-backend = '" + backend + "'\nrequires = [" + requires + "]\n" + project
}

var (
	bySetuptools = builtBy("setuptools.build_meta", "'setuptools>=69', 'wheel'")
	bySCM        = builtBy("setuptools.build_meta", "'setuptools_scm'")
	byPoetry     = builtBy(poetry, "'poetry-core'")
	byPDM        = builtBy("pdm.backend", "'pdm-backend'")
)

func list(t *testing.T, dir string, skipHooks bool) (names []string, err error) {
	p, err := Load(dir, skipHooks)
	if err != nil {
		return nil, err
	}
	c, err := p.Contents(t.Context(), keepAll)
	for _, f := range c.Files {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return names, err
}

func TestProjectsThatNeedTheirBackend(t *testing.T) {
	const pkg = "src/acme_sdk/__init__.py"
	for _, c := range []struct {
		want  string
		hook  bool
		files map[string]string
	}{
		{"[tool.hatch.build.hooks.custom]", true, src("[tool.hatch.build.hooks.custom]\n")},
		{"targets.wheel.hooks.vcs]", true, src("[tool.hatch.build.targets.wheel.hooks.vcs]\nversion-file = 'v.py'\n")},
		{"metadata.hooks.custom]", true, src("", "hatch.toml=[metadata.hooks.custom]\n")},
		{`"cython" in build-system.requires`, true, tree(builtBy("setuptools.build_meta", "'setuptools', 'cython'"), pkg)},
		{"pdm_build.py", true, tree(builtBy("pdm.backend", ""), pkg, "pdm_build.py")},
		{"writes a version file", true, tree(bySetuptools+"[tool.setuptools_scm]\nversion_file = 'v.py'\n", pkg)},
		{`dynamic lists "readme"`, false, src("dynamic = ['readme']\n")},
		{"tool.setuptools.packages", false, tree(bySetuptools+"[tool.setuptools.packages.find]\nwhere = ['src']\n", pkg)},
		{"tool.setuptools.package-data", false, tree(project+"[tool.setuptools.package-data]\nacme_sdk = ['*']\n", pkg)},
		{"MANIFEST.in", false, tree(bySetuptools, pkg, "MANIFEST.in")},
		{"setup.py", false, tree(project, pkg, "setup.py")},
		{"setup.py", false, map[string]string{"setup.py": ""}},
		{"setup.cfg", false, tree(bySetuptools, pkg, "setup.cfg=[options]\n")},
		{"tool.poetry.include", false, tree(byPoetry+"[tool.poetry]\ninclude = ['a']\n", pkg)},
		{"tool.poetry.dependencies", false, tree(byPoetry+"requires-python = '>=3.9'\n[tool.poetry.dependencies]\nhttpx = '^1'\n", pkg)},
		{"tool.poetry.dependencies", false, tree(byPoetry+"dependencies = ['httpx']\n[tool.poetry.dependencies]\npython = '^3.9'\n", pkg)},
		{"which package PDM", false, tree(byPDM, "acme_sdk/__init__.py", "scripts/__init__.py")},
		{"tool.uv.build-backend.module-name", false, tree(builtBy("uv_build", "")+"[tool.uv.build-backend]\nmodule-name = 'a'\n", pkg)},
		{"maturin", false, tree(builtBy("maturin", ""), pkg)},
		{"no [project] table", false, tree("[tool.poetry]\nname = 'a'\n")},
		{"does not show which package", false, tree(bySetuptools, "a/__init__.py", "b/__init__.py")},
	} {
		dir := toolbox.Tree(t, c.files)
		_, err := list(t, dir, false)
		if refusal, ok := errors.AsType[*BackendError](err); !ok || refusal.Hook != c.hook || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want a refusal with %q, got %v", c.want, err)
		}
		if _, err := list(t, dir, true); (err == nil) != c.hook {
			t.Errorf("%s, with skip-hooks: %v", c.want, err)
		}
	}
}

// Each row but the last is what the backend itself ships.
func TestOtherBackendsWithoutSettings(t *testing.T) {
	const pkg, everything = "src/acme_sdk/", ".gitignore __init__.py data.json forced.log local.env made.py new.txt py.typed"
	dir := toolbox.Tree(t, tree("", ".gitignore=made.py\n*.log", pkg+".gitignore=local.env",
		pkg+"__init__.py", pkg+"data.json", pkg+"forced.log", pkg+"local.env", pkg+"made.py", pkg+"py.typed"))
	toolbox.Run(t, dir, "sh", "-c", "git init -q && git add . && git add -f "+pkg+"forced.log && touch "+pkg+"new.txt")
	for _, c := range []struct{ pyproject, want string }{
		{bySetuptools, "__init__.py made.py py.typed"},
		{bySCM, ".gitignore __init__.py data.json forced.log made.py py.typed"},
		{bySCM + "[tool.setuptools]\ninclude-package-data = false\n", "__init__.py made.py py.typed"},
		{builtBy("flit_core.buildapi", "'flit_core >=3'"), everything},
		{builtBy("uv_build", "'uv_build'"), everything},
		{byPDM, everything},
		{byPoetry + "dependencies = ['a']\n[tool.poetry.dependencies]\na = { source = 'ours' }\n", ".gitignore __init__.py data.json forced.log new.txt py.typed"},
		{project, ".gitignore __init__.py data.json forced.log made.py new.txt py.typed"},
	} {
		if err := toolbox.WriteFiles(dir, tree(c.pyproject)); err != nil {
			t.Fatal(err)
		}
		names, err := list(t, dir, false)
		if got := strings.ReplaceAll(strings.Join(names, " "), "acme_sdk/", ""); err != nil || got != c.want {
			t.Errorf("%sgot %q, %v; want %q", c.pyproject, got, err, c.want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"pyproject.toml does not exist":     {"README.md": ""},
		"pyproject.toml:7: not valid TOML":  src("description = unquoted\n"),
		"pyproject.toml:7: ":                src("dependencies = 'httpx'\n"),
		`(did you mean "dependencies"?)`:    src("dependenciez = []\n"),
		"cannot decode TOML string":         src("authors = ['test']\n"),
		"project.name is missing":           tree("[project]\nversion = '1'\n"),
		"project.dependencies: \"a >> 1\"":  src("dependencies = ['a >> 1']\n"),
		"two spellings of the extra":        src("optional-dependencies = { a_b = [], a-b = [] }\n"),
		"README.md: no such file":           src("readme = 'README.md'\n"),
		"README.md is not UTF-8":            src("readme = 'README.md'\n", "README.md=\xe9"),
		"must name a .md, .rst or .txt":     src("readme = 'LICENSE'\n"),
		"project.license: \"Apache 2\"":     src("license = 'Apache 2'\n"),
		"matches no file":                   src("license-files = ['COPYING']\n"),
		"is outside the project; name that": src("license-files = ['../LICENSE']\n"),
		"use [project.scripts]":             src("entry-points = { console_scripts = { a = 'a:b' } }\n"),
		"no package is named like":          tree(hatchling+project, "lib/other/__init__.py"),
		"name src/typo, which does not":     src(forWheel + "packages = ['src/typo']\n"),
		"name absent.yml, which does not":   src(forWheel + "force-include = { 'absent.yml' = 'a.yml' }\n"),
		"leave no file for the wheel":       src("", ".gitignore=src"),
	} {
		if _, err := list(t, toolbox.Tree(t, files), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	saved := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	dir := toolbox.Tree(t, tree(saved(hatchling+project+"readme = 'README.MD'\n"),
		"README.MD="+saved("# A\n"), ".gitignore="+saved("*.log\n"), "acme_sdk/__init__.py", "acme_sdk/a.log"))
	p, err := Load(dir, false)
	if err != nil {
		t.Fatal(err)
	}
	if c, err := p.Contents(t.Context(), keepAll); c.Core.Description != "# A\n" || len(c.Files) != 1 {
		t.Errorf("got %q, %v, %v", c.Core.Description, c.Files, err)
	}
}

func TestIgnoreRulesDoNotDependOnTheCheckoutsPlace(t *testing.T) {
	repository := filepath.Join(t.TempDir(), "build", "checkout")
	err := toolbox.WriteFiles(repository, map[string]string{
		".gitignore": "build/\n.env\n", "sdk/pyproject.toml": hatchling + project, "sdk/acme_sdk/__init__.py": "", "sdk/acme_sdk/.env": "",
	})
	if err != nil {
		t.Fatal(err)
	}
	if names, err := list(t, filepath.Join(repository, "sdk"), false); !slices.Equal(names, []string{"acme_sdk/__init__.py"}) {
		t.Errorf("got %q, %v", names, err)
	}
}
