package ci_test

import (
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"nodewheel/ci"
	"nodewheel/ci/github"
	"nodewheel/ci/gitlab"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/toolbox"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func readSetup(t *testing.T, text string) (ci.Setup, error) {
	return ci.ReadSetup("ci.build-setup", filepath.Join(toolbox.Tree(t, map[string]string{"setup.yml": text}), "setup.yml"))
}

func example(change func(*ci.Pipeline)) ci.Pipeline {
	p := ci.Pipeline{
		Name: "acme", Dir: ".", TagPrefix: "python-v", Targets: target.Supported(), Node: "24.18.1", Attest: true, CacheKey: "frames-1",
		Nodewheel: must(ci.ParseSource("https://example.invalid/nodewheel.git#v1.2.3", nil)),
		Uploads:   []ci.Upload{{Environment: "pypi", Projects: []string{"acme"}}},
		Runners:   map[target.Platform][]string{target.WindowsX64: {"windows"}, target.MacOSARM64: {"mac", "big"}},
	}
	change(&p)
	return p
}

func pinnedWheels(platforms []target.Platform) ci.Source {
	hashes := map[target.Platform]string{}
	for i, p := range platforms {
		hashes[p] = strings.Repeat(strconv.Itoa(i), 64)
	}
	return must(ci.ParseSource("1.2.3", hashes))
}

func shapes(t *testing.T) map[string]ci.Pipeline {
	return map[string]ci.Pipeline{
		"plain":  example(func(*ci.Pipeline) {}),
		"own":    example(func(p *ci.Pipeline) { p.Nodewheel = ci.Source{Own: true} }),
		"native": example(func(p *ci.Pipeline) { p.Native, p.Corepack, p.TagPrefix, p.Update = true, true, "v", "weekly" }),
		"wraps":  example(func(p *ci.Pipeline) { p.Wraps, p.CacheKey, p.ByHand = true, "", true }),
		"whole": example(func(p *ci.Pipeline) {
			p.Nodewheel, p.Secrets = pinnedWheels(target.Supported()), []string{"NPM_TOKEN", "GITHUB_TOKEN"}
			p.SmokeEnv = []string{"API_KEY"}
			p.Signing = ci.Signing{Targets: p.Targets[2:], Secrets: []string{"SIGNING_KEY"}, Setup: must(readSetup(t, "- echo signer"))}
			p.GitHubRelease, p.Update, p.HasIndex, p.Audience = true, "daily", true, "pypi"
			p.Uploads = append(p.Uploads, ci.Upload{Environment: "pypi-sdk", Projects: []string{"acme-sdk", "acme-extras"}})
			p.Setup = must(readSetup(t, "\ufeff- echo one\r\n- name: Two\r\n  run: |\r\n    echo two\r\n"))
		}),
		"odd": example(func(p *ci.Pipeline) {
			p.Dir, p.TagPrefix = `é "(odd)": it's #dir`, "!c++odd/v"
			p.Nodewheel = must(ci.ParseSource("git@example.invalid:$(odd).git#"+strings.Repeat("1", 40), nil))
		}),
	}
}

// everyWorkflow has those of each shape, and this repository's own.
func everyWorkflow(t *testing.T) map[string]ci.Files {
	own := ci.Files{Texts: map[string][]byte{}}
	for _, path := range must(filepath.Glob(filepath.Join(toolbox.Root(), ".github", "workflows", "*"))) {
		own.Texts[path] = must(os.ReadFile(path))
	}
	all := map[string]ci.Files{"ours": own}
	for shape, p := range shapes(t) {
		all[shape] = must(github.Workflows(p))
	}
	return all
}

