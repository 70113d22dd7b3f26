package wheel_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakeexe"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel"
	"nodewheel/wheel/develop"
	"nodewheel/wheel/locator"
)

var host = must(target.Host())

func sync(t *testing.T, set *wheel.Set, executables []wheel.Executable, dir string) (string, error) {
	prepared, err := develop.Prepare(t.Context(), set, executables, dir)
	if err != nil {
		return "", err
	}
	return prepared.Apply(t.Context())
}

func committed(t *testing.T, dir string) string {
	toolbox.Run(t, dir, "sh", "-c", "git init -q && git add . && git commit -qm test")
	return dir
}

func TestOwnProjectStaysCleanAndItsWheelHoldsOnePlatform(t *testing.T) {
	project := committed(t, sdkProject(t, "own", "scripts = { acme = 'own:main' }\n[tool.hatch.build]\nartifacts = ['runtime/']",
		map[string]string{"src/own/__init__.py": "# the team's", "src/own/runtime/data.json": "{}", "cordis.yml": "config"}))
	r := wheel.Runtime{ExeName: "old", Commands: []string{"acme"}, Project: project, DefaultConfig: project + "/cordis.yml"}
	var executables []wheel.Executable
	for _, p := range target.Default() {
		executables = append(executables, fake(t, p))
	}
	must(sync(t, must(wheel.Load(r, nil)), executables, ""))
	r.ExeName = "acme"
	set := must(wheel.Load(r, nil))
	var atOnce errgroup.Group
	for range 4 {
		atOnce.Go(func() error {
			_, err := sync(t, set, executables, "")
			return err
		})
	}
	if err := atOnce.Wait(); err != nil {
		t.Fatal(err)
	}
	got := strings.Fields(toolbox.Run(t, project, "sh", "-c", "git status --porcelain; LC_ALL=C ls src/own/runtime"))
	if diff := cmp.Diff(strings.Fields("acme-linux-arm64 acme-linux-x64 acme-macos-arm64 acme-macos-x64 cordis.yml data.json node"), got); diff != "" {
		t.Error(diff)
	}

	files := unzip(t, must(set.BuildRuntime(t.Context(), release, executables[0], t.TempDir())))
	wantInstalled(t, files, append(supportFiles("own"), "own/__init__.py", "own/runtime/acme-linux-x64", "own/runtime/cordis.yml", "own/runtime/data.json")...)
	texts := files["own/__init__.py"] + files["INFO/entry_points.txt"] + files["own/__main__.py"]
	if !strings.HasPrefix(texts, "# the team's[console_scripts]\nacme = own:main\n\n") || !strings.Contains(texts, "from own import main") {
		t.Errorf("got %q", texts)
	}
}

func TestACheckoutWithBothLibcsGivesThisMachines(t *testing.T) {
	for _, built := range [][]target.Platform{{target.LinuxX64Musl, target.LinuxARM64Musl, host}, {target.LinuxX64Musl}} {
		var executables []wheel.Executable
		for _, p := range built {
			executables = append(executables, fake(t, p))
		}
		set := must(wheel.Load(wheel.Runtime{ExeName: "acme", Commands: []string{"acme"}}, []wheel.SDK{{Project: sdkProject(t, "sdk", "", nil)}}))
		dir := must(sync(t, set, executables, filepath.Join(t.TempDir(), "python")))
		got := toolbox.Run(t, filepath.Join(dir, "src"), "python3", "-c", "import acme_runtime; print(acme_runtime.bundled_runtime_path().name)")
		if want := built[len(built)-1].FileName("acme") + "\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSyncLeavesTheTeamsFilesAlone(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"add these lines to the .gitignore there:\n/node": {"src/own/runtime/.gitignore": "acme-*\n*.yml\n"},
		"nodewheel did not put there":                     {"src/own/runtime/node/notes.txt": "mine"},
		"the project has another":                         {"src/own/runtime/cordis.yml": "mine"},
	} {
		files["cordis.yml"] = "config"
		project := committed(t, sdkProject(t, "own", "", files))
		set := must(wheel.Load(wheel.Runtime{ExeName: "acme", Project: project, DefaultConfig: project + "/cordis.yml"}, nil))
		_, err := develop.Prepare(t.Context(), set, []wheel.Executable{fake(t, host)}, "")
		wantError(t, err, want)
		if changed := toolbox.Run(t, project, "git", "status", "--porcelain"); changed != "" {
			t.Errorf("%s: the tree changed:\n%s", want, changed)
		}
	}
}

func TestAChangedConfigIsSyncedBesideTheTeamsOwnGitignore(t *testing.T) {
	project := committed(t, sdkProject(t, "own", "", map[string]string{"src/own/runtime/.gitignore": "*\n!.gitignore\n"}))
	set := must(wheel.Load(wheel.Runtime{ExeName: "acme", Project: project, DefaultConfig: project + "/cordis.yml"}, nil))
	for _, text := range []string{"first", "edited"} {
		put(t, project+"/cordis.yml", []byte(text))
		packed := unzip(t, must(set.BuildRuntime(t.Context(), release, fake(t, host), t.TempDir())))["own/runtime/cordis.yml"]
		must(sync(t, set, nil, ""))
		if synced := string(must(os.ReadFile(project + "/src/own/runtime/cordis.yml"))); packed != text || synced != text {
			t.Errorf("got %q and %q, want %q", packed, synced, text)
		}
	}
}

