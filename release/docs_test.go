//go:build unix

package release_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/invopop/jsonschema"

	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/release/config"
)

var updateDocs = flag.Bool("update-docs", false, "write the reference in docs/cli.md anew")

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// follow runs a page's commands in one shell, as a reader would, and looks for the output that it shows, in
// order. Commands are sh blocks, and a console block's lines that start with $. In output, ... is any text.
func follow(t *testing.T, page, dir string, env ...string) {
	t.Helper()
	// What the page starts in the background must end even if a step fails.
	script, shown := "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n", "(?m)"
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(block[2]) {
			if command, prompted := strings.CutPrefix(line, "$ "); block[1] == "sh" || prompted {
				script += command
				continue
			}
			shown += "(?s:.*?)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), `\.\.\.`, ".*") + "$"
		}
	}
	out := run(t, dir, append(env, unpackIn(t), "bash", "-ec", script)...)
	// The pages show the files of one platform.
	if apps.Host() == target.LinuxX64 && !regexp.MustCompile(shown).MatchString(out) {
		t.Errorf("the page shows:\n%s\nbut its commands print:\n%s", strings.ReplaceAll(shown, "(?s:.*?)", "\n"), out)
	}
}

func TestReadmeCommands(t *testing.T) {
	t.Parallel()
	// This test is a part of the test command, which CI runs.
	const testCommand = "go tool mage test\n"
	page := readRepo(t, "README.md")
	wantIn(t, page, testCommand)
	wantIn(t, readRepo(t, ".ci/run"), testCommand)

	asUser, asDeveloper, _ := strings.Cut(strings.Replace(page, testCommand, "", 1), "To work on nodewheel itself")
	clone, bin := copyOf(t, "."), t.TempDir()
	follow(t, asUser, clone, reuseGoCache, "GOBIN="+bin, proc.PathWith(bin))
	follow(t, asDeveloper, clone, reuseGoCache)
	glob(t, clone, "dist-python", "acme_agent_sdk-*.whl")
}

func TestTutorials(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"tutorial-npm-tool.md", "tutorial-sdk.md"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			follow(t, readRepo(t, "docs/"+name), t.TempDir(), proc.PathWith(filepath.Dir(nodewheel)))
		})
	}
}

func TestTheConfigurationPageHasExactlyTheKeys(t *testing.T) {
	var keys, listed []string
	var visit func(prefix string, table *jsonschema.Schema)
	visit = func(prefix string, table *jsonschema.Schema) {
		if table.Items != nil {
			table = table.Items
		}
		if table.Properties.Len() == 0 {
			keys = append(keys, prefix[1:])
		}
		for key := table.Properties.Oldest(); key != nil; key = key.Next() {
			visit(prefix+"."+key.Key, key.Value)
		}
	}
	visit("", config.Schema())
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+\\.[\\w.-]+)` \\|").FindAllStringSubmatch(readRepo(t, "docs/configuration.md"), -1) {
		listed = append(listed, row[1])
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(keys)), slices.Sorted(slices.Values(listed))); diff != "" {
		t.Errorf("-code +page:\n%s", diff)
	}
}

func TestTheCommandsPageIsTheHelp(t *testing.T) {
	const mark = "The rest of this page is generated from `--help`.\n"
	page := readRepo(t, "docs/cli.md")
	want, _, _ := strings.Cut(page, mark)
	want += mark
	var add func(words ...string)
	add = func(words ...string) {
		help := run(t, ".", slices.Concat([]string{nodewheel}, words, []string{"--help"})...)
		help = regexp.MustCompile(`(?s)\n(Global Flags:|Use "nodewheel).*`).ReplaceAllString(help, "")
		want += fmt.Sprintf("\n### `%s`\n\n```text\n%s```\n", strings.Join(append([]string{"nodewheel"}, words...), " "), help)
		list := regexp.MustCompile(`(?s)Available Commands:.*?\n(\n|$)`).FindString(help)
		for _, sub := range regexp.MustCompile(`(?m)^  (\w+)`).FindAllStringSubmatch(list, -1) {
			if sub[1] != "help" && sub[1] != "completion" {
				add(append(slices.Clone(words), sub[1])...)
			}
		}
	}
	add()
	if *updateDocs {
		if err := os.WriteFile(filepath.Join(toolbox.Root(), "docs", "cli.md"), []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(page, want); diff != "" {
		t.Errorf("run `go test ./release -run CommandsPage -update-docs`:\n%s", diff)
	}
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	pages := map[string]string{}
	for _, file := range append(glob(t, toolbox.Root(), "*.md"), glob(t, toolbox.Root(), "docs", "*.md")...) {
		name, _ := filepath.Rel(toolbox.Root(), file)
		pages[name] = codeBlock.ReplaceAllString(readRepo(t, name), "")
	}
	anchors := map[string]bool{}
	for name, text := range pages {
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
			slug := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
			anchors[name+"#"+strings.ReplaceAll(slug, " ", "-")] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(pages[name], -1) {
			file := name
			if link[1] != "" {
				file = path.Join(path.Dir(name), link[1])
			}
			if !files.Exists(toolbox.Root(), file) || link[2] != "" && !anchors[file+link[2]] {
				t.Errorf("%s links to %s%s", name, link[1], link[2])
			}
		}
	}
}
