package stub

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/proc"
)

// A toolchain is the user's Go, with every setting that could change its output shut out.
type toolchain struct {
	version string
	root    string
	tools   string // holds the compiler and the linker
	env     []string
}

// keptSettings say where modules come from and where Go keeps things, never what it builds.
var keptSettings = []string{"GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE", "GOAUTH", "GOVCS", "GOPATH", "GOMODCACHE", "GOCACHE"}

// findToolchain writes the launcher's module and asks Go about itself there.
func findToolchain(ctx context.Context, sources fs.FS, module string) (*toolchain, error) {
	if err := os.CopyFS(filepath.Join(module, "exe"), sources); err != nil {
		return nil, err
	}
	// embed cannot enter a nested module, so the module's files travel under other names.
	for name, place := range map[string]string{"go.mod.txt": "go.mod", "go.sum.txt": "go.sum", "LICENSE": "LICENSE"} {
		if err := os.Rename(filepath.Join(module, "exe", "launcher", name), filepath.Join(module, place)); err != nil {
			return nil, err
		}
	}
	var env []string
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		isGoSetting := strings.HasPrefix(name, "GO") && !strings.HasPrefix(name, "GOOGLE")
		if isGoSetting && !slices.Contains(keptSettings, name) && !slices.Contains([]string{"GOENV", "GOROOT", "GOTOOLCHAIN"}, name) {
			env = append(env, name+"=")
		}
	}
	env = append(env, "GO111MODULE=on", "GOWORK=off", "GOFLAGS=-mod=readonly", "CGO_ENABLED=0", "GOFIPS140=off")

	// This one call reads the file of `go env -w`, so it overrides what could make Go refuse to start.
	out, err := proc.Command{
		Args: append([]string{"go", "env", "-json", "GOVERSION", "GOROOT", "GOTOOLDIR"}, keptSettings...),
		Dir:  module,
		Env:  slices.Concat(env, []string{"GOEXPERIMENT=none", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH, "GOAMD64=v1", "GOARM64=v8.0"}),
	}.Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("building needs Go 1.26 or later: %w", err)
	}
	var settings map[string]string
	if err := json.Unmarshal([]byte(out), &settings); err != nil {
		return nil, fmt.Errorf("read the output of `go env`: %w", err)
	}
	for _, name := range keptSettings {
		env = append(env, name+"="+settings[name])
	}
	env = append(env, "GOENV=off", "GOTOOLCHAIN=local", "GOROOT=")
	return &toolchain{settings["GOVERSION"], settings["GOROOT"], settings["GOTOOLDIR"], env}, nil
}

func (t *toolchain) run(ctx context.Context, p target.Platform, dir string, args ...string) (string, error) {
	env := slices.Concat(t.env, []string{"GOOS=" + p.GOOS, "GOARCH=" + p.GOARCH, "GOAMD64=v1", "GOARM64=v8.0"})
	return proc.Command{Args: args, Dir: dir, Env: env}.Output(ctx)
}

// Require reports a machine that has no way to get a launcher.
func Require() error { return proc.Require("go", "link the executable (Go 1.26 or later)") }
