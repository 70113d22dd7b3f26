package wheel_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel"
	"nodewheel/wheel/metadata"
)

func buildSDKs(t *testing.T, sdks ...wheel.SDK) ([]wheel.Built, error) {
	t.Helper()
	set, err := wheel.Load(wheel.Runtime{ExeName: "acme"}, sdks)
	if err != nil {
		return nil, err
	}
	dir := t.TempDir()
	built, err := set.BuildSDKs(t.Context(), release, dir)
	if left := must(os.ReadDir(dir)); err != nil && len(left) > 0 {
		t.Errorf("a refusal left %v", left)
	}
	return built, err
}

func TestPins(t *testing.T) {
	const pin = "acme-runtime-bin==1.2.3"
	for settings, want := range map[string][]string{
		"dependencies = ['httpx>=1']":                                        {pin, "httpx>=1"},
		"dependencies = ['Acme_Runtime.Bin == 0.0.0.dev0']":                  {"Acme_Runtime.Bin==1.2.3"},
		"dependencies = ['acme-runtime-bin>1', 'acme-runtime-bin<2']":        {pin},
		"dependencies = ['acme-runtime-bin @ {root:uri}/../runtime']":        {pin},
		`dependencies = ["acme-runtime-bin[x]; os_name != 'nt'"]`:            {"acme-runtime-bin[x]==1.2.3; os_name != 'nt'"},
		"dependencies = ['acme-runtime-bin-extras>1']":                       {pin, "acme-runtime-bin-extras>1"},
		"optional-dependencies = { b = ['acme-runtime-bin', 'other~=0.1'] }": {pin, pin + `; extra == "b"`, `other==1.2.3; extra == "b"`},
	} {
		built := must(buildSDKs(t, wheel.SDK{Project: sdkProject(t, "sdk", settings, nil)}, wheel.SDK{Project: sdkProject(t, "other", "", nil)}))
		if diff := cmp.Diff(want, coreOf(unzip(t, built[0])).RequiresDist); diff != "" {
			t.Errorf("%s:\n%s", settings, diff)
		}
	}
}

func TestAnOptionalRuntime(t *testing.T) {
	const pin, inExtra = "acme-runtime-bin==1.2.3", "optional-dependencies = { b = ['acme-runtime-bin'] }"
	for _, c := range []struct {
		settings         string
		required         *bool
		requires, warned string
	}{
		{inExtra, new(false), pin + `; extra == "b"`, ""},
		{"", new(false), pin + `; extra == "runtime"`, ""},
		{inExtra, nil, pin + ", " + pin + `; extra == "b"`, "only in an extra"},
		{inExtra, new(true), pin + ", " + pin + `; extra == "b"`, ""},
		{"dependencies = ['acme-runtime-bin']", new(false), pin, "outside an extra"},
		{"requires-python = '>=3.8,<4'", nil, pin, "claims Python 3.8, but acme-runtime-bin needs >=3.9"},
		{"requires-python = '~=3.10'", nil, pin, ""},
		{"requires-python = '>=3.8'", new(false), pin + `; extra == "runtime"`, ""},
	} {
		built := must(buildSDKs(t, wheel.SDK{Project: sdkProject(t, "sdk", c.settings, nil), RequiresRuntime: c.required}))[0]
		requires, warned := strings.Join(coreOf(unzip(t, built)).RequiresDist, ", "), strings.Join(built.Warnings, "\n")
		if requires != c.requires || !strings.Contains(warned, c.warned) || c.warned == "" && warned != "" {
			t.Errorf("%s: requires %s, and warns %q", c.settings, requires, warned)
		}
	}
}

