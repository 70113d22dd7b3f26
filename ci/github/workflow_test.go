package github

import (
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"nodewheel/ci"
	"nodewheel/exe/target"
	"nodewheel/testdata/toolbox"
)

func example(change func(*ci.Pipeline)) ci.Pipeline {
	p := ci.Pipeline{Name: "acme", Dir: ".", TagPrefix: "python-v", Targets: target.Default(), NodeMajor: 24, Node: "24.18.1", Nodewheel: "https://example.invalid/nodewheel.git#v1.2.3"}
	change(&p)
	return p
}

var shapes = map[string]ci.Pipeline{
	"plain":  example(func(*ci.Pipeline) {}),
	"native": example(func(p *ci.Pipeline) { p.Native, p.Corepack, p.TagPrefix = true, true, "v" }),
	"own":    example(func(p *ci.Pipeline) { p.Nodewheel = "." }),
	"odd": example(func(p *ci.Pipeline) {
		p.Dir, p.TagPrefix, p.Nodewheel = `é "$(odd)": #dir`, "!c++odd/v", "git@example.invalid:$(odd).git#"+strings.Repeat("1", 40)
		p.LockFile = "it's/yarn.lock"
	}),
}

func generate(t *testing.T, p ci.Pipeline) ci.Files {
	t.Helper()
	files, err := Workflows(p)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestActionlintPasses(t *testing.T) {
	actionlint, err := toolbox.GoTool("actionlint", "github.com/rhysd/actionlint/cmd/actionlint@v1.7.12")
	if err != nil {
		t.Fatal(err)
	}
	pinned := regexp.MustCompile(`@[0-9a-f]{40} # (v\d+)\S*`)
	texts, args := map[string]string{}, []string{actionlint}
	for shape, p := range shapes {
		for name, text := range generate(t, p) {
			if uses := strings.Count(string(text), "uses:"); len(pinned.FindAll(text, -1)) != uses {
				t.Errorf("%s has an action that is not pinned:\n%s", shape, text)
			}
			// actionlint knows an action's inputs by its major version only.
			name = shape + "-" + filepath.Base(name)
			texts[name], texts["tagged-"+name] = string(text), pinned.ReplaceAllString(string(text), "@$1")
			args = append(args, name, "tagged-"+name)
		}
	}
	toolbox.Run(t, toolbox.Tree(t, texts), args...)
}

func TestOnlyPublishHasRightsAndNoInputReachesAShell(t *testing.T) {
	for shape, p := range shapes {
		files := generate(t, p)
		var parsed struct {
			Permissions map[string]string
			Jobs        map[string]struct {
				Needs           []string
				If, Environment string
				Permissions     map[string]string
				Steps           []struct{ Uses, Run string }
			}
		}
		if err := yaml.Unmarshal(files[slices.Max(files.Names())], &parsed); err != nil {
			t.Fatal(err)
		}
		for name, job := range parsed.Jobs {
			if (name == "publish") != (job.Permissions != nil) || len(parsed.Permissions) != 1 || parsed.Permissions["contents"] != "read" {
				t.Errorf("%s: %s has the permissions %v and %v", shape, name, parsed.Permissions, job.Permissions)
			}
			for _, step := range job.Steps {
				if strings.Contains(step.Run, "${{") || strings.Contains(step.Run, "odd") ||
					(name == "smoke" && strings.Contains(step.Uses, "setup-go")) || (name == "publish" && strings.Contains(step.Uses, "cache")) {
					t.Errorf("%s: %s has the step %+v", shape, name, step)
				}
			}
		}
		if publish := parsed.Jobs["publish"]; !slices.Contains(publish.Needs, "smoke") || publish.Environment == "" || !strings.HasPrefix(publish.If, "github.ref_type == 'tag' && (") {
			t.Errorf("%s: publish is unguarded: %+v", shape, publish)
		}
	}
}

func TestUnfitSettingsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*ci.Pipeline){
		"under [ci]":        func(p *ci.Pipeline) { p.Nodewheel = "" },
		"with a branch":     func(p *ci.Pipeline) { p.Nodewheel = "https://example.invalid/n#main" },
		"must end in #REF":  func(p *ci.Pipeline) { p.Nodewheel = "https://example.invalid/n" },
		"credentials":       func(p *ci.Pipeline) { p.Nodewheel = "https://token@example.invalid/n#v1.0.0" },
		"must know where":   func(p *ci.Pipeline) { p.Nodewheel = "https://example.invalid/${{ secrets.X }}#v1.0.0" },
		"rename the folder": func(p *ci.Pipeline) { p.Dir = "apps/[id]" },
		`"${{ x }}"`:        func(p *ci.Pipeline) { p.LockFile = "${{ x }}/yarn.lock" },
		"tag.prefix":        func(p *ci.Pipeline) { p.TagPrefix = "a\nb" },
	} {
		if _, err := Workflows(example(change)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDrift(t *testing.T) {
	root, files := t.TempDir(), generate(t, shapes["plain"])
	name := files.Names()[0]
	expect := func(err error, want string) {
		t.Helper()
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	replace := func(old, with string) {
		expect(toolbox.WriteFiles(root, map[string]string{name: strings.ReplaceAll(string(files[name]), old, with)}), "")
	}
	expect(files.Check(root), "is missing")
	expect(files.Write(root), "")
	expect(files.Check(root), "")
	replace("\n", "\r\n")
	expect(files.Check(root), "")
	replace("24.18.1", "22.0.0")
	expect(files.Check(root), "-          node-version: 22.0.0\n+          node-version: 24.18.1\n")
	expect(files.Write(root), "")
	replace(ci.Header, "# Mine.\n")
	expect(files.Write(root), "left as it is")
}

func TestPinnedGoCanBuildThisModule(t *testing.T) {
	module, err := os.ReadFile(filepath.Join(toolbox.Root(), "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	if needed := regexp.MustCompile(`(?m)^go (.+)$`).FindSubmatch(module)[1]; version.Compare("go"+goVersion, "go"+string(needed)) < 0 {
		t.Errorf("the workflow pins Go %s, but go.mod needs %s", goVersion, needed)
	}
}
