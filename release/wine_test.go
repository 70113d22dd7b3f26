package release_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/internal/testkit/wine"
)

// installOnWindows has a Windows pip install into a clean venv, whose Scripts folder it returns.
func installOnWindows(t *testing.T, wheels, name string) string {
	t.Helper()
	scripts := wine.Venv(t)
	wine.Run(t, scripts, wine.Python(t), "-m", "pip", "--isolated", "--python", wine.Path(scripts, "python.exe"),
		"install", "--pre", "--no-index", "--no-compile", "--find-links", wine.Path(wheels), name)
	return scripts
}

func unpackOnWindows(t *testing.T) string { return "NODEWHEEL_UNPACK_DIR=" + wine.Path(t.TempDir()) }

func TestAgentOnWindows(t *testing.T) {
	t.Parallel()
	repo := copyOf(t, ".")
	run(t, repo, nodewheel, "build", "--targets=win-x64")
	scripts := installOnWindows(t, filepath.Join(repo, "dist-python"), "acme-agent-sdk")
	work := toolbox.Tree(t, map[string]string{"hay.txt": "a needle\n"})
	turn := `from acme_agent import Agent; print(Agent().run("search needle").final_response)`
	if got := wine.Run(t, work, unpackOnWindows(t), scripts+"/python.exe", "-c", turn); got != "hay.txt:1: a needle\n" {
		t.Errorf("got %q", got)
	}
}

// The app and one workspace need ms 2.1.3, and two others share ms 2.0.0, which no plain tree can hold once.
var pnpmWorkspace = map[string]string{
	"package.json":        `{"private": true}`,
	"pnpm-workspace.yaml": "packages: [packages/*]",
	".gitignore":          "node_modules",
	"nodewheel.toml":      "[app]\ndir = 'packages/app'\n[exe]\ntargets = ['win-x64']",
	"packages/app/package.json": `{"name": "app", "version": "1.0.0", "bin": "main.js", "dependencies": {
		"one": "workspace:*", "two": "workspace:*", "ms": "2.1.3", "@node-rs/crc32": "1.10.6", "semver": "7.7.2"}}`,
	"packages/one/package.json": `{"name": "one", "version": "1.0.0", "dependencies": {"ms": "2.0.0"}}`,
	"packages/one/index.js":     `module.exports = require("ms")`,
	"packages/two/package.json": `{"name": "two", "version": "1.0.0", "dependencies": {"ms": "2.0.0"}}`,
	"packages/two/index.js":     `module.exports = require("ms")`,
	"packages/app/main.js": `
		console.log(require("one") === require("two"), require("one") === require("ms"), require("@node-rs/crc32").crc32("a"));
		const shim = require("path").join(__dirname, "node_modules", ".bin", "semver.cmd");
		const run = (words) => require("child_process").spawnSync('"' + shim + '" ' + words, { shell: true, encoding: "utf8" });
		console.log(run("-i minor 1.2.3").stdout.trim(), run('-r ">2" 1.2.3').status);`,
}

func TestPnpmWorkspaceOnWindows(t *testing.T) {
	t.Parallel()
	project := toolbox.Tree(t, pnpmWorkspace)
	run(t, project, toolbox.Node(t, ".bin/pnpm"), "install", "--ignore-scripts")
	toolbox.Run(t, project, "sh", "-ec", "git init -q; git add .; git commit -qm first")
	run(t, project, nodewheel, "exe", "--targets=all")

	// From here on it is signed, as a user would have it.
	executable := filepath.Join(project, "dist-exe", "app-win-x64.exe")
	run(t, project, "cp", toolbox.Authenticode(t, executable), executable)
	if got := wine.Run(t, project, unpackOnWindows(t), executable); got != "true false 3904355907\n1.3.0 1\n" {
		t.Errorf("got %q", got)
	}
	run(t, project, nodewheel, "wheel", "--package", "runtime", "--platform", "win-x64", "--tag", "python-v1.0.0")
	run(t, project, nodewheel, "check")
}