func TestActionlintPasses(t *testing.T) {
	t.Parallel()
	actionlint := toolbox.Installed(t, toolbox.Actionlint)
	pinned := regexp.MustCompile(`@[0-9a-f]{40} # (v\d+)\S*`)
	texts, args := map[string]string{}, []string{actionlint}
	for shape, files := range everyWorkflow(t) {
		for _, name := range files.Names() {
			text := string(files.Texts[name])
			if len(pinned.FindAllString(text, -1)) != strings.Count(text, "uses:") {
				t.Errorf("%s has an action that is not pinned:\n%s", shape, text)
			}
			// actionlint knows an action's inputs by its major version only.
			name = shape + "-" + filepath.Base(name)
			texts[name], args = pinned.ReplaceAllString(text, "@$1"), append(args, name)
		}
	}
	toolbox.Run(t, toolbox.Tree(t, texts), args...)
}

func TestSchemasPass(t *testing.T) {
	t.Parallel()
	checker := filepath.Join(toolbox.Installed(t, toolbox.PipelineLinters), "check-jsonschema")
	forGitLab := map[string]ci.Files{}
	for shape, p := range shapes(t) {
		p.Native = false
		forGitLab[shape] = must(gitlab.Pipeline(p))
	}
	for schema, all := range map[string]map[string]ci.Files{"vendor.github-workflows": everyWorkflow(t), "vendor.gitlab-ci": forGitLab} {
		texts, args := map[string]string{}, []string{checker, "--regex-variant", "nonunicode", "--builtin-schema", schema}
		for shape, files := range all {
			for _, name := range files.Names() {
				short := shape + "-" + filepath.Base(name)
				texts[short], args = string(files.Texts[name]), append(args, short)
			}
		}
		toolbox.Run(t, toolbox.Tree(t, texts), args...)
	}
}

func TestGitHubKeepsRightsAndSecretsApart(t *testing.T) {
	for shape, p := range shapes(t) {
		files := must(github.Workflows(p))
		for _, file := range files.Names() {
			var parsed struct {
				Permissions map[string]string
				Jobs        map[string]struct {
					Needs                     []string
					If, Environment           string
					Permissions, Env, Outputs map[string]string
					Steps                     []struct {
						ID, Uses, Run string
						Env           map[string]string
					}
				}
			}
			expect(t, yaml.Unmarshal(files.Texts[file], &parsed), "")
			if len(parsed.Permissions) != 1 || parsed.Permissions["contents"] != "read" {
				t.Errorf("%s has the permissions %v", file, parsed.Permissions)
			}
			for name, job := range parsed.Jobs {
				publishes := strings.HasPrefix(name, "publish")
				mayWrite := job.Permissions["contents"] == "write" || job.Permissions["id-token"] == "write"
				if mayWrite != (publishes || name == "github-release" || name == "pull-request") {
					t.Errorf("%s: %s has the permissions %v", shape, name, job.Permissions)
				}
				if mayWrite && strings.Contains(string(files.Texts[file]), "workflow_call") {
					t.Errorf("%s: a caller of %s must grant the right to write", shape, file)
				}
				if publishes && (job.Environment == "" || !strings.HasPrefix(job.If, "github.ref_type == 'tag' && ")) {
					t.Errorf("%s: %s is unguarded", shape, name)
				}
				for _, step := range job.Steps {
					secret, installs := step.Env["NPM_TOKEN"], step.ID == "build" || step.ID == "update"
					for fault, found := range map[string]bool{
						"lets text reach a shell":   strings.Contains(step.Run, "${{") || strings.Contains(step.Run, "odd"),
						"opens a cache":             strings.Contains(step.Uses, "cache") && name != "frames",
						"has the wrong signing key": (step.Env["SIGNING_KEY"] != "") != (step.Run == "nodewheel sign"),
						"may lose its matrix":       job.Outputs["matrix"] != "" && strings.Contains(fmt.Sprint(step.Env, step.Run), "secrets."),
						"needs Go":                  strings.Contains(step.Uses, "setup-go") && (name == "smoke" || !p.Nodewheel.NeedsGo()),
						"runs the app with rights": (mayWrite || name == "sign" || name == "frames") &&
							regexp.MustCompile(`nodewheel (build|smoke|update)|echo one`).MatchString(step.Run),
						"has the wrong secrets":       (secret != "") != (installs && len(p.Secrets) > 0),
						"gives a fork a secret":       secret != "" && !strings.Contains(secret, "head.repo.full_name == github.repository) &&"),
						"has the publishing password": step.Env["TWINE_PASSWORD"] != "" && !publishes,
					} {
						if found {
							t.Errorf("%s: %s %s: %+v", shape, name, fault, step)
						}
					}
				}
			}
			if publish, found := parsed.Jobs["publish"]; found && !slices.Contains(publish.Needs, "smoke") {
				t.Errorf("%s publishes without smoke tests", shape)
			}
		}
	}
}

