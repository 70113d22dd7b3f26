package pyproject

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel/archive"
)

func builtBy(backend, requires string) string {
	return "[build-system]\nbuild-backend = '" + backend + "'\nrequires = [" + requires + "]\n" + project
}

var bySetuptools = builtBy("setuptools.build_meta", "'setuptools>=69'")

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
	const pkg, legacy = "src/acme_sdk/__init__.py", "setuptools.build_meta:__legacy__"
	for i, c := range []struct {
		backend string
		hook    bool
		files   map[string]string
	}{
		{hatchlingBackend, true, src("[tool.hatch.build.hooks.custom]\n")},
		{hatchlingBackend, true, src("[tool.hatch.build.targets.wheel.hooks.vcs]\nversion-file = 'v.py'\n")},
		{hatchlingBackend, true, src("", "hatch.toml=[metadata.hooks.custom]\n")},
		{hatchlingBackend, true, tree(project+"[tool.hatch.build.hooks.custom]\n", pkg)},
		{hatchlingBackend, false, src("dynamic = ['readme']\n")},
		{hatchlingBackend, false, src("license-files = { paths = ['LICENSE'] }\n")},
		{"setuptools.build_meta", false, tree(bySetuptools, pkg)},
		{"maturin", false, tree(builtBy("maturin", ""), pkg)},
		{"poetry", false, tree("build-system.build-backend = 'poetry'\n[tool.poetry]\nname = 'Acme.SDK'\n")},
		{legacy, false, tree(project+"[tool.setuptools.package-data]\nacme_sdk = ['*']\n", pkg)},
		{legacy, false, tree(project, pkg, "MANIFEST.in")},
		{legacy, false, tree(project, pkg, "setup.py")},
		{legacy, false, tree(project, "a/__init__.py", "b/__init__.py")},
		{legacy, false, tree("", "setup.cfg=[metadata]\r\nauthor = x\r\nname = Acme.SDK\r\n")},
		{legacy, false, map[string]string{"setup.py": "Extension(name='x')\nsetup(\n  name='Acme.SDK',\n)"}},
	} {
		dir := toolbox.Tree(t, c.files)
		p, err := Load(dir, false)
		if err != nil || p.Backend == nil || p.Backend.Backend != c.backend || p.HasHooks != c.hook || p.Core.Name != "Acme.SDK" {
			t.Errorf("%d: got %+v, %v", i, p, err)
		}
		if p, err := Load(dir, true); err != nil || (p.Backend == nil) != c.hook {
			t.Errorf("%d, with skip-hooks: %+v, %v", i, p, err)
		}
	}
}

func TestAPlainProjectShipsSetuptoolsCodeAndItsData(t *testing.T) {
	t.Parallel()
	const pkg = "src/acme_sdk/"
	root := t.TempDir()
	all := map[string]map[string]string{
		"src": tree(project, ".gitignore=made.py\n*.log", pkg+".gitignore=local.env", pkg+"__init__.py", pkg+"data.json",
			pkg+"a.log", pkg+"local.env", pkg+"made.py", pkg+"py.typed", "src/space/a.py", "src/single.py"),
		"flat":   tree(project, "other/__init__.py", "other/deep/a.py", "other/a.pyi", "tests/__init__.py", "noxfile.py", "_own.py"),
		"module": tree(project, "other.py", "conftest.py"),
	}
	data := map[string][]string{"src": {"acme_sdk/.gitignore", "acme_sdk/data.json"}}
	for name, files := range all {
		dir := filepath.Join(root, name)
		if err := toolbox.WriteFiles(dir, files); err != nil {
			t.Fatal(err)
		}
		toolbox.Run(t, dir, "git", "init", "-q")
		got, err := list(t, dir, false)
		toolbox.Run(t, dir, toolbox.PythonTool(t, "setuptools", "setuptools==80.9.0")+"/python", "-c",
			"from setuptools.build_meta import build_wheel; build_wheel('.')")
		built, readErr := archive.ReadPure(filepath.Join(dir, "acme_sdk-1-py3-none-any.whl"))
		want := data[name]
		for _, f := range built.Files {
			want = append(want, f.Name)
		}
		slices.Sort(want)
		if !slices.Equal(got, want) || err != nil || readErr != nil {
			t.Errorf("%s: got %q, want %q: %v, %v", name, got, want, err, readErr)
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
		"project.name is missing":           tree(hatchling + "[project]\nversion = '1'\n"),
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
