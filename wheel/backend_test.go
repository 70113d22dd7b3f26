package wheel_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel"
)

func system(backend string, requires ...string) string {
	return "[build-system]\nbuild-backend = '" + backend + "'\nrequires = ['" + strings.Join(requires, "', '") + "']\n"
}

func TestBackendsBuildTheirProjects(t *testing.T) {
	toolbox.SkipIfShort(t, "downloads the backends")
	t.Parallel()
	const project, pin = "[project]\nname = 'acme-sdk'\n", "acme-runtime-bin==1.2.3"
	for name, c := range map[string]struct {
		files    map[string]string
		ships    string // below acme/
		requires []string
	}{
		"setuptools": {map[string]string{
			"pyproject.toml": system("setuptools.build_meta", "setuptools>=77", "setuptools-scm") + project +
				"dynamic = ['version', 'dependencies']\n[tool.setuptools]\npackages.find.include = ['acme*']\n" +
				"dynamic.dependencies.file = ['requirements.txt']\n[tool.setuptools_scm]\nroot = '..'\nversion_file = 'acme/_version.py'\n",
			"requirements.txt": "idna>=3\nacme-runtime-bin\n", "build/lib/acme/stale.py": "",
		}, "__init__.py _version.py data.json", []string{"idna>=3", pin}},
		"hatchling": {map[string]string{
			"pyproject.toml": system("hatchling.build", "hatchling", "hatch-vcs") + project + "dynamic = ['version']\n[tool.hatch]\n" +
				"version = { source = 'vcs', raw-options.root = '..' }\nbuild.packages = ['acme']\nbuild.hooks.vcs.version-file = 'acme/_version.py'\n",
		}, "__init__.py _version.py data.json", []string{pin}},
		"flit_core": {map[string]string{
			"pyproject.toml": "\ufeff" + system("flit_core.buildapi", "flit_core<4") + project +
				"dynamic = ['version', 'description']\n[tool.flit.module]\nname = 'acme'\n",
		}, "__init__.py data.json debug.log", []string{pin}},
		"pdm-backend": {map[string]string{
			"pyproject.toml": system("pdm.backend", "pdm-backend") + project + "dynamic = ['version']\n[tool.pdm]\nbuild.excludes = ['**/*.log']\n" +
				"version = { source = 'scm', write_to = 'acme/_version.py' }\n",
		}, "__init__.py _version.py data.json", []string{pin}},
		"poetry-core": {map[string]string{
			"pyproject.toml": system("poetry.core.masonry.api", "poetry-core") + "[tool.poetry]\nname = 'acme-sdk'\nversion = '0.1'\n" +
				"description = ''\nauthors = []\npackages = [{ include = 'acme' }]\ndependencies = { acme-runtime-bin = '^0.4' }\n",
		}, "__init__.py data.json", []string{pin}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := map[string]string{
				".gitignore": "*.log\nbuild/\n", "sdk/acme/data.json": "{}", "sdk/acme/debug.log": "",
				"sdk/acme/__init__.py": "'''The SDK.'''\n__version__ = '0.1'\n",
			}
			for file, text := range c.files {
				tree["sdk/"+file] = text
			}
			repository := committed(t, toolbox.Tree(t, tree))
			built := must(buildSDKs(t, wheel.SDK{Project: repository + "/sdk"}))[0]

			files := unzip(t, built)
			wantInstalled(t, files, strings.Fields(strings.ReplaceAll(" "+c.ships, " ", " acme/"))...)
			if diff := cmp.Diff(c.requires, coreOf(files).RequiresDist); diff != "" {
				t.Error(diff)
			}
			if text, written := files["acme/_version.py"]; written && !strings.Contains(text, "1.2.3") {
				t.Errorf("the backend was not told the version:\n%s", text)
			}
			if used := built.Backend; !strings.EqualFold(used.Name, name) || !slices.Contains(used.Installed, used.Name+"=="+used.Version) {
				t.Errorf("got %+v", used)
			}
			if got := toolbox.Run(t, repository, "git", "status", "--porcelain"); got != "" {
				t.Errorf("the project changed:\n%s", got)
			}
		})
	}
}

