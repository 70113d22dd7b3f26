package exe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/proc"
)

// A compiledLauncher is the launcher and all that it imports, compiled for one platform in Go's cache.
type compiledLauncher struct {
	toolchain *toolchain
	platform  target.Platform
	importcfg string
	modules   map[string]goModule // by path
}

type goModule struct{ Path, Version, Dir string }

func (t *toolchain) compileLauncher(ctx context.Context, p target.Platform) (*compiledLauncher, error) {
	out, err := t.run(ctx, p, t.module, filepath.Join(t.root, "bin", "go"),
		"list", "-export", "-deps", "-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-json=ImportPath,Export,Module", "./exe/launcher", "embed")
	if failed, ok := errors.AsType[*proc.Error](err); ok {
		failed.Stdout = "" // It is the listing, not the reason.
	}
	if err != nil {
		return nil, fmt.Errorf("compile the launcher (the first build fetches two Go modules; see `go env GOPROXY`): %w", err)
	}
	l := &compiledLauncher{toolchain: t, platform: p, modules: map[string]goModule{}}
	for list := json.NewDecoder(strings.NewReader(out)); list.More(); {
		var pkg struct {
			ImportPath, Export string
			Module             goModule
		}
		if err := list.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("read the output of `go list`: %w", err)
		}
		if pkg.Export != "" {
			l.importcfg += fmt.Sprintf("packagefile %s=%s\n", pkg.ImportPath, pkg.Export)
		}
		l.modules[pkg.Module.Path] = pkg.Module
	}
	return l, nil
}

// link makes the executable out from the file dir/payload. It calls the compiler and the linker
// itself: `go build` would hash the payload again, and leave a copy in Go's cache at every build.
func (l *compiledLauncher) link(ctx context.Context, dir, payloadID, out string) error {
	entry, err := launcherSources.ReadFile("launcher/entry.go")
	if err != nil {
		return err
	}
	for name, text := range map[string]string{
		"entry.go":  string(entry),
		"importcfg": l.importcfg,
		"embedcfg":  `{"Patterns": {"payload": ["payload"]}, "Files": {"payload": "payload"}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	compile := []string{filepath.Join(l.toolchain.tools, "compile"), "-o", "main.a", "-p", "main", "-complete", "-pack",
		"-trimpath", dir + "=>nodewheel/exe/launcher", "-importcfg", "importcfg", "-embedcfg", "embedcfg"}
	// The linker derives LC_UUID from the build ID, and recent macOS refuses a program without one.
	link := []string{filepath.Join(l.toolchain.tools, "link"), "-o", out, "-importcfg", "importcfg", "-s", "-w", "-buildid=" + payloadID,
		"-X", "runtime.godebugDefault=updatemaxprocs=0"}
	if l.platform.OS == target.MacOS {
		compile, link = append(compile, "-shared"), append(link, "-buildmode=pie")
	}
	if _, err := l.toolchain.run(ctx, l.platform, dir, append(compile, "entry.go")...); err != nil {
		return err
	}
	if _, err := l.toolchain.run(ctx, l.platform, dir, append(link, "main.a")...); err != nil {
		return err
	}
	return os.Chmod(out, 0o755)
}

// licenses describes the launcher's parts, and gives the files that must travel with it.
func (l *compiledLauncher) licenses() (modules []contents.Module, files []payload.Input, err error) {
	const compress, sys = "github.com/klauspost/compress", "golang.org/x/sys"
	for _, part := range []struct {
		name, version, license, folder, from string
		texts                                []string
	}{
		{"nodewheel", "", "MIT", "launcher", "nodewheel", []string{"LICENSE"}},
		// Go's own text is the same as this module's, and some systems install Go without it.
		{"std", l.toolchain.version, "BSD-3-Clause", "go", sys, []string{"LICENSE"}},
		{sys, l.modules[sys].Version, "BSD-3-Clause", "go-sys", sys, []string{"LICENSE"}},
		{compress, l.modules[compress].Version, "BSD-3-Clause AND MIT", "compress", compress, []string{"LICENSE", "zstd/internal/xxhash/LICENSE.txt"}},
	} {
		file := payload.Input{Path: payload.LicensesDir + "/" + part.folder + "/LICENSE", Lane: payload.Record}
		for _, name := range part.texts {
			text, err := os.ReadFile(filepath.Join(l.modules[part.from].Dir, name))
			if err != nil {
				return nil, nil, err
			}
			file.Data = append(append(file.Data, text...), '\n')
		}
		file.Size = int64(len(file.Data))
		files = append(files, file)
		modules = append(modules, contents.Module{Name: part.name, Version: part.version, License: part.license, LicenseFile: file.Path})
	}
	return modules, files, nil
}
