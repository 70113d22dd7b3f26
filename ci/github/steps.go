package github

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/exe/target"
)

// goVersion links the executables. Another version would give other bytes, and a release could not be resumed.
const goVersion = "1.26.8"

// corepackVersion gives the project's pnpm or Yarn. Node 25 comes with no Corepack, and an old one cannot get a new pnpm.
const corepackVersion = "0.36.0"

var (
	checkoutAction = action{"actions/checkout", "de0fac2e4500dabe0009e67214ff5f5447ce83dd", "v6.0.2"}
	goAction       = action{"actions/setup-go", "4a3601121dd01d1626a1e23e37211e3254c1c06c", "v6.4.0"}
	nodeAction     = action{"actions/setup-node", "48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e", "v6.4.0"}
	pythonAction   = action{"actions/setup-python", "a309ff8b426b58ec0e2a45f0f869d46889d02405", "v6.2.0"}
	cacheAction    = action{"actions/cache", "668228422ae6a00e4ad889ee87cd7109ec5666a7", "v5.0.4"}
	uploadAction   = action{"actions/upload-artifact", "043fb46d1a93c77aae656e7c1c64a875d1fc6a0a", "v7.0.1"}
	downloadAction = action{"actions/download-artifact", "3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c", "v8.0.1"}
)

var (
	checkout = step{Uses: checkoutAction, With: ordered{{"persist-credentials", false}, {"submodules", "recursive"}}}
	// A development version counts the commits since the last tag. Without lfs, a large file's pointer would ship in its place.
	checkoutToBuild = step{Uses: checkoutAction, With: slices.Concat(checkout.With, ordered{{"lfs", true}, {"fetch-depth", 0}})}
	setUpGo         = step{Uses: goAction, With: ordered{{"go-version", goVersion}, {"cache", false}}}
)

// Without check-latest, 3.x is only the newest Python that the runner's image came with.
func setUpPython(condition, version string) step {
	return step{If: condition, Uses: pythonAction, With: ordered{{"python-version", version}, {"check-latest", true}}}
}

func (p writer) setUpNode() step {
	return step{Uses: nodeAction, With: ordered{{"node-version", p.Node}, {"package-manager-cache", false}}}
}

// cache keeps Go's, npm's and nodewheel's caches. None of them can change a build's bytes.
func (p writer) cache() step {
	prefix := "nodewheel-${{ github.job }}-${{ runner.os }}-${{ runner.arch }}-"
	// GitHub works the key out again after the build, when a ** would search all of node_modules, and may time out.
	files := "'.github/workflows/*.yml', 'go.sum'"
	if p.LockFile != "" {
		files += ", './" + strings.ReplaceAll(p.LockFile, "'", "''") + "'"
	}
	return step{Uses: cacheAction, With: ordered{
		{"path", lines("~/.cache/nodewheel", "~/.cache/go-build", "~/Library/Caches/nodewheel", "~/Library/Caches/go-build", "~/go/pkg/mod", "~/.npm")},
		{"key", prefix + "${{ hashFiles(" + files + ") }}"},
		{"restore-keys", prefix},
	}}
}

// source is the folder of nodewheel's own code, for a shell.
func (p writer) source() string {
	if p.Nodewheel == ci.OwnSource {
		return `"$GITHUB_WORKSPACE"`
	}
	return `"$RUNNER_TEMP/nodewheel"`
}

func (p writer) install() step {
	build := lines(`go build -C `+p.source()+` -o "$RUNNER_TEMP/bin/nodewheel"`, `echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"`)
	if p.Nodewheel != ci.OwnSource {
		git := "git -C " + p.source()
		build = lines("git init --quiet "+p.source(), git+` fetch --quiet --depth 1 --no-tags -- "$NODEWHEEL_URL" "$NODEWHEEL_REF"`, git+" checkout --quiet FETCH_HEAD", build)
	}
	return step{Name: "Install nodewheel", Run: build}
}

func (p writer) build(targets string) []step {
	steps := []step{p.setUpNode()}
	if p.Corepack {
		steps = append(steps, step{Run: "npm install --global corepack@" + corepackVersion})
	}
	command := `nodewheel build --targets="$TARGETS"`
	if p.Nodewheel == ci.OwnSource {
		command = `go tool mage build -targets="$TARGETS"`
	}
	return append(steps, step{Name: "Build and check the wheels", Env: pairs{"TARGETS": targets}, Run: command})
}

// wheels is the project's folder of wheels, from the workspace.
func (p writer) wheels() string { return "./" + path.Join(p.Dir, "dist-python") }

func upload(name, files string, more ordered) step {
	return step{Uses: uploadAction, With: append(ordered{{"name", name}, {"path", files}, {"if-no-files-found", "error"}, {"overwrite", true}}, more...)}
}

// forThisRun marks an artifact that only carries files from one job to the next.
var forThisRun = ordered{{"retention-days", 1}}

func download(name, dir string) step {
	return step{Uses: downloadAction, With: ordered{{"name", name}, {"path", dir}}}
}

// handOver keeps the wheels, and gives the smoke tests their matrix and a nodewheel that needs no Go.
func (p writer) handOver(collect string) []step {
	var builds []string
	for _, t := range p.Targets {
		builds = append(builds, fmt.Sprintf(`GOOS=%s GOARCH=%s go build -C %s -ldflags=-s -o "$RUNNER_TEMP/tools/%s"`,
			t.GOOS, t.GOARCH, p.source(), t))
	}
	return []step{
		{Name: "Plan the smoke tests", ID: "collect", Run: collect},
		upload("wheels", lines(p.wheels()+"/*.whl", p.wheels()+"/SHA256SUMS"), ordered{{"compression-level", 0}}),
		{Name: "Build nodewheel for the smoke tests", Env: pairs{"CGO_ENABLED": "0"}, Run: lines(builds...)},
		upload("nodewheel", "${{ runner.temp }}/tools", forThisRun),
	}
}

var linuxRunner = target.LinuxX64.Runner
