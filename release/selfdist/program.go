package selfdist

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe"
	"nodewheel/exe/bundle"
	"nodewheel/exe/contents"
	"nodewheel/exe/stub"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
)

// A builder makes nodewheel's executables.
type builder struct {
	cache     *cache.Cache
	toolchain *stub.Toolchain // in nodewheel's sources
	app       exe.App
	origin    contents.Origin
	scratch   string
}

// build makes nodewheel for p as any app is built, but with nodewheel's own program in the launcher's place.
// So its wheel gets its tag, licences and SBOM from the same code as any other.
func (b *builder) build(ctx context.Context, p target.Platform) (built exe.Executable, err error) {
	headers, err := b.app.Node.Headers(ctx, b.cache, p)
	if err != nil {
		return built, err
	}
	if err := zipFolder(headers, filepath.Join(b.app.Dir, bundle.Headers)); err != nil {
		return built, err
	}
	plan, err := exe.NewPlan(ctx, b.app, []target.Platform{p})
	if err != nil {
		return built, err
	}
	plan.Launcher = b.program
	prepared, err := plan.Prepare(ctx, b.cache)
	if err != nil {
		return built, err
	}
	err = prepared.Build(ctx, b.origin, b.scratch, func(_ context.Context, e exe.Executable) error {
		built = e
		return nil
	})
	return built, err
}

// program compiles nodewheel. The launcher's account of its parts holds for it too, and notices covers the rest.
func (b *builder) program(ctx context.Context, c *cache.Cache, p target.Platform) (*stub.Launcher, error) {
	l, err := stub.Get(ctx, c, p)
	if err != nil {
		return nil, err
	}
	out := filepath.Join(b.scratch, "program-"+p.WithGlibc().Name)
	if !files.Exists(out) {
		if err := b.toolchain.Build(ctx, p, out, "."); err != nil {
			return nil, err
		}
	}
	l.Program = out
	return l, nil
}

// notices gathers the licence texts of the modules that are linked in on any platform. Go's own is that of
// golang.org/x/sys.
func notices(ctx context.Context, toolchain *stub.Toolchain) (texts []byte, err error) {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
	var modules []string
	for _, p := range target.WithOwnWheel() {
		listed, err := toolchain.Run(ctx, p, "list", "-deps", "-f", format, ".")
		if err != nil {
			return nil, err
		}
		modules = slices.AppendSeq(modules, strings.Lines(listed))
	}
	slices.Sort(modules)
	for _, line := range slices.Compact(modules) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		items, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			name := strings.ToUpper(item.Name())
			if !strings.Contains(name, "LICEN") && !strings.HasPrefix(name, "NOTICE") {
				continue
			}
			text, err := os.ReadFile(filepath.Join(dir, item.Name()))
			if err != nil {
				return nil, err
			}
			texts = fmt.Appendf(texts, "==== %s: %s ====\n\n%s\n", module, item.Name(), text)
		}
	}
	return texts, nil
}
