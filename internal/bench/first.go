package bench

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/release/selfdist"
)

// emptyMachine times a first build with every cache empty: from nodewheel's wheel with no Go, Node or
// npm on PATH, and from an install by Go.
func (b *bench) emptyMachine(hello app) {
	b.doing("build nodewheel's wheels, and build on an empty machine")
	wheels, venv := filepath.Join(b.scratch, "own-wheels"), filepath.Join(b.scratch, "own-venv")
	get(selfdist.Build(b.ctx, toolbox.Root(), wheels, ""))
	b.pipInstall(venv, "--find-links", wheels, "nodewheel")
	bin := filepath.Join(venv, "bin")
	b.run(bin, "ln", "-s", get(exec.LookPath("git")), get(exec.LookPath("sh")), ".")

	b.table("The very first build, downloads included", "nodewheel from", "hello", "dsh", "peak memory for hello")
	installs := map[string][]string{"its wheel": {"PATH=" + bin, filepath.Join(bin, "nodewheel")}, "go install": {b.tool}}
	if b.Baseline != "" {
		installs["the baseline"] = []string{b.Baseline}
	}
	for _, from := range slices.Sorted(maps.Keys(installs)) {
		first := func(dir string) sample {
			var words []string
			empty := get(os.MkdirTemp(b.scratch, "empty"))
			for _, name := range []string{cache.DirEnv, "GOCACHE", "GOMODCACHE", "npm_config_cache"} {
				words = append(words, name+"="+filepath.Join(empty, name))
			}
			defer b.run(b.scratch, "chmod", "-R", "u+w", empty) // Go's module cache is read-only.
			return b.run(dir, slices.Concat(words, installs[from], []string{"build"})...)
		}
		small := b.median(func() sample { return first(hello.dir) })
		large := b.median(func() sample {
			harness := get(os.MkdirTemp(b.scratch, "uninstalled"))
			copyHarness(harness)
			return first(harness)
		})
		b.row(from, took(small), took(large), size(small.largest))
	}
}