// inTree is a project whose backend needs no download. It packs the package acme, and all that it was given.
func inTree(t *testing.T, more map[string]string) string {
	files := map[string]string{
		"setup.cfg":      "[metadata]\nname = acme\n",
		"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'own:hooks'\nbackend-path = ['tools']\n", "acme/__init__.py": "",
		"tools/own.py": `import os, pathlib, zipfile
class hooks:
    def build_wheel(out, settings):
        exec(pathlib.Path("hook.py").read_text() if os.path.exists("hook.py") else "")
        name = "acme-0-py3-none-" + os.environ.get("TAG", "any") + ".whl"
        with zipfile.ZipFile(os.path.join(out, name), "w") as z:
            for file in pathlib.Path("acme").rglob("*"):
                z.write(file)
            z.writestr("acme/order", " ".join(set("abcdefgh")) + os.environ["SOURCE_DATE_EPOCH"])
            z.writestr("acme-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: acme\nVersion: 0\nRequires-Dist: acme-runtime-bin>=4\n")
        return name
`,
	}
	maps.Copy(files, more)
	return toolbox.Tree(t, files)
}

func TestABackendGivesTheSameBytesAnywhere(t *testing.T) {
	t.Parallel()
	first, second := must(buildSDKs(t, wheel.SDK{Project: inTree(t, nil)}))[0], must(buildSDKs(t, wheel.SDK{Project: inTree(t, nil)}))[0]
	if first.SHA256 != second.SHA256 || first.Project != "acme" {
		t.Errorf("got %+v and %+v", first, second)
	}
}

func TestABackendIsIsolatedAndItsFailuresAreShown(t *testing.T) {
	t.Setenv("PYTHONPATH", toolbox.Tree(t, map[string]string{"undeclared.py": ""}))
	for hook, want := range map[string]string{
		"import undeclared":                  "No module named 'undeclared'",
		"os.environ['TAG'] = 'linux_x86_64'": "own:hooks built acme-0-py3-none-linux_x86_64.whl: it must be a pure wheel",
	} {
		_, err := buildSDKs(t, wheel.SDK{Project: inTree(t, map[string]string{"hook.py": hook})})
		wantError(t, err, "sdk[1].project", want)
	}
	_, err := buildSDKs(t, wheel.SDK{Project: inTree(t, map[string]string{"setup.cfg": "[metadata]\nname = other\n"})})
	wantError(t, err, "name it other, but its backend builds acme")
}

func TestOnlyBuildingNeedsPython(t *testing.T) {
	project := inTree(t, map[string]string{"setup.cfg": "", "setup.py": "setup(\n    name='acme',\n)"})
	t.Setenv("PATH", t.TempDir())
	set := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{{Project: project}}))
	_, err := set.BuildSDKs(t.Context(), release, t.TempDir())
	wantError(t, err, "is not on PATH", "own:hooks")
	wantError(t, set.CheckTools(), "is not on PATH")
}

func TestABackendsProjectKeepsItsPythons(t *testing.T) {
	const project = "[build-system]\nbuild-backend = 'setuptools.build_meta'\n[project]\nname = 'acme'\nrequires-python = '>=3.11'\n"
	set := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{{Project: toolbox.Tree(t, map[string]string{"pyproject.toml": project})}}))
	if got := set.Cores()[1].RequiresPython; got != ">=3.11" {
		t.Errorf("got %q", got)
	}
}

func TestTheEditableRuntimeFollowsAPinThatOnlyTheBackendKnows(t *testing.T) {
	t.Parallel()
	project := inTree(t, map[string]string{"setup.cfg": "[metadata]\nname = acme\n"})
	editable := must(sync(t, must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{{Project: project}})), nil, t.TempDir()))
	if got := string(must(os.ReadFile(editable + "/pyproject.toml"))); !strings.Contains(got, "version = '4'") {
		t.Error(got)
	}
}

func TestABackendNeverSeesTheProductsInAnOwnRuntimeProject(t *testing.T) {
	t.Parallel()
	project := inTree(t, map[string]string{"hook.py": "assert os.listdir('acme/runtime') == ['ours.txt']", "acme/runtime/ours.txt": ""})
	put(t, filepath.Join(project, "setup.cfg"), []byte("[metadata]\nname = acme\n"))
	set, e := must(wheel.Load(wheel.Runtime{ExeName: "acme", Project: project}, nil)), fake(t, host)
	must(sync(t, set, []wheel.Executable{e}, ""))
	files := unzip(t, must(set.BuildRuntime(t.Context(), release, e, t.TempDir())))
	wantInstalled(t, files, append(supportFiles("acme"), "acme/__init__.py", "acme/order", "acme/runtime/ours.txt", "acme/runtime/acme-"+host.String())...)
}
