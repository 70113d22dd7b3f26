package npm_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe/npm"
	"nodewheel/internal/proc"
	"nodewheel/internal/sys"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
)

func TestScriptsFindTheManagerThroughCorepack(t *testing.T) {
	modules := toolbox.NodeTool(t, "corepack", "corepack@0.34.0")
	node, _ := exec.LookPath("node")
	bin := t.TempDir()
	for name, to := range map[string]string{"node": node, "corepack": filepath.Join(modules, "corepack/dist/corepack.js")} {
		if err := os.Symlink(to, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	r := registry.New(t)
	r.Use()
	r.Publish(`{"name":"pnpm","version":"10.0.0"}`, map[string]string{"bin/pnpm.cjs": `console.log("pinned", process.argv[2])`})
	t.Setenv("COREPACK_NPM_REGISTRY", r.URL)
	t.Setenv("COREPACK_INTEGRITY_KEYS", "0") // The loopback registry signs nothing.
	t.Setenv("PATH", bin)

	project, err := npm.FindProject(toolbox.Tree(t, map[string]string{"package.json": `{"packageManager":"pnpm@10.0.0"}`}))
	if err != nil {
		t.Fatal(err)
	}
	var out string
	err = project.WithTools(t.Context(), bin, func(dirs string) (err error) {
		out, err = proc.Command{Args: sys.Shell("pnpm run"), Dir: project.Root, Env: []string{proc.PathWith(dirs)}}.Output(t.Context())
		return err
	})
	if err != nil || strings.TrimSpace(out) != "pinned run" {
		t.Errorf("got %q, %v", out, err)
	}
}
