package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"nodewheel/exe/nodedist"
	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/toolbox"
)

var peerPackages = []string{"@yao-pkg/pkg@6.25.0", "@appthreat/caxa@3.0.1", "bun@1.5.0"}

// installPeers also puts our verified Node where pkg would have downloaded its own.
func (b *bench) installPeers() {
	b.peers = get(toolbox.NodePackages("peers", peerPackages...))
	release := fmt.Sprintf(".pkg-cache/sea/node-v%s-%s-%s", nodedist.DefaultVersion, b.host.GOOS, b.host.Arch)
	must(toolbox.WriteFiles(b.scratch, map[string]string{release + ".tar.gz": "", release + ".tar.gz.ok": "", release + "/bin/node.ok": ""}))
	b.run(b.scratch, "cp", b.node, release+"/bin/node")
}

// peer runs a peer's command under our Node, with the scratch folder as its home.
func (b *bench) peer(dir string, words ...string) (sample, error) {
	return try(b.ctx, dir, append([]string{"HOME=" + b.scratch, proc.PathWith(filepath.Dir(b.node))}, words...)...)
}

const hatchProject = `[project]
name = "peer"
version = "1"
[tool.hatch.build.targets.wheel]
packages = ["peer"]
`

// pkgAndHatchling has hatchling put pkg's output in a wheel.
func (b *bench) pkgAndHatchling(a app) contender {
	dir, project := b.shipped(a, "pkg"), filepath.Join(b.scratch, a.name+"-hatch")
	var manifest map[string]any
	must(json.Unmarshal(get(os.ReadFile(dir+"/package.json")), &manifest))
	manifest["bin"] = a.entry
	manifest["pkg"] = map[string]any{"assets": []string{"node_modules/**/*"}}
	must(os.WriteFile(dir+"/package.json", get(json.Marshal(manifest)), 0o644))
	must(toolbox.WriteFiles(project, map[string]string{"pyproject.toml": hatchProject, "peer/__init__.py": ""}))

	c := contender{name: pkgPeer, command: []string{project + "/peer/app"}}
	c.build = b.median(func() sample {
		built := get(b.peer(dir, b.peers+"/.bin/pkg", ".", "--sea", "--targets", "node"+nodedist.DefaultVersion+"-"+b.host.String(), "--output", c.command[0]))
		built.seconds += b.run(project, get(toolbox.PythonBin())+"/hatchling", "build", "--target", "wheel").seconds
		return built
	})
	c.wheel = sizeOf(get(filepath.Glob(project + "/dist/*.whl"))[0])
	return c
}

// npx is what users would type otherwise, at its best: the app is installed, so it asks no registry.
func (b *bench) npx(a app) contender {
	npx := get(filepath.EvalSymlinks(get(exec.LookPath("npx"))))
	command := []string{"env", proc.PathWith(filepath.Dir(b.node)), npx, "--yes", "--offline", "--prefix=" + a.dir, a.name}
	return contender{name: npxPeer, command: command}
}

func (b *bench) caxa(a app) contender {
	dir, out := b.shipped(a, "caxa"), filepath.Join(b.scratch, a.name+"-caxa.bin")
	built := get(b.peer(dir, b.peers+"/.bin/caxa", "--input", ".", "--output", out, "--", "{{caxa}}/node_modules/.bin/node", "{{caxa}}/"+a.entry))
	return contender{name: "caxa", command: []string{out}, build: built, unpackEnv: "CAXA_TEMP_DIR"}
}

// bun has no command when it cannot compile the app.
func (b *bench) bun(a app) contender {
	program := fmt.Sprintf("%s/@oven/bun-%s-%s/bin/bun", b.peers, runtime.GOOS, strings.Replace(b.host.Arch, "arm64", "aarch64", 1))
	sizeOf(program)
	c, out := contender{name: "bun build --compile"}, filepath.Join(b.scratch, a.name+"-bun.bin")
	compile := func() (sample, error) { return b.peer(a.dir, program, "build", "--compile", a.entry, "--outfile", out) }
	_, err := compile()
	if err == nil {
		c.command, c.build = []string{out}, b.median(func() sample { return get(compile()) })
	}
	return c
}
