package release_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

// TestAgent releases the default example from a fresh copy of this repository, through Mage.
func TestAgent(t *testing.T) {
	t.Parallel()
	repo := copyOf(t, ".")
	wheels := filepath.Join(repo, "dist-python")
	mage := []string{reuseGoCache, "go", "tool", "mage"}
	refused := func(args ...string) string {
		return run(t, repo, slices.Concat([]string{"sh", "-c", `! env "$@"`, "sh"}, mage, args)...)
	}

	built := run(t, repo, append(mage, "build")...)
	t.Run("the printed pip command works", func(t *testing.T) {
		printed := regexp.MustCompile(`(?m)^  pip (install .*)$`).FindStringSubmatch(built)
		if printed == nil {
			t.Fatal(built)
		}
		venv := t.TempDir()
		run(t, venv, "python3", "-m", "venv", "--without-pip", ".")
		run(t, repo, "sh", "-c", `"$0" --python "$1" `+printed[1], toolbox.Python(t, "pip"), venv)
		wantIn(t, run(t, venv, unpackIn(t), "bin/python", "-m", "acme_agent", "hello"), `heard "hello"`)
	})

	t.Run("the SDK's own tests pass on both carriers", func(t *testing.T) {
		bin := install(t, "pip", "--editable", filepath.Join(repo, "dist-exe", "python"))
		pytest := glob(t, toolbox.Python(t, "../lib/python*/site-packages"))[0]
		systemNode := filepath.Dir(apps.Node(t, apps.Host()).Binary)
		out := run(t, filepath.Join(repo, "testdata/agent/python/sdk"), unpackIn(t), "PYTHONPATH="+pytest, "PATH="+systemNode,
			bin+"/python", "-m", "pytest", "-v", "-p", "no:cacheprovider")
		wantIn(t, out, "test_search_runs_ripgrep[exe] PASSED", "test_search_runs_ripgrep[node] PASSED")
		if strings.Contains(strings.ToLower(out), "skipped") {
			t.Error(out)
		}
	})

	t.Run("Mage neither tags nor publishes before it meets a stray word", func(t *testing.T) {
		wantIn(t, refused("publish", "dryRun"), `"dryRun" follows publish`)
		wantIn(t, refused("tag", "patch", "-push=false", "dryRun"), `"dryRun" follows tag`)
		if tags := run(t, repo, "git", "tag"); tags != "" {
			t.Errorf("made %s", tags)
		}
	})

	run(t, repo, "git", "tag", "python-v1.2.3")
	run(t, repo, append(mage, "release")...)
	if status := run(t, repo, "git", "status", "--porcelain"); status != "" {
		t.Errorf("the build changed the tree:\n%s", status)
	}
	if found := glob(t, wheels, "*.whl"); len(found) != 5 {
		t.Fatalf("want five wheels, got %q", found)
	}
	run(t, repo, nodewheel, "check")
	run(t, repo, append([]string{toolbox.Python(t, "twine"), "check", "--strict"}, glob(t, wheels, "*.whl")...)...)

	for _, installer := range []string{"pip", "uv"} {
		t.Run(installer+" installs an SDK that completes a turn with no Node", func(t *testing.T) {
			bin := install(t, installer, "--find-links", wheels, "acme-agent-sdk")
			work := toolbox.Tree(t, map[string]string{"hay.txt": "a needle\n"})
			turn := `from acme_agent import Agent; print(Agent().run("search needle").final_response)`
			if got := run(t, work, "-i", "PATH="+bin, unpackIn(t), "python", "-c", turn); got != "hay.txt:1: a needle\n" {
				t.Errorf("got %q", got)
			}
		})
	}

	t.Run("pip picks each platform's wheel", func(t *testing.T) {
		for machine, want := range map[string]string{
			"manylinux_2_28_x86_64": "manylinux_2_28_x86_64", "manylinux_2_28_aarch64": "manylinux_2_28_aarch64",
			"macosx_15_0_x86_64": "macosx_14_0_x86_64", "macosx_26_0_arm64": "macosx_14_0_arm64",
		} {
			dir := t.TempDir()
			run(t, dir, toolbox.Python(t, "pip"), "download", "--no-index", "--find-links", wheels,
				"--only-binary=:all:", "--platform", machine, "acme-agent-sdk")
			glob(t, dir, "acme_agent_runtime_bin-1.2.3-py3-none-"+want+".whl")
		}
	})
}

func hello(t *testing.T) string {
	return toolbox.Tree(t, map[string]string{"package.json": `{"name": "hello", "bin": "main.js"}`, "main.js": `console.log("hello from", process.version)`})
}
