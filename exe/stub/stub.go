// Package stub provides the launcher for a platform, and makes executables from it.
//
// A launcher is the small program that every executable starts with. nodewheel's own wheels carry one for each
// platform. Any other nodewheel compiles each once, with the user's Go, and keeps it in the build cache. The wheels'
// launchers were compiled by the same code, so one version of Go gives the same bytes either way.
package stub

import (
	"context"
	"debug/buildinfo"
	"errors"
	"io"
	"os"
	"path/filepath"

	"nodewheel/exe/bundle"
	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/exe/stub/attach"
	"nodewheel/exe/stub/attached"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
)

// A Launcher is the program that an executable starts with, compiled for one platform.
type Launcher struct {
	Program  string            // its file
	Go       string            // the version that compiled it
	Modules  []contents.Module // what it is made of
	Licenses []payload.Input   // their texts, which must travel with it
}

// Require reports a machine that has no way to get a launcher.
func Require() error {
	if bundle.IsPresent() {
		return nil
	}
	err := proc.Require("go", "compile the launcher (Go 1.26 or later)")
	if err != nil {
		return errors.Join(err, errors.New("nodewheel needs no Go when it is installed from its wheel"))
	}
	return nil
}

// Get returns the launcher for p.
func Get(ctx context.Context, c *cache.Cache, p target.Platform) (*Launcher, error) {
	dir, err := Folder(ctx, c, p)
	if err != nil {
		return nil, err
	}
	return load(dir)
}

// Folder returns the cache's folder that holds the launcher for p, and the licence of each of its parts.
func Folder(ctx context.Context, c *cache.Cache, p target.Platform) (string, error) {
	if !bundle.IsPresent() {
		return compiled(ctx, c, p)
	}
	b, err := bundle.Open()
	if err != nil {
		return "", err
	}
	return c.Folder(ctx, cache.Tools, "launcher-"+p.WithGlibc().Name+"-"+b.ID, nil, func(dir string) error {
		return b.Unzip(bundle.Launcher(p), dir)
	})
}

// Attach makes the executable out, with the payload that pack writes.
func (l *Launcher) Attach(out string, pack attach.Pack) error {
	program, err := os.ReadFile(l.Program)
	if err != nil {
		return err
	}
	return attach.Write(out, program, pack)
}

// Alias returns a small program that starts one command of the executable at sibling, a path from the program's own
// folder. It lets a wheel install several commands and hold the payload once.
func Alias(ctx context.Context, p target.Platform, command, sibling string) ([]byte, error) {
	if err := Require(); err != nil {
		return nil, err
	}
	c, err := cache.OpenDefault(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	l, err := Get(ctx, c, p)
	if err != nil {
		return nil, err
	}
	scratch, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	out := filepath.Join(scratch, "alias")
	note := attached.Alias{Command: command + p.ExeSuffix, Sibling: sibling}.Bytes()
	if err := l.Attach(out, func(w io.WriterAt) (string, error) {
		_, err := w.WriteAt(note, 0)
		return string(note), err
	}); err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}

// programFile is the launcher's name in its folder.
const programFile = "launcher"

const (
	ownModule      = "nodewheel"
	standardModule = "std"
	sysModule      = "golang.org/x/sys"
	compressModule = "github.com/klauspost/compress"
)

// parts lists what a launcher is made of.
var parts = []struct {
	module, license string
	folder          string // of its licence, in the payload
	textsFrom       string // a module
	texts           []string
}{
	{module: ownModule, license: "MIT", folder: "launcher", textsFrom: ownModule, texts: []string{"LICENSE"}},
	// Go's own text is the same as this module's, and some systems install Go without it.
	{module: standardModule, license: "BSD-3-Clause", folder: "go", textsFrom: sysModule, texts: []string{"LICENSE"}},
	{module: sysModule, license: "BSD-3-Clause", folder: "go-sys", textsFrom: sysModule, texts: []string{"LICENSE"}},
	{
		module: compressModule, license: "BSD-3-Clause AND MIT", folder: "compress", textsFrom: compressModule,
		texts: []string{"LICENSE", "zstd/internal/xxhash/LICENSE.txt"},
	},
}

func licenseFile(dir, folder string) string { return filepath.Join(dir, folder+".LICENSE") }

// load reads a launcher's folder. The versions come from the program itself, so they are true wherever it was compiled.
func load(dir string) (*Launcher, error) {
	program := filepath.Join(dir, programFile)
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return nil, err
	}
	versions := map[string]string{standardModule: info.GoVersion}
	for _, dependency := range info.Deps {
		versions[dependency.Path] = dependency.Version
	}
	l := &Launcher{Program: program, Go: info.GoVersion}
	for _, part := range parts {
		text, err := os.ReadFile(licenseFile(dir, part.folder))
		if err != nil {
			return nil, err
		}
		path := payload.LicensesDir + "/" + part.folder + "/LICENSE"
		file := payload.Input{Path: path, Data: text, Size: int64(len(text)), Lane: payload.Record}
		l.Licenses = append(l.Licenses, file)
		l.Modules = append(l.Modules, contents.Module{
			Name: part.module, Version: versions[part.module], License: part.license, LicenseFile: path,
		})
	}
	return l, nil
}
