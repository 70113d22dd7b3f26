package release_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"nodewheel/internal/proc"
	"nodewheel/release/config"
	"nodewheel/testdata/toolbox"
)

func readRepo(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(toolbox.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestReadmeCommands(t *testing.T) {
	t.Parallel()
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readRepo(t, "README.md"), -1)
	clone, bin := copyOf(t, "."), t.TempDir()
	steps := []struct{ dir, want string }{
		{clone, "dist-python/acme_agent_sdk-"},
		{clone, ""},
		{hello(t), ": start hello-"},
		{t.TempDir(), "\n3."},
	}
	if len(blocks) != len(steps) {
		t.Fatalf("the README has %d blocks of commands", len(blocks))
	}
	// This test is a part of the test command, which CI runs.
	const testCommand = "go tool mage test\n"
	wantIn(t, blocks[0][1], testCommand)
	wantIn(t, readRepo(t, ".ci/run"), testCommand)
	for i, step := range steps {
		script := strings.Replace(blocks[i][1], testCommand, "", 1)
		wantIn(t, run(t, step.dir, reuseGoCache, "GOBIN="+bin, proc.PathWith(bin), unpackIn(t), "sh", "-ec", script), step.want)
	}
}

func TestDocsNameEveryKeyAndFlag(t *testing.T) {
	t.Parallel()
	page := readRepo(t, "docs/configuration.md")
	var visit func(table reflect.Type)
	visit = func(table reflect.Type) {
		for field := range table.Fields() {
			kind := field.Type
			if kind.Kind() == reflect.Slice {
				kind = kind.Elem()
			}
			if key := field.Tag.Get("toml"); kind.Kind() == reflect.Struct {
				visit(kind)
			} else if key != "" && key != "-" {
				wantIn(t, page, key+"` |")
			}
		}
	}
	visit(reflect.TypeFor[config.Config]())

	page = readRepo(t, "docs/cli.md")
	for _, command := range regexp.MustCompile(`(?m)^  ([a-z]+) `).FindAllStringSubmatch(run(t, ".", nodewheel, "--help"), -1) {
		wantIn(t, page, "| `"+command[1])
		for _, flag := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`).FindAllStringSubmatch(run(t, ".", nodewheel, "help", command[1]), -1) {
			wantIn(t, page, "`"+flag[1])
		}
	}
}