func TestGitLabKeepsRightsAndSecretsApart(t *testing.T) {
	var jobs map[string]struct {
		Rules    []struct{ If string }
		Script   []string
		IDTokens map[string]any `yaml:"id_tokens"`
	}
	expect(t, yaml.Unmarshal(must(gitlab.Pipeline(shapes(t)["whole"])).Texts[".gitlab/wheels.yml"], &jobs), "")
	if len(jobs) != 9 {
		t.Errorf("got %d jobs; want a build, the frames, signing, four smoke tests and two uploads", len(jobs))
	}
	for name, job := range jobs {
		publishes, script := strings.Contains(name, ":publish"), strings.Join(job.Script, "\n")
		if publishes != (len(job.IDTokens) == 2) || publishes && len(job.Rules) != 1 {
			t.Errorf("%s has the tokens %v and the rules %v", name, job.IDTokens, job.Rules)
		}
		drops := func(secret string) bool { return regexp.MustCompile(`(unset .*|\$env:)` + secret).MatchString(script) }
		if drops("NPM_TOKEN") == (name == "wheels:build") || drops("TWINE_PASSWORD") == publishes || drops("SIGNING_KEY") == (name == "wheels:sign") {
			t.Errorf("%s has the wrong secrets:\n%s", name, script)
		}
		if rules := fmt.Sprint(job.Rules); strings.Contains(rules, "MERGE_REQUEST") && !strings.Contains(rules, "SOURCE_PROJECT_ID ==") {
			t.Errorf("%s runs for a fork", name)
		}
	}
}

func TestGitLabPublishesByHandIfAsked(t *testing.T) {
	var jobs map[string]struct{ Rules []struct{ If string } }
	expect(t, yaml.Unmarshal(must(gitlab.Pipeline(shapes(t)["wraps"])).Texts[".gitlab/wheels.yml"], &jobs), "")
	if got := fmt.Sprint(jobs["wheels:publish"].Rules); got != `[{$CI_COMMIT_TAG =~ /^python-v/ && $CI_PIPELINE_SOURCE == "web"}]` {
		t.Errorf("got the rules %s", got)
	}
}

func TestOwnStepsAreKeptAsWritten(t *testing.T) {
	const step = "uses: a/b@0123 # v1\n        with:\n          z: 1\n          a: \"2\"\n"
	p := example(func(p *ci.Pipeline) { p.Setup = must(readSetup(t, "      - "+step)) })
	if text := string(must(github.Workflows(p)).Texts[".github/workflows/wheels.yml"]); !strings.Contains(text, step) {
		t.Errorf("the step is not in:\n%s", text)
	}
	_, err := gitlab.Pipeline(p)
	expect(t, err, "setup.yml:1: GitLab cannot run")
	for text, want := range map[string]string{
		"run: make": "must be a YAML list", "- make\n- name: x": "setup.yml:2: a step is", "": "", "---\n- make\n---\n# No more.\n": "",
		"- make\n---\n- test": "second YAML document", "---\n---\n---\n- test": "second YAML document",
	} {
		_, err := readSetup(t, text)
		expect(t, err, want)
	}
}

