package ci

import (
	"fmt"
	"strings"

	"nodewheel/exe/target"
)

// The shell commands that both services' jobs run. They run in the project's folder, and expect $RUNNER_TEMP, as
// GitHub sets it, to name an empty folder outside the checkout.

// The pinned tools.
const (
	// GoVersion compiles the launcher. Another version would give other bytes, and a release could not be resumed.
	GoVersion = "1.26.8"
	// Node 25 comes with no Corepack, and an old one cannot get a new pnpm.
	corepackVersion = "0.36.0"
	// The signer runs where the job's identity can be had. uv holds its many dependencies to what existed on one day.
	signer, signerDay, uvVersion = "pypi-attestations==0.0.31", "2026-12-24", "0.14.0"
)

// sourceDir is the folder of nodewheel's own code.
func (s Source) sourceDir() string {
	if s.Own {
		return "."
	}
	return `"$RUNNER_TEMP/source"`
}

// PipOptions hold pip to the pinned wheel. It has one native program, so it needs no venv, whose python would hide the
// job's own.
const PipOptions = "--require-hashes --no-deps --only-binary :all:"

// Install puts nodewheel into $RUNNER_TEMP/nodewheel/bin, or Scripts if pip on Windows says so. python starts Python.
func (s Source) Install(python string) []string {
	if !s.NeedsGo() {
		const file = `"$RUNNER_TEMP/requirement.txt"` // pip reads hashes only from a file.
		return []string{
			`echo "$NODEWHEEL_REQUIREMENT" > ` + file,
			python + ` -m pip install ` + PipOptions + ` --target "$RUNNER_TEMP/nodewheel" -r ` + file,
		}
	}
	build := `go build -C ` + s.sourceDir() + ` -o "$RUNNER_TEMP/nodewheel/bin/"`
	if s.Own {
		return []string{build}
	}
	git := "git -C " + s.sourceDir()
	return []string{
		"git init --quiet " + s.sourceDir(),
		git + ` fetch --quiet --depth 1 --no-tags -- "$NODEWHEEL_URL" "$NODEWHEEL_REF"`,
		git + " checkout --quiet FETCH_HEAD",
		build,
	}
}

// ToolName names the nodewheel that CrossCompile makes for a platform.
func ToolName(platform target.Platform) string { return platform.FileName("nodewheel") }

// CrossCompile makes a platform's nodewheel in dir, so that the smoke tests need no Go.
func (s Source) CrossCompile(p target.Platform, dir string) string {
	return fmt.Sprintf(`CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -C %s -ldflags=-s -o "%s/%s"`,
		p.GOOS, p.GOARCH, s.sourceDir(), dir, ToolName(p))
}

// Prepare comes before the project's own steps. It gets the package manager that the project pins.
func (p Pipeline) Prepare() string {
	switch {
	case p.Wraps: // The executables must not count as a change to the tag.
		return `mkdir -p dist-exe && echo '*' > dist-exe/.gitignore`
	case p.Corepack:
		return "npm install --global --force corepack@" + corepackVersion // Node's images come with a yarn.
	}
	return "nodewheel ci npm"
}

// LoadFrames has the build use the frames that the cache has put into $RUNNER_TEMP/frames, if they are the pinned ones.
const LoadFrames = `nodewheel ci frames "$RUNNER_TEMP/frames"`

// Build makes the wheels of $BUILD_TARGETS. With --fresh, a pull request or a manual run takes a release's path, and so
// finds what would stop it before a tag is spent.
func (p Pipeline) Build() string {
	switch {
	case p.Wraps:
		return `nodewheel ci wrap --targets="$BUILD_TARGETS"`
	case p.Nodewheel.Own:
		return `go tool mage build -fresh -targets="$BUILD_TARGETS"`
	}
	return `nodewheel build --fresh --targets="$BUILD_TARGETS"`
}

// Attest writes an attestation beside each wheel. PyPI takes them only from a trusted publisher, so not with a password.
func Attest() string {
	return strings.Join([]string{
		`if [ -z "${TWINE_PASSWORD:-}" ]; then`,
		`  python3 -m pip install --quiet --only-binary :all: --target "$RUNNER_TEMP/uv" uv==` + uvVersion,
		`  "$RUNNER_TEMP/uv/bin/uv" tool run --no-build --exclude-newer ` + signerDay + ` \`,
		`    --from ` + signer + ` pypi-attestations sign dist-python/*.whl`,
		`fi`,
	}, "\n")
}

// Publish uploads one job's projects. Their names hold nothing that a shell reads.
func (p Pipeline) Publish(upload Upload) string {
	switch {
	case len(p.Uploads) > 1:
		return "nodewheel publish --only " + strings.Join(upload.Projects, ",")
	case p.Nodewheel.Own:
		return "go tool mage publish"
	}
	return "nodewheel publish"
}