func TestPluginBesideItsSDK(t *testing.T) {
	plugin := sdkProject(t, "acme-plugin", `dependencies = ['acme-sdk']
import-names = ['acme_plugin']
[tool.hatch.build.targets.wheel]
packages = ['src/acme_plugin']
force-include = { 'bundle.yml' = 'acme_plugin/bundle.yml' }`, map[string]string{"bundle.yml": "manifest", "LICENSE": "Own"})
	before := must(os.ReadFile(plugin + "/pyproject.toml"))
	built := must(buildSDKs(t, wheel.SDK{Project: sdkProject(t, "Acme.SDK", "", nil)}, wheel.SDK{Project: plugin, LicenseFiles: []string{plugin + "/LICENSE"}}))
	files := unzip(t, built[1])
	wantInstalled(t, files, "acme_plugin/__init__.py", "acme_plugin/bundle.yml")
	core, record := coreOf(files), must(metadata.ParseProvenance([]byte(files["INFO/nodewheel.json"])))
	got := slices.Concat([]string{
		filepath.Base(built[0].Path),
		coreOf(unzip(t, built[0])).MetadataVersion,
		core.MetadataVersion,
	}, core.RequiresDist, core.LicenseFiles, record.Pins)
	want := []string{"acme_sdk-1.2.3-py3-none-any.whl", "2.4", "2.5", "acme-runtime-bin==1.2.3", "acme-sdk==1.2.3", "LICENSE", "acme-runtime-bin", "Acme.SDK"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if !bytes.Equal(before, must(os.ReadFile(plugin+"/pyproject.toml"))) {
		t.Error("the source was edited")
	}
}

// backendWheel is a wheel as an older setuptools writes it.
func backendWheel(t *testing.T, name, module string) string {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for path, text := range map[string]string{
		"old/": "", "old/__init__.py": module, "Old-0.1.data/scripts/tool": "#!python\n",
		"Old-0.1.dist-info/METADATA": "Metadata-Version: 2.1\nName: Old\nVersion: 0.1\nLicense-File: LICENSE\n" +
			"Requires-Dist: acme-runtime-bin (>=0.1)\n\nText\n",
		"Old-0.1.dist-info/entry_points.txt": "[console_scripts]\nold = old:main\n",
		"Old-0.1.dist-info/LICENSE":          "Terms", "Old-0.1.dist-info/WHEEL": "Wheel-Version: 1.0\n", "Old-0.1.dist-info/RECORD": "stale",
	} {
		must(must(z.Create(path)).Write([]byte(text)))
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return put(t, filepath.Join(t.TempDir(), name), out.Bytes())
}

func TestBackendsOwnWheel(t *testing.T) {
	dir := filepath.Dir(backendWheel(t, "Old-0.1-py2.py3-none-any.whl", ""))
	files := unzip(t, must(buildSDKs(t, wheel.SDK{Wheel: dir + "/Old-*.whl"}))[0])
	wantInstalled(t, files, "old/__init__.py", "old-1.2.3.data/scripts/tool")
	want := "Metadata-Version: 2.4\nName: Old\nVersion: 1.2.3\nLicense-File: LICENSE\nRequires-Dist: acme-runtime-bin==1.2.3\n\nText\n" +
		"Terms[console_scripts]\nacme = acme_runtime._nodewheel_console:main\nold = old:main\n"
	if diff := cmp.Diff(want, files["INFO/METADATA"]+files["INFO/licenses/LICENSE"]+files["INFO/entry_points.txt"]); diff != "" {
		t.Error(diff)
	}
	put(t, dir+"/Old-0.2-py3-none-any.whl", nil)
	_, err := buildSDKs(t, wheel.SDK{Wheel: dir + "/Old-*.whl"})
	wantError(t, err, "matches several files")
}

func TestSDKsMayShareANamespacesFile(t *testing.T) {
	sharing := func(name string) wheel.SDK {
		return wheel.SDK{
			Project: sdkProject(t, name, "[tool.hatch.build]\npackages = ['corp']", map[string]string{
				"corp/__init__.py":     "same",
				"corp/" + name + ".py": name,
			}),
		}
	}
	must(buildSDKs(t, sharing("a"), sharing("b")))
}

// A fresh clone lacks what the app's build generates, and so does the job that publishes.
func TestGeneratedFilesAreReadOnlyToBuild(t *testing.T) {
	generates := func(name string) string {
		return sdkProject(t, name, "readme = 'README.md'\n[tool.hatch.build]\nforce-include = { 'api.json' = '"+name+"/api.json' }", nil)
	}
	own, sdk, made := generates("own"), generates("sdk"), t.TempDir()
	set := must(wheel.Load(
		wheel.Runtime{ExeName: "acme", Project: own, DefaultConfig: made + "/cordis.yml", LicenseFiles: []string{made + "/NOTICES"}},
		[]wheel.SDK{{Project: sdk, LicenseFiles: []string{made + "/NOTICES"}}, {Wheel: made + "/Old-*.whl"}}))
	if got := set.SDKNames(); !slices.Equal(got, []string{"sdk", "Old"}) {
		t.Errorf("got %q", got)
	}

	for _, file := range []string{
		own + "/README.md",
		own + "/LICENSE",
		own + "/api.json",
		sdk + "/README.md",
		sdk + "/LICENSE",
		sdk + "/api.json",
		made + "/cordis.yml",
		made + "/NOTICES",
	} {
		put(t, file, []byte("made"))
	}
	put(t, made+"/Old-0.1-py3-none-any.whl", must(os.ReadFile(backendWheel(t, "old.whl", ""))))
	runtime, sdks := must(set.BuildRuntime(t.Context(), release, fake(t, linux), t.TempDir())), must(set.BuildSDKs(t.Context(), release, t.TempDir()))
	for _, built := range []wheel.Built{runtime, sdks[0]} {
		files := unzip(t, built)
		core := coreOf(files)
		if core.Description != "made" || !slices.Equal(core.LicenseFiles[:2], []string{"LICENSE", "NOTICES"}) || files[core.Name+"/api.json"] != "made" {
			t.Errorf("got %+v", core)
		}
	}
	wantInstalled(t, unzip(t, sdks[1]), "old/__init__.py", "old-1.2.3.data/scripts/tool")
}

func TestSDKRefusals(t *testing.T) {
	project := func(name, more string) wheel.SDK { return wheel.SDK{Project: sdkProject(t, name, more, nil)} }
	dangling := project("sdk", "")
	if err := os.Symlink("nowhere", dangling.Project+"/src/sdk/link"); err != nil {
		t.Fatal(err)
	}
	for want, sdk := range map[string]wheel.SDK{
		"a link that leads nowhere":          dangling,
		"sdk/logo.png":                       {Project: sdkProject(t, "sdk", "", map[string]string{"src/sdk/logo.png": string(fakebin.Library(linux))})},
		"old/__init__.py":                    {Wheel: backendWheel(t, "old-0.1-py3-none-any.whl", string(fakebin.PE()))},
		"must be a pure wheel":               {Wheel: backendWheel(t, "old-0.1-cp312-abi3-win32.whl", "")},
		"it is an sdist":                     {Wheel: backendWheel(t, "old-0.1.tar.gz", "")},
		"own backend first":                  {Wheel: "absent/old-*.whl"},
		"must start with the project's name": {Wheel: "dist/*.whl"},
		"different files as good/__init__.py": {
			Project: sdkProject(t, "plugin", "[tool.hatch.build]\npackages = ['src/good']", map[string]string{"src/good/__init__.py": "other"}),
		},
		"does not state the project's name": {Project: toolbox.Tree(t, map[string]string{"pyproject.toml": "[tool.ruff]"})},
		"either project or wheel":           {},
		"both named Acme_Runtime_Bin":       project("Acme_Runtime_Bin", ""),
		`both install the command "good"`:   project("sdk", "scripts = { good = 'sdk:main' }"),
		"both install the module":           project("acme-runtime", ""),
		"pyproject.toml: Keywords":          project("sdk", `keywords = ["a\nRequires-Dist: b"]`),
		"pyproject.toml: Requires-Dist: b ": project("sdk", "dependencies = ['b @ https://example.invalid/b.whl']"),
	} {
		_, err := buildSDKs(t, project("good", "scripts = { good = 'good:main' }"), sdk)
		wantError(t, err, want)
	}
}

func TestAPrivateSDKMakesTheRuntimePrivate(t *testing.T) {
	const private = "Private :: Do Not Upload"
	set := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{{Project: sdkProject(t, "sdk", "classifiers = ['"+private+"']", nil)}}))
	e := wheel.Executable{Platform: linux, Path: put(t, t.TempDir()+"/acme", fakebin.Program(linux))}
	built := must(set.BuildRuntime(t.Context(), release, e, t.TempDir()))
	if got := coreOf(unzip(t, built)).Classifiers; got[len(got)-1] != private {
		t.Error(got)
	}
}

