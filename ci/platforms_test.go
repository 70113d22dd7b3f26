package ci_test

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"nodewheel/ci"
	"nodewheel/ci/github"
	"nodewheel/ci/gitlab"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/toolbox"
)

func TestGitHubTriesMuslInAContainerOfItsOwn(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	text := must(github.Workflows(shapes(t)["whole"])).Texts[".github/workflows/wheels.yml"]
	expect(t, yaml.Unmarshal(text, &workflow), "")
	steps := workflow.Jobs["smoke"].Steps
	const echo = "#!/bin/sh\necho \"${0##*/} $* with $API_KEY\"\n"
	bin := toolbox.Tree(t, map[string]string{"docker": echo, "nodewheel": echo})
	for image, want := range map[string]string{
		"": "nodewheel smoke --python=python with key\n",
		"musl": "docker run --rm --volume /w:/w --volume /t:/t --workdir " + bin + " --env GITHUB_ACTIONS --env GITHUB_STEP_SUMMARY " +
			"--env API_KEY musl " + bin + "/nodewheel smoke --python=python3.13 with key\n",
	} {
		got := toolbox.Run(t, bin, "env", "PATH="+bin, "IMAGE="+image, "IMAGE_PYTHON=python3.13", "INTERPRETER=python",
			"GIVEN_API_KEY=key", "GITHUB_WORKSPACE=/w", "RUNNER_TEMP=/t", "/bin/bash", "-ec", steps[len(steps)-1].Run)
		if got != want {
			t.Errorf("got  %swant %s", got, want)
		}
	}
}

func TestEachRunnerGetsANodewheelThatExists(t *testing.T) {
	arm, musl := target.WindowsARM64, target.LinuxARM64Musl
	pipeline := func(pinned ...target.Platform) ci.Pipeline {
		return example(func(p *ci.Pipeline) {
			p.Targets, p.Nodewheel = []target.Platform{musl, arm}, pinnedWheels(append(pinned, target.LinuxX64))
			p.Runners = map[target.Platform][]string{musl: {"arm"}, arm: {"windows"}}
		})
	}
	_, err := github.Workflows(pipeline())
	expect(t, err, "also run on linux-arm64, win-x64;")
	_, err = gitlab.Pipeline(pipeline())
	expect(t, err, "also run on win-x64, linux-arm64-musl;")

	forGitHub := must(github.Workflows(pipeline(target.LinuxARM64, target.WindowsX64))).Texts[".github/workflows/wheels.yml"]
	forGitLab := must(gitlab.Pipeline(pipeline(musl, target.WindowsX64))).Texts[".gitlab/wheels.yml"]
	for text, parts := range map[string][]string{
		string(forGitHub): {"PIP_PLATFORM: ${{ runner.os == 'Windows' && 'win_amd64'", "architecture: ${{ matrix.platform == 'win-arm64' && 'arm64'"},
		string(forGitLab): {"--platform win_amd64", "/musllinux_1_2_aarch64", "python3.13 -m pip install", "smoke --python=python3.13"},
	} {
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("want %q in:\n%s", part, text)
			}
		}
	}
}