func TestOwnStepsKeepTheirCommentsWithCRLF(t *testing.T) {
	const steps = "# first\n- echo a\n# second\n# more\n- name: b\n  # inner\n  run: echo b\n"
	const want = "# first\n      - run: echo a\n      # second\n      # more\n      - name: b\n        # inner\n        run: echo b\n"
	for _, text := range []string{steps, "\ufeff" + strings.ReplaceAll(steps, "\n", "\r\n")} {
		p := example(func(p *ci.Pipeline) { p.Setup = must(readSetup(t, text)) })
		if got := string(must(github.Workflows(p)).Texts[".github/workflows/wheels.yml"]); !strings.Contains(got, want) {
			t.Errorf("%q gives:\n%s", text, got)
		}
	}
}

func TestUnfitSettingsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "under [ci]",
		"latest":                                 "a version of nodewheel",
		"https://example.invalid/n#main":         "with a branch",
		"https://example.invalid/n":              "must end in #COMMIT",
		"1.2.3":                                  "anyone may own that name",
		"https://token@example.invalid/n#v1.0.0": "credentials",
		"https://example.invalid/${{ secrets.X }}#v1.0.0": "must know which",
	} {
		_, err := ci.ParseSource(text, nil)
		expect(t, err, want)
	}
	for want, change := range map[string]func(*ci.Pipeline){
		"rename the folder": func(p *ci.Pipeline) { p.Dir = "apps/[id]" },
		`"${{ x }}"`:        func(p *ci.Pipeline) { p.Dir = "${{ x }}" },
		"jobs also run on macos-arm64, win-x64": func(p *ci.Pipeline) {
			p.Nodewheel = pinnedWheels(target.Supported()[:3])
		},
		"widen their requires-python": func(p *ci.Pipeline) { p.RequiresPython = []string{"<3.9"} },
		"tag.prefix":                  func(p *ci.Pipeline) { p.TagPrefix = "a\nb" },
	} {
		for _, generate := range []func(ci.Pipeline) (ci.Files, error){github.Workflows, gitlab.Pipeline} {
			_, err := generate(example(change))
			expect(t, err, want)
		}
	}
	_, err := gitlab.Pipeline(example(func(p *ci.Pipeline) { p.Targets = []target.Platform{target.MacOSX64} }))
	expect(t, err, "no wheel would be tried")
}

func TestDrift(t *testing.T) {
	root, files := t.TempDir(), must(github.Workflows(example(func(p *ci.Pipeline) { p.Update = "daily" })))
	const name, update = ".github/workflows/wheels.yml", ".github/workflows/update.yml"
	replace := func(old, with string) {
		expect(t, toolbox.WriteFiles(root, map[string]string{name: strings.ReplaceAll(string(files.Texts[name]), old, with)}), "")
	}
	expect(t, files.Check(root), "is missing")
	expect(t, files.Write(root), "")
	replace("\n", "\r\n")
	expect(t, files.Check(root), "")
	replace("24.18.1", "22.0.0")
	expect(t, files.Check(root), "-          node-version: 22.0.0\n+          node-version: 24.18.1\n")

	// A workflow that the config has dropped goes, but a user's own of that name stays.
	files = must(github.Workflows(example(func(*ci.Pipeline) {})))
	expect(t, files.Check(root), "no longer asks for "+update)
	expect(t, files.Write(root), "")
	expect(t, files.Check(root), "")
	expect(t, toolbox.WriteFiles(root, map[string]string{update: "# Mine."}), "")
	expect(t, files.Write(root), "")
	must(os.Stat(filepath.Join(root, update)))
	replace("# Written by", "# Mine.")
	expect(t, files.Write(root), "left as it is")
}

func TestPinnedGoCanBuildThisModule(t *testing.T) {
	module := must(os.ReadFile(filepath.Join(toolbox.Root(), "go.mod")))
	needed := regexp.MustCompile(`(?m)^go (.+)$`).FindSubmatch(module)[1]
	if version.Compare("go"+ci.GoVersion, "go"+string(needed)) < 0 {
		t.Errorf("the workflow pins Go %s, but go.mod needs %s", ci.GoVersion, needed)
	}
}