func TestWhoInstallsTheCommands(t *testing.T) {
	sdk := func(name, more string) wheel.SDK { return wheel.SDK{Project: sdkProject(t, name, more, nil)} }
	for want, c := range map[string]struct {
		sdks []wheel.SDK
		none bool
	}{
		"runtime: sdk:ours plugin:":  {sdks: []wheel.SDK{sdk("sdk", ""), sdk("plugin", "")}},
		"runtime: plugin: Acme:ours": {sdks: []wheel.SDK{sdk("plugin", ""), sdk("Acme", "")}},
		"runtime:ours optional: quiet:": {sdks: []wheel.SDK{
			{Project: sdkProject(t, "optional", "", nil), RequiresRuntime: new(false)}, {Project: sdkProject(t, "quiet", "", nil), NoCommands: true},
		}},
		"runtime: sdk: cli:cli:main": {sdks: []wheel.SDK{sdk("sdk", ""), sdk("cli", "scripts = { acme = 'cli:main' }")}},
		"runtime: sdk:":              {sdks: []wheel.SDK{sdk("sdk", "")}, none: true},
		"runtime:":                   {none: true},
	} {
		set, dir := must(wheel.Load(wheel.Runtime{ExeName: "acme", Name: "runtime", NoCommands: c.none}, c.sdks)), t.TempDir()
		var got []string
		runtime := must(set.BuildRuntime(t.Context(), release, fake(t, linux), dir))
		for _, built := range append([]wheel.Built{runtime}, must(set.BuildSDKs(t.Context(), release, dir))...) {
			points := must(metadata.ParseEntryPoints([]byte(unzip(t, built)["INFO/entry_points.txt"])))
			got = append(got, built.Project+":"+strings.Replace(points[metadata.ConsoleScripts]["acme"], "runtime_runtime._nodewheel_console:main", "ours", 1))
		}
		if strings.Join(got, " ") != want || unzip(t, runtime)["runtime_runtime/runtime/acme-linux-x64"] == "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
