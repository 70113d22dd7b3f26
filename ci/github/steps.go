package github

import (
	"slices"

	"nodewheel/ci"
	"nodewheel/exe/target"
)

var (
	checkoutAction = action{"actions/checkout", "de0fac2e4500dabe0009e67214ff5f5447ce83dd", "v6.0.2"}
	goAction       = action{"actions/setup-go", "4a3601121dd01d1626a1e23e37211e3254c1c06c", "v6.4.0"}
	nodeAction     = action{"actions/setup-node", "48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e", "v6.4.0"}
	pythonAction   = action{"actions/setup-python", "a309ff8b426b58ec0e2a45f0f869d46889d02405", "v6.2.0"}
	uploadAction   = action{"actions/upload-artifact", "043fb46d1a93c77aae656e7c1c64a875d1fc6a0a", "v7.0.1"}
	cacheAction    = action{"actions/cache", "27d5ce7f107fe9357f9df03efb73ab90386fccae", "v5.0.5"}
	restoreAction  = action{"actions/cache/restore", cacheAction.Commit, cacheAction.Version}
	downloadAction = action{"actions/download-artifact", "3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c", "v8.0.1"}
)

var linuxRunner = target.LinuxX64.Runner

var (
	checkout = step{Uses: checkoutAction, With: ci.Map("persist-credentials", false, "submodules", "recursive")}
	// A development version counts the commits since the last tag. The build's own fresh checkout has no credentials,
	// so it needs the large files here.
	checkoutToBuild = step{
		Uses: checkoutAction, With: slices.Concat(checkout.With, ci.Map("lfs", true, "fetch-depth", 0)),
	}
	setUpGo = step{Uses: goAction, With: ci.Map("go-version", ci.GoVersion, "cache", false)}
)

// gitAsOnLinux keeps git on Windows from writing CRLF, which would change the wheels, and from refusing long paths.
var gitAsOnLinux = pairs{
	"GIT_CONFIG_COUNT": "3",
	"GIT_CONFIG_KEY_0": "core.autocrlf", "GIT_CONFIG_VALUE_0": "false",
	"GIT_CONFIG_KEY_1": "core.eol", "GIT_CONFIG_VALUE_1": "lf",
	"GIT_CONFIG_KEY_2": "core.longpaths", "GIT_CONFIG_VALUE_2": "true",
}

// Without check-latest, 3.x is only the newest Python that the runner's image came with.
func setUpPython(condition, version string) step {
	return step{If: condition, Uses: pythonAction, With: ci.Map("python-version", version, "check-latest", true)}
}

func (w writer) setUpNode() step {
	return step{Uses: nodeAction, With: ci.Map("node-version", w.Node, "package-manager-cache", false)}
}

// install puts nodewheel on PATH, with the Python that every runner has, or with Go.
func (w writer) install() []step {
	if w.Nodewheel.NeedsGo() {
		return []step{setUpGo, w.installWith("")}
	}
	return []step{w.installWith("python3")}
}

func (w writer) installWith(python string) step {
	onPath := `echo "$RUNNER_TEMP/nodewheel/bin" >> "$GITHUB_PATH"`
	if !w.Nodewheel.NeedsGo() {
		onPath = `printf '%s\n' "$RUNNER_TEMP"/nodewheel/{bin,Scripts} >> "$GITHUB_PATH"`
	}
	install := step{Name: "Install nodewheel", Run: lines(append(w.Nodewheel.Install(python), onPath)...)}
	// Windows on Arm has no wheel of nodewheel. It runs the one for x64, in its emulator.
	if !w.Nodewheel.NeedsGo() && slices.Contains(w.Targets, target.WindowsARM64) {
		install.Env = pairs{"PIP_PLATFORM": "${{ runner.os == 'Windows' && '" + target.WindowsX64.WheelTag + "' || '' }}"}
	}
	return install
}

// wheels is the project's folder of wheels, from the workspace.
func (w writer) wheels() string { return "./" + w.Wheels() }

// artifact names one by its project, since a caller may check several projects in one run.
func (w writer) artifact(name string) string { return w.Name + "-" + name }

func (w writer) upload(name, files string, retention any) step {
	return step{Uses: uploadAction, With: ci.Map("name", w.artifact(name), "path", files,
		"if-no-files-found", "error", "overwrite", true, "retention-days", retention)}
}

// How many days an artifact is kept. 0 is as long as the repository allows: a release resumes from its wheels.
const (
	forThisRun    = 1
	longerForATag = "${{ github.ref_type != 'tag' && 3 || 0 }}"
)

func (w writer) uploadWheels() step {
	files := lines(w.wheels()+"/*.whl", w.wheels()+"/SHA256SUMS", w.wheels()+"/release.json")
	upload := w.upload("wheels", files, longerForATag)
	upload.With = append(upload.With, ci.Map("compression-level", 0)...)
	return upload
}

func (w writer) download(name, dir string) step {
	return step{Uses: downloadAction, With: ci.Map("name", w.artifact(name), "path", dir)}
}

func (w writer) downloadWheels() step { return w.download("wheels", w.wheels()) }

// downloadAny gets the artifacts that match a pattern, which may be none.
func (w writer) downloadAny(pattern, dir string) step {
	return step{Uses: downloadAction, With: ci.Map("pattern", w.artifact(pattern), "path", dir)}
}