func TestCarrierChangesOnlyWhatDiffers(t *testing.T) {
	set, project := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{{Project: sdkProject(t, "sdk", "", nil)}})), t.TempDir()
	dir := project + "/src/acme_runtime/runtime/node"
	large := strings.Repeat("x", 9<<20) // spans two frames
	refresh := func(files map[string][]byte, links map[string]string) {
		t.Helper()
		must(sync(t, set, []wheel.Executable{pack(t, fakeexe.Exe{Platform: host, Files: files, Links: links})}, project))
	}
	refresh(map[string][]byte{"app/a": []byte("one"), "app/gone/b": {}, "app/large": []byte(large + "1"), "app/tool": []byte("#!")},
		map[string]string{"app/kind": "gone", "app/link": "a"})
	untouched := must(os.Open(dir + "/main.js")) // held open, so that its inode is not reused
	defer untouched.Close()
	put(t, dir+"/node_modules/@s/dep/license.js", []byte("edit"))
	refresh(map[string][]byte{"app/a": []byte("two"), "app/kind/c": {}, "app/large": []byte(large + "2"), "app/tool": []byte("#!")},
		map[string]string{"app/link": "tool"})

	got := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Dir(path) != filepath.Dir(locator.CarrierStarter) {
			got[path] = strings.TrimPrefix(string(must(os.ReadFile(filepath.Join(dir, path)))), large)
		}
		return err
	})
	want := map[string]string{
		"a": "two", "kind/c": "", "link": "#!", "large": "2", "tool": "#!", "main.js": "main",
		"node_modules/@s/dep/LICENSE.md": "Dep's terms", "node_modules/@s/dep/license.js": "code",
		locator.CarrierRecord: `{"entry":"main.js","node_flags":["--require=\u0000/main.js"]}`,
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if !os.SameFile(must(untouched.Stat()), must(os.Stat(dir+"/main.js"))) || must(os.Stat(dir+"/tool")).Mode()&0o100 == 0 {
		t.Error("an unchanged file was rewritten, or a program is not executable")
	}
}

func TestEditableVersionSuitsTheSDK(t *testing.T) {
	for specifier, want := range map[string]string{"": "0.0.0", "==0.0.0.dev0": "0.0.0.dev0", "==2.*": "2", ">=1.4,<2": "1.4", ">1.0rc1": "1.0.0.0.1"} {
		set := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{
			{Project: sdkProject(t, "sdk", "dependencies = ['acme-runtime-bin"+specifier+"']", nil)},
		}))
		project := must(sync(t, set, nil, t.TempDir()))
		if got := string(must(os.ReadFile(project + "/pyproject.toml"))); !strings.Contains(got, "version = '"+want+"'") {
			t.Errorf("%q: got %s, want %s", specifier, got, want)
		}
	}
}

func TestOnlyAnIgnoredFileIsTakenForAnOldSidecar(t *testing.T) {
	project := committed(t, sdkProject(t, "own", "", map[string]string{
		"src/own/runtime/.gitignore": "*-fd\n", "src/own/runtime/acme-linux-x64-notes.txt": "mine",
	}))
	set, e := must(wheel.Load(wheel.Runtime{ExeName: "acme", Project: project}, nil)), fake(t, linux)
	put(t, e.Path+"-1.2.2.tar.gz", []byte("an earlier release"))
	if unzip(t, must(set.BuildRuntime(t.Context(), release, e, t.TempDir())))["own/runtime/acme-linux-x64-notes.txt"] != "mine" {
		t.Error("the team's file did not ship")
	}
	put(t, project+"/src/own/runtime/acme-linux-x64-fd", nil)
	_, err := set.BuildRuntime(t.Context(), release, e, t.TempDir())
	wantError(t, err, "named like a sidecar")
}

func TestCarrierSetsTheAppsDefaults(t *testing.T) {
	e := pack(t, fakeexe.Exe{
		Platform: host, Env: []string{"DATA=" + payload.RootMark + "/app/data", "ODD=a=\"$&'\n", "SET=default"},
		Files: map[string][]byte{"app/main.js": []byte("console.log([process.env.DATA, process.env.ODD, process.env.SET].join())")},
	})
	set := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{{Project: sdkProject(t, "sdk", "", nil)}}))
	src := must(filepath.EvalSymlinks(must(sync(t, set, []wheel.Executable{e}, t.TempDir())) + "/src"))
	// This machine's Node may be older than the locator takes.
	got := toolbox.Run(t, src, "env", "SET=user", toolbox.Interpreter(t), "-c", "import subprocess, acme_runtime as r\n"+
		"r._OLDEST_NODE = (0, 0); subprocess.run(r.resolve_bundled_launch_args('node'), check=True)")
	if want := src + "/acme_runtime/runtime/node/data,a=\"$&'\n,user\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
