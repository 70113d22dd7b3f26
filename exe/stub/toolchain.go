package stub

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/proc"
)

// A Toolchain is the user's Go, with every setting that could change its output shut out.
type Toolchain struct {
	version string
	root    string
	module  string // the folder that it runs in
	env     []string
}

var (
	// keptSettings say where modules come from and where Go keeps things, never what it builds.
	keptSettings = []string{
		"GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE", "GOAUTH", "GOVCS",
		"GOPATH", "GOMODCACHE", "GOCACHE",
	}
	// choosingSettings say which Go to use. They count until that one is found.
	choosingSettings = []string{"GOENV", "GOROOT", "GOTOOLCHAIN"}
)

// FindToolchain asks Go about itself in the folder of a module.
func FindToolchain(ctx context.Context, module string) (*Toolchain, error) {
	var env []string
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		isGoSetting := strings.HasPrefix(name, "GO") && !strings.HasPrefix(name, "GOOGLE")
		if isGoSetting && !slices.Contains(keptSettings, name) && !slices.Contains(choosingSettings, name) {
			env = append(env, name+"=")
		}
	}
	env = append(env, "GO111MODULE=on", "GOWORK=off", "GOFLAGS=-mod=readonly", "CGO_ENABLED=0", "GOFIPS140=off",
		"GOAMD64=v1", "GOARM64=v8.0")

	// This one call reads the file of `go env -w`, so it overrides what could make Go refuse to start.
	out, err := proc.Command{
		Args: append([]string{"go", "env", "-json", "GOVERSION", "GOROOT"}, keptSettings...),
		Dir:  module,
		Env:  slices.Concat(env, []string{"GOEXPERIMENT=none", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}),
	}.Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("compiling the launcher needs Go 1.26 or later: %w", err)
	}
	var settings map[string]string
	if err := json.Unmarshal([]byte(out), &settings); err != nil {
		return nil, fmt.Errorf("read the output of `go env`: %w", err)
	}
	for _, name := range keptSettings {
		env = append(env, name+"="+settings[name])
	}
	env = append(env, "GOENV=off", "GOTOOLCHAIN=local", "GOROOT=")
	return &Toolchain{version: settings["GOVERSION"], root: settings["GOROOT"], module: module, env: env}, nil
}

// Run runs the go command for p, and returns its output.
func (t *Toolchain) Run(ctx context.Context, p target.Platform, args ...string) (string, error) {
	return proc.Command{
		Args: append([]string{filepath.Join(t.root, "bin", "go")}, args...),
		Dir:  t.module,
		Env:  slices.Concat(t.env, []string{"GOOS=" + p.GOOS, "GOARCH=" + p.GOARCH}),
	}.Output(ctx)
}

// buildFlags make a program small and reproducible. Without a build ID the linker would make no room for the UUID and
// the ELF note that package attach fills in.
var buildFlags = []string{
	"-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-ldflags=-s -w -buildid=nodewheel",
}

// Build compiles a program for p that a payload can be attached to. The last of args is its package.
func (t *Toolchain) Build(ctx context.Context, p target.Platform, out string, args ...string) error {
	_, err := t.Run(ctx, p, slices.Concat([]string{"build", "-o", out}, buildFlags, args)...)
	return err
}
