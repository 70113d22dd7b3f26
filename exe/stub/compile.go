package stub

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/launcher"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/progress"
	"nodewheel/internal/sys"
)

var (
	//go:embed main/*.go attached/*.go
	source embed.FS
	// embed cannot enter a nested module, so the module's own files travel under other names.
	//go:embed go.mod.txt
	goMod []byte
	//go:embed go.sum.txt
	goSum []byte
	//go:embed LICENSE
	license []byte
)

// launcherTag leaves out the files that only nodewheel needs, which would slow each start.
const launcherTag = "-tags=launcher"

// moduleFiles returns the launcher's sources as a module of their own, by path.
func moduleFiles() (map[string][]byte, error) {
	module := map[string][]byte{"go.mod": goMod, "go.sum": goSum, "LICENSE": license}
	for dir, folder := range map[string]fs.FS{
		"exe/stub": source, "exe/launcher": launcher.Source, "exe/payload": payload.Source, "internal/sys": sys.Source,
	} {
		if err := fs.WalkDir(folder, ".", func(name string, item fs.DirEntry, err error) error {
			if err != nil || item.IsDir() || strings.HasSuffix(name, "_test.go") {
				return err
			}
			module[path.Join(dir, name)], err = fs.ReadFile(folder, name)
			return err
		}); err != nil {
			return nil, err
		}
	}
	return module, nil
}

// compiled returns the folder of the launcher that the user's Go makes for p.
func compiled(ctx context.Context, c *cache.Cache, p target.Platform) (string, error) {
	module, err := moduleFiles()
	if err != nil {
		return "", err
	}
	scratch, err := c.TempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	// The go command picks its toolchain by the go.mod that it finds.
	if err := os.WriteFile(filepath.Join(scratch, "go.mod"), goMod, 0o644); err != nil {
		return "", err
	}
	t, err := FindToolchain(ctx, scratch)
	if err != nil {
		return "", err
	}
	recipe := sha256.New()
	fmt.Fprintln(recipe, t.version, buildFlags, parts)
	for _, name := range slices.Sorted(maps.Keys(module)) {
		fmt.Fprintf(recipe, "%s %x\n", name, sha256.Sum256(module[name]))
	}
	key := fmt.Sprintf("launcher-%s-%.16x", p.WithGlibc(), recipe.Sum(nil))
	return c.Folder(ctx, cache.Tools, key, nil, func(dir string) error {
		defer progress.Start(ctx, "compile the launcher for "+p.WithGlibc().Name, 0).End()
		for name, text := range module {
			if err := files.Write(filepath.Join(scratch, name), bytes.NewReader(text), 0o644); err != nil {
				return err
			}
		}
		if err := t.Build(ctx, p, filepath.Join(dir, programFile), launcherTag, "./exe/stub/main"); err != nil {
			return fmt.Errorf("compile the launcher (this fetches two Go modules; see `go env GOPROXY`): %w", err)
		}
		return gatherLicenses(ctx, t, p, dir)
	})
}

func gatherLicenses(ctx context.Context, t *Toolchain, p target.Platform, dir string) error {
	for _, part := range parts {
		from, err := t.Run(ctx, p, "list", "-m", "-f", "{{.Dir}}", part.textsFrom)
		if err != nil {
			return err
		}
		var texts []byte
		for _, name := range part.texts {
			text, err := os.ReadFile(filepath.Join(strings.TrimSpace(from), name))
			if err != nil {
				return err
			}
			texts = append(append(texts, text...), '\n')
		}
		if err := os.WriteFile(licenseFile(dir, part.folder), texts, 0o644); err != nil {
			return err
		}
	}
	return nil
}
