package release_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/toolbox"
)

// nodewheel is the program's path. It is there once a test has called command or run.
var nodewheel string

// With -trimpath, what Go has compiled for one copy of the sources serves the next.
const reuseGoCache = "GOFLAGS=-trimpath -buildvcs=false"

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "release")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	nodewheel = filepath.Join(dir, "nodewheel")
	m.Run()
}

// installNodewheel installs it as users do, from sources that are then deleted.
var installNodewheel = sync.OnceValues(func() (string, error) {
	dir := filepath.Dir(nodewheel)
	sources := filepath.Join(dir, "sources")
	defer os.RemoveAll(sources)
	if err := toolbox.CopySources(".", sources); err != nil {
		return "", err
	}
	install := proc.Command{Args: []string{"go", "install", "-trimpath", "."}, Dir: sources, Env: []string{"GOBIN=" + dir}}
	_, err := install.Output(context.Background())
	return nodewheel, err
})

// command is a command that may be, or may start, nodewheel.
func command(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	t.Helper()
	toolbox.Installed(t, installNodewheel)
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return cmd
}

// copyOf returns a committed copy of a folder of this repository.
func copyOf(t *testing.T, folder string) string {
	t.Helper()
	toolbox.SkipIfShort(t, "builds a project of this repository")
	dir := filepath.Join(t.TempDir(), "project")
	if err := toolbox.CopySources(folder, dir); err != nil {
		t.Fatal(err)
	}
	toolbox.Run(t, dir, "sh", "-ec", "git init -q; git add .; git commit -qm first")
	return dir
}

// run returns a command's stdout and stderr, together. Leading NAME=value words set its environment.
func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	out, err := command(t, dir, "env", words...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(words, " "), err, out)
	}
	return string(out)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func glob(t *testing.T, parts ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(parts...))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s (%v)", filepath.Join(parts...), err)
	}
	return paths
}

// install makes a clean venv, and has pip or uv install into it. It returns the venv's bin.
func install(t *testing.T, installer string, args ...string) string {
	t.Helper()
	venv := t.TempDir()
	run(t, venv, "python3", "-m", "venv", "--without-pip", ".venv")
	python := filepath.Join(venv, ".venv", "bin", "python")
	line := []string{toolbox.Python(t, "pip"), "--python", python, "install"}
	if installer == "uv" {
		line = []string{toolbox.Python(t, "uv"), "pip", "install", "--no-cache", "--python", python}
	}
	run(t, venv, slices.Concat(line, []string{"--no-index"}, args)...)
	return filepath.Dir(python)
}

func unpackIn(t *testing.T) string { return fmt.Sprint("NODEWHEEL_UNPACK_DIR=", t.TempDir()) }

func readRepo(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(toolbox.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
