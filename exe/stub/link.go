// Package stub provides the launcher for a platform, and attaches a payload to it.
package stub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
)

// A Launcher is the program that an executable starts with, compiled for one platform.
type Launcher struct {
	Go       string            // the version that compiled it
	Modules  []contents.Module // what it is made of
	Licenses []payload.Input   // their texts, which must travel with it

	*toolchain
	platform         target.Platform
	entry, importcfg []byte
}

type goModule struct{ Path, Version, Dir string }

// Get compiles the launcher, and all that it imports, into Go's cache.
func Get(ctx context.Context, c *cache.Cache, sources fs.FS, p target.Platform) (*Launcher, error) {
	defer progress.Start(ctx, "compile the launcher for "+p.String(), 0).End()
	module, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(module)
	t, err := findToolchain(ctx, sources, module)
	if err != nil {
		return nil, err
	}
	out, err := t.run(ctx, p, module, filepath.Join(t.root, "bin", "go"),
		"list", "-export", "-deps", "-tags=launcher", "-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-json=ImportPath,Export,Module", "./exe/launcher", "embed")
	if failed, ok := errors.AsType[*proc.Error](err); ok {
		failed.Stdout = "" // It is the listing, not the reason.
	}
	if err != nil {
		return nil, fmt.Errorf("compile the launcher (the first build fetches two Go modules; see `go env GOPROXY`): %w", err)
	}
	l, modules := &Launcher{Go: t.version, toolchain: t, platform: p}, map[string]goModule{}
	for list := json.NewDecoder(strings.NewReader(out)); list.More(); {
		var pkg struct {
			ImportPath, Export string
			Module             goModule
		}
		if err := list.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("read the output of `go list`: %w", err)
		}
		if pkg.Export != "" {
			l.importcfg = fmt.Appendf(l.importcfg, "packagefile %s=%s\n", pkg.ImportPath, pkg.Export)
		}
		modules[pkg.Module.Path] = pkg.Module
	}
	if l.entry, err = fs.ReadFile(sources, "launcher/entry.go"); err != nil {
		return nil, err
	}
	return l, l.describe(modules)
}

// Attach makes the executable out, with the payload that pack writes and whose ID it returns. It calls the compiler
// and the linker itself: `go build` would hash the payload again, and leave a copy in Go's cache at every build.
func (l *Launcher) Attach(ctx context.Context, out string, pack func(io.WriterAt) (string, error)) error {
	// The compiler strips this folder from the paths that it records only if it is spelled as the system does.
	dir, err := filepath.EvalSymlinks(filepath.Dir(out))
	if err != nil {
		return err
	}
	if dir, err = os.MkdirTemp(dir, ""); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := os.Create(filepath.Join(dir, "payload"))
	if err != nil {
		return err
	}
	payloadID, err := pack(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	for name, text := range map[string]string{
		"entry.go":  string(l.entry),
		"importcfg": string(l.importcfg),
		"embedcfg":  `{"Patterns": {"payload": ["payload"]}, "Files": {"payload": "payload"}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	compile := []string{filepath.Join(l.tools, "compile"), "-o", "main.a", "-p", "main", "-complete", "-pack",
		"-trimpath", dir + "=>nodewheel/exe/launcher", "-importcfg", "importcfg", "-embedcfg", "embedcfg"}
	// The linker derives LC_UUID from the build ID, and recent macOS refuses a program without one.
	link := []string{filepath.Join(l.tools, "link"), "-o", out, "-importcfg", "importcfg", "-s", "-w", "-buildid=" + payloadID,
		"-X", "runtime.godebugDefault=updatemaxprocs=0"}
	if l.platform.OS == target.MacOS {
		compile, link = append(compile, "-shared"), append(link, "-buildmode=pie")
	}
	if _, err := l.run(ctx, l.platform, dir, append(compile, "entry.go")...); err != nil {
		return err
	}
	if _, err := l.run(ctx, l.platform, dir, append(link, "main.a")...); err != nil {
		return err
	}
	return os.Chmod(out, 0o755)
}

// describe lists the launcher's parts and reads their licences.
func (l *Launcher) describe(modules map[string]goModule) error {
	const compress, sys = "github.com/klauspost/compress", "golang.org/x/sys"
	for _, part := range []struct {
		name, version, license, folder, from string
		texts                                []string
	}{
		{"nodewheel", "", "MIT", "launcher", "nodewheel", []string{"LICENSE"}},
		// Go's own text is the same as this module's, and some systems install Go without it.
		{"std", l.version, "BSD-3-Clause", "go", sys, []string{"LICENSE"}},
		{sys, modules[sys].Version, "BSD-3-Clause", "go-sys", sys, []string{"LICENSE"}},
		{compress, modules[compress].Version, "BSD-3-Clause AND MIT", "compress", compress, []string{"LICENSE", "zstd/internal/xxhash/LICENSE.txt"}},
	} {
		file := payload.Input{Path: payload.LicensesDir + "/" + part.folder + "/LICENSE", Lane: payload.Record}
		for _, name := range part.texts {
			text, err := os.ReadFile(filepath.Join(modules[part.from].Dir, name))
			if err != nil {
				return err
			}
			file.Data = append(append(file.Data, text...), '\n')
		}
		file.Size = int64(len(file.Data))
		l.Licenses = append(l.Licenses, file)
		l.Modules = append(l.Modules, contents.Module{Name: part.name, Version: part.version, License: part.license, LicenseFile: file.Path})
	}
	return nil
}