// harnessOnWindows runs those of the harness's checks that Wine allows.
func harnessOnWindows(t *testing.T, wheels string) {
	scripts, unpack := installOnWindows(t, wheels, "dsh"), unpackOnWindows(t)
	kit := filepath.Join(toolbox.Root(), "internal", "testkit")
	check := func(only string, env ...string) string {
		line := []string{scripts + "/python.exe", wine.Path(kit, "toolbox", "check_harness.py"), "--only", only, wine.Path(scripts, "dsh.exe")}
		return wine.Run(t, scripts, slices.Concat(env, []string{unpack}, line)...)
	}
	wantIn(t, check("version"), "1 passed, 0 failed")
	preload := `NODE_OPTIONS=--require "Z:` + filepath.Join(kit, "wine", "no-junctions.cjs") + `"`
	wantIn(t, check("turn,grep,worker", preload), "3 passed, 0 failed")
}

// nodewheelOnWindows takes an app from its sources to an index with nodewheel's own Windows wheel, from dist.
func nodewheelOnWindows(t *testing.T, dist string) {
	scripts := installOnWindows(t, dist, "nodewheel")
	git, gitAddress := wine.Git(t)
	line := []string{
		"PATH=" + strings.Join([]string{wine.Path(scripts), git, wine.SystemPath}, ";"), gitAddress, unpackOnWindows(t),
		"NODEWHEEL_CACHE_DIR=" + wine.Path(t.TempDir()),
		"TWINE_USERNAME=" + toolbox.IndexUser, "TWINE_PASSWORD=" + toolbox.IndexPassword, "nodewheel",
	}
	dependency := registry.Tarball(map[string]string{
		"package/package.json": `{"name": "dep", "version": "1.0.0", "bin": "index.js"}`,
		"package/index.js":     "#!/usr/bin/env node\n",
	})
	project := toolbox.Tree(t, map[string]string{
		"package.json": `{"name": "hello", "bin": "lib/main.js", "scripts": {"build": "node build.js"},
			"dependencies": {"dep": "file:dep.tgz"}}`,
		"dep.tgz":        string(dependency),
		"build.js":       `require("fs").cpSync("src", "lib", { recursive: true })`,
		"src/main.js":    `require("dep"); console.log("hello from", process.platform)`,
		".gitignore":     "node_modules\n/lib",
		"nodewheel.toml": "[app]\nbuild = 'npm run build'\n[exe]\ntargets = ['win-x64']\n[smoke]\nrun = 'hello'",
	})
	run(t, project, "npm", "install", "--package-lock-only")
	toolbox.Run(t, project, "sh", "-ec", "git init -q; git add .; git commit -qm first")
	onWindows := func(args ...string) string { return wine.Run(t, project, slices.Concat(line, args)...) }

	onWindows("build")
	onWindows("check")
	wantIn(t, onWindows("inspect", `dist-exe\hello-win-x64.exe`), "win_amd64", "dep")
	wantIn(t, onWindows("smoke", "--python", wine.Path(wine.Python(t))), "hello from win32")
	// Tagging only now spares the slow compression that a release's executable gets.
	run(t, project, "git", "tag", "python-v1.0.0")
	released := t.TempDir()
	onWindows("wheel", "--package", "runtime", "--platform", "win-x64", "--output-dir", wine.Path(released))
	wantIn(t, onWindows("publish", wine.Path(released), "--repository-url", toolbox.Index(t)), "hello-1.0.0-py3-none-win_amd64.whl")

	// Another target's wheel is the same as on Linux, and its executable is refused.
	linux := toolbox.Tree(t, map[string]string{"hello": string(fakebin.Program(target.LinuxX64))})
	wrap := []string{"wheel", "--package", "runtime", "--platform", "linux-x64", "--runtime-exe"}
	onWindows(append(wrap, wine.Path(linux, "hello"), "--output-dir", wine.Path(linux, "there"))...)
	run(t, project, slices.Concat([]string{nodewheel}, wrap, []string{linux + "/hello", "--output-dir", linux + "/here"})...)
	run(t, linux, "cmp", glob(t, linux, "here", "*.whl")[0], glob(t, linux, "there", "*.whl")[0])
	refusal, status := wine.Try(t, project, append(line, "build", "--targets=linux-x64")...)
	wantIn(t, refusal, "linux-x64 cannot be built on Windows")
	if status == 0 {
		t.Error("the refusal had status 0")
	}
}
