package release_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

// TestHarness builds the published DeepSeek Harness from its lock file alone.
func TestHarness(t *testing.T) {
	t.Parallel()
	project := copyOf(t, "testdata/harness")
	wheels := filepath.Join(project, "dist-python")
	run(t, project, "git", "tag", "python-v0.1.0")
	built := run(t, project, nodewheel, "build", "--targets=all")
	for _, tag := range []string{"manylinux_2_28_x86_64", "manylinux_2_28_aarch64", "macosx_15_0_x86_64", "macosx_15_0_arm64"} {
		glob(t, wheels, "dsh-0.1.0-py3-none-"+tag+".whl")
	}
	if !regexp.MustCompile(`macosx_15_0_arm64: .*\.node`).MatchString(built) {
		t.Errorf("the addon that raised the tag is not named:\n%s", built)
	}

	if status := run(t, project, "git", "status", "--porcelain"); status != "" {
		t.Errorf("the build changed the tree:\n%s", status)
	}

	t.Run("dsh passes the seven checks", func(t *testing.T) {
		checkHarness(t, install(t, "pip", "--find-links", wheels, "dsh"))
	})

	t.Run("win-x64 passes the checks that Wine allows", func(t *testing.T) { harnessOnWindows(t, wheels) })

	t.Run("a littered clone gives the same bytes", func(t *testing.T) {
		clone, _ := releaseOfClone(t, project, `
			entry=node_modules/@deepseek-ai/dsh/lib/bin.js
			mkdir -p $(dirname $entry) node_modules/removed
			echo 'console.log("DEBUG")' | tee $entry node_modules/removed/index.js
			echo TOKEN=secret > .env
			printf 'node_modules\n.env\n' >> .git/info/exclude`, ".")
		for _, file := range append(glob(t, clone, "dist-python", "*.whl"), glob(t, clone, "dist-exe", "dsh-*")...) {
			run(t, project, "cmp", file, strings.TrimPrefix(file, clone+"/"))
		}
	})

	t.Run("linux-arm64 starts", func(t *testing.T) {
		wantIn(t, run(t, project, append(apps.OnARM64(t), "env", unpackIn(t), "dist-exe/dsh-linux-arm64", "--version")...), "0.1.0-rc.8")
	})

	t.Run("auditwheel gives the unpacked files the same tag", func(t *testing.T) {
		host := apps.Host()
		if host.OS != target.Linux {
			toolbox.Unavailable(t, "auditwheel runs on Linux only")
		}
		tree := strings.TrimSpace(run(t, project, unpackIn(t), "NODEWHEEL_UNPACK_ONLY=1", "dist-exe/dsh-"+host.String()))
		plain := filepath.Join(t.TempDir(), "plain-1-py3-none-linux_"+host.WheelArch+".whl")
		run(t, tree, toolbox.Python(t, "python"), "-c", packBinaries, plain, host.WheelArch)
		verdict := strings.Join(strings.Fields(run(t, tree, toolbox.Python(t, "auditwheel"), "show", plain)), " ")
		wantIn(t, verdict, `consistent with the following platform tag: "manylinux_2_28_`+host.WheelArch+`"`)
	})
}

func TestThinHarness(t *testing.T) {
	t.Parallel()
	project := copyOf(t, "testdata/harness")
	run(t, project, "sed", "-i", `$a [runtime]\nlayout = "thin"`, "nodewheel.toml")
	wantIn(t, run(t, project, nodewheel, "build"), "no pure wheel, since")
	wheel := glob(t, project, "dist-python", "dsh-*-manylinux_2_28_*.whl")[0]
	checkHarness(t, install(t, "uv", "--find-links", nodeWheels(t), wheel))
}

func checkHarness(t *testing.T, bin string) {
	// The shell's tools and pnpm, which the plugin check calls, but no Node.
	tools := t.TempDir()
	for _, tool := range []string{"bash", "sh", "env"} {
		run(t, tools, "ln", "-s", toolbox.System(t, tool))
	}
	run(t, tools, "ln", "-s", toolbox.Node(t, ".bin/pnpm"))
	checks := filepath.Join(toolbox.Root(), "internal/testkit/toolbox/check_harness.py")
	wantIn(t, run(t, tools, unpackIn(t), "PATH="+bin+string(os.PathListSeparator)+tools, "python", checks, "dsh"), "7 passed, 0 failed")
}

const packBinaries = `
import pathlib, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    for path in pathlib.Path().rglob("*"):
        if path.is_file() and path.open("rb").read(4) == b"\x7fELF":
            wheel.write(path)
    wheel.writestr("plain-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: plain\nVersion: 1\n")
    wheel.writestr("plain-1.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_{sys.argv[2]}\n")
    wheel.writestr("plain-1.dist-info/RECORD", "".join(f"{name},,\n" for name in [*wheel.namelist(), "plain-1.dist-info/RECORD"]))
`
