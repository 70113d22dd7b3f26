package smoke

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nodewheel/internal/testkit/toolbox"
)

func newWheel(t *testing.T, files map[string]string) string {
	path := filepath.Join(t.TempDir(), "acme-1.0-py3-none-any.whl")
	files["acme-1.0.dist-info/METADATA"] = "Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n"
	files["acme-1.0.dist-info/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
	files["acme-1.0.dist-info/RECORD"] = ""
	file, err := os.Create(path)
	archive := zip.NewWriter(file)
	for name, text := range files {
		member, _ := archive.Create(name)
		_, _ = io.WriteString(member, text)
	}
	if err := errors.Join(err, archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestModulesOf(t *testing.T) {
	got, err := readWheels([]string{newWheel(t, map[string]string{
		"acme/__init__.py": "", "acme/sub/__init__.py": "", "acme/cli.py": "", "single.py": "", "space/inner/__init__.py": "", "space/inner/x.py": "",
		"space/__main__.py": "", "acme-1.0.data/scripts/tool.py": "", "notes/readme.txt": "", "not-a-name/x.py": "",
	})})
	if want := []string{"acme", "single", "space.inner"}; err != nil || !slices.Equal(got.modules, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func unchecked(context.Context) (Runtime, error) { return Runtime{}, nil }

func TestBrokenImportFailsWhateverTheDeveloperHas(t *testing.T) {
	t.Setenv("PYTHONPATH", toolbox.Tree(t, map[string]string{"undeclared.py": ""}))
	wheel := newWheel(t, map[string]string{"acme/__init__.py": "import undeclared"})
	_, err := Run(t.Context(), Request{Python: "python3", Wheels: []string{wheel}, Check: unchecked})
	if err == nil || !strings.Contains(err.Error(), "No module named 'undeclared'") {
		t.Errorf("got %v", err)
	}
}

func TestMachineHasNoNodeAndKeepsItsNeighbours(t *testing.T) {
	bin := toolbox.Tree(t, map[string]string{"node": "#!/bin/sh", "npx": "#!/bin/sh", "neighbour": "#!/bin/sh\necho here"})
	t.Setenv("PATH", bin+":.:"+os.Getenv("PATH"))
	t.Setenv("NODE_OPTIONS", "--require=x")
	t.Setenv("ACME_MODE", "node")
	t.Setenv("NODEWHEEL_UNPACK_DIR", "/elsewhere")
	t.Setenv("API_KEY", "kept")
	m, err := newMachine(t.TempDir(), []string{"API_KEY"})
	if err != nil {
		t.Fatal(err)
	}
	got, err := m.run(t.Context(), bin, "sh", "-c", `command -v node; command -v npx; neighbour
		echo "${NODE_OPTIONS-none} ${ACME_MODE-none} ${NODEWHEEL_UNPACK_DIR-none} $API_KEY"; test -d "$HOME"`)
	if err != nil || got != "here\nnone none none kept\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestStart(t *testing.T) {
	node := toolbox.System(t, "node")
	m, err := newMachine(t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for script, starts := range map[string]bool{
		`console.log("1.0")`:                                                   true,
		`console.error("usage"); process.exit(2)`:                              true,
		`require("node:util").parseArgs({})`:                                   true,
		`setInterval(() => {}, 1000)`:                                          true,
		`console.error("Traceback (most recent call last):"); process.exit(1)`: false,
		`require("left-out")`:                                                  false,
		`process.kill(process.pid, "SIGKILL")`:                                 false,
		`console.error("no room"); process.exit(126)`:                          false,
	} {
		limit := time.Minute
		if strings.HasPrefix(script, "setInterval") {
			limit = 50 * time.Millisecond
		}
		app := filepath.Join(toolbox.Tree(t, map[string]string{"app": "#!" + node + "\n" + script}), "app")
		if err := m.start(t.Context(), "app", []string{app}, limit); (err == nil) != starts {
			t.Errorf("%s: %v", script, err)
		}
	}
	if m.start(t.Context(), "absent", []string{filepath.Join(m.empty, "absent")}, time.Minute) == nil {
		t.Error("a missing executable started")
	}
}

func TestCommandsToStart(t *testing.T) {
	ofRuntime := []string{"acme", "acme-server", "acme-worker"}
	for command, want := range map[string]string{
		"":                         "acme acme-server acme-worker sdk-tool",
		"pytest":                   "acme-server acme-worker",
		"acme-worker --port 0|cat": "acme-server",
	} {
		got := commandsToStart(command, ofRuntime, []string{"sdk-tool", "acme", "acme"})
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", command, got, want)
		}
	}
}

func TestNothingIsInstalledFromWheelsThatFailTheirCheck(t *testing.T) {
	unfit := errors.New("unfit")
	// pip would report that this file is missing.
	req := Request{Python: "python3", Wheels: []string{"absent-1-py3-none-any.whl"}}
	req.Check = func(context.Context) (Runtime, error) { return Runtime{}, unfit }
	if _, err := Run(t.Context(), req); !errors.Is(err, unfit) {
		t.Errorf("got %v", err)
	}
}
