package release_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/release"
	"nodewheel/wheel/audit"
)

// TestOwnWheels makes nodewheel's own wheels, and uses one where there is no Go, Node or npm.
func TestOwnWheels(t *testing.T) {
	t.Parallel()
	repo := copyOf(t, ".")
	wantIn(t, run(t, repo, reuseGoCache, "sh", "-c", "! go tool mage dist -tag=v9.8.7"), "set ToolVersion")
	run(t, repo, reuseGoCache, "go", "tool", "mage", "dist")
	// The tags are those of the Node inside.
	for _, tag := range []string{
		"manylinux_2_28_x86_64", "manylinux_2_28_aarch64", "macosx_14_0_x86_64", "macosx_14_0_arm64", "win_amd64",
		"musllinux_1_2_x86_64", "musllinux_1_2_aarch64",
	} {
		if info, err := os.Stat(glob(t, repo, "dist", "nodewheel-*-"+tag+".whl")[0]); err != nil || info.Size() > audit.PyPILimit {
			t.Errorf("the wheel for %s is too large for PyPI (%v)", tag, err)
		}
	}
	bin := install(t, "pip", "--pre", "--find-links", filepath.Join(repo, "dist"), "nodewheel")
	t.Run("the Windows wheel takes an app to an index", func(t *testing.T) {
		nodewheelOnWindows(t, filepath.Join(repo, "dist"))
	})
	t.Run("on a bare musl root, the musl wheel builds for its host", func(t *testing.T) {
		app := hello(t)
		// An install that compiles an addon needs Node's headers, and a build that loads one needs the usual names.
		const build = `n=$(dirname "$(command -v node)"); ls "$n/../include/node/node.h" "$n"/../../*.libs/libstdc++.so.6`
		noError(t, toolbox.WriteFiles(app, map[string]string{"nodewheel.toml": "[app]\nbuild = '" + build + "'"}))
		run(t, app, "python3", "-m", "zipfile", "-e", glob(t, repo, "dist", "*-musllinux_1_2_x86_64.whl")[0], "../tool")
		script := `chmod +x "$0"; "$0" build; dist-exe/hello-linux-x64-musl; ls dist-python`
		tool := glob(t, app, "../tool/*.data/scripts/nodewheel")[0]
		out := run(t, app, append(toolbox.OnMusl(t, app, filepath.Dir(tool)), "sh", "-ec", script, tool)...)
		wantIn(t, out, "hello from v"+target.LinuxX64Musl.NodeVersion, "-musllinux_1_2_x86_64.whl")
	})
	if err := os.RemoveAll(repo); err != nil {
		t.Fatal(err)
	}
	onlyPython := []string{"PATH=" + bin, cache.DirEnv + "=" + t.TempDir(), unpackIn(t)}
	bare := func(t *testing.T, dir string, words ...string) string {
		t.Helper()
		return run(t, dir, slices.Concat(onlyPython, words)...)
	}
	wantIn(t, bare(t, bin, "nodewheel", "--version"), "nodewheel "+release.ToolVersion)

	t.Run("a first build needs no registry", func(t *testing.T) {
		app := hello(t)
		bare(t, app, "npm_config_registry=http://127.0.0.1:1", "nodewheel", "build")
		wantIn(t, bare(t, app, "dist-exe/hello-"+apps.Host().String()), "hello from v24")
		record, _ := os.ReadFile(filepath.Join(app, "dist-python", "release.json"))
		wantIn(t, string(record), `"go": "`+runtime.Version()+`"`)
	})

	t.Run("a tool from npm becomes a wheel", func(t *testing.T) {
		dir := t.TempDir()
		bare(t, dir, "nodewheel", "init", "npm:prettier@3.6.2")
		bare(t, dir, "nodewheel", "build")
		wantIn(t, bare(t, dir, "nodewheel", "smoke"), "3.6.2")
	})

	t.Run("the bundled npm reads the project's settings, and gives way to the machine's", func(t *testing.T) {
		app := toolbox.Tree(t, map[string]string{
			"package.json":   `{"name": "app", "bin": "main.js", "scripts": {"build": "echo $npm_config_tag >main.js"}}`,
			".npmrc":         "tag=ours\nscript-shell=/bin/sh",
			"nodewheel.toml": "[app]\nbuild = 'npm run build'",
		})
		own := toolbox.Tree(t, map[string]string{"npm": "#!/bin/sh\necho theirs >main.js"})
		for want, path := range map[string]string{"ours\n": bin, "theirs\n": bin + ":" + own} {
			bare(t, app, "PATH="+path, "nodewheel", "exe")
			if got, _ := os.ReadFile(filepath.Join(app, "main.js")); string(got) != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})

	t.Run("both kinds of install give the same bytes", func(t *testing.T) {
		fromWheel, fromSource := hello(t), hello(t)
		// Both use the usual cache, which has every Node. It keeps prebuilt and compiled launchers apart.
		run(t, fromWheel, "PATH="+bin, "nodewheel", "exe", "--targets", strings.Join(target.Names(target.WithOwnWheel()), ","))
		run(t, fromSource, nodewheel, "exe", "--targets", strings.Join(target.Names(target.WithOwnWheel()), ","))
		for _, p := range target.WithOwnWheel() {
			a, errA := files.Hash(filepath.Join(fromWheel, "dist-exe", p.FileName("hello")))
			b, errB := files.Hash(filepath.Join(fromSource, "dist-exe", p.FileName("hello")))
			if a != b || errA != nil || errB != nil {
				t.Errorf("%s: %s (%v) from the wheel, %s (%v) from source", p, a, errA, b, errB)
			}
		}
	})

	t.Run("an install from source says that it needs Go", func(t *testing.T) {
		out := bare(t, hello(t), "/bin/sh", "-c", `! "$0" build`, nodewheel)
		wantIn(t, out, "go is not on PATH", "from its wheel")
	})
}
