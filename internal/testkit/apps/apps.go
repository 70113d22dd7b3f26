// Package apps builds real executables for tests, through the user's own build cache.
package apps

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"nodewheel/exe"
	"nodewheel/exe/contents"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/toolbox"
)

// App is the app in dir, named "app", with main.js as its one command.
func App(dir string) exe.App {
	return exe.App{
		Name:     "app",
		Dir:      dir,
		Commands: []exe.Command{{Name: "app", Entry: "main.js"}},
		Node:     nodedist.Source{Version: nodedist.DefaultVersion, Dir: dir},
	}
}

// Build makes executables in out, for the host if no platform is named.
func Build(t testing.TB, app exe.App, out string, platforms ...target.Platform) (map[target.Platform]exe.Executable, error) {
	t.Helper()
	if len(platforms) == 0 {
		platforms = append(platforms, Host())
	}
	plan, err := exe.NewPlan(t.Context(), app, platforms)
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	built := map[target.Platform]exe.Executable{}
	return built, withCache(t, func(c *cache.Cache) error {
		prepared, err := plan.Prepare(t.Context(), c)
		if err != nil {
			return err
		}
		return prepared.Build(t.Context(), contents.Origin{}, out, func(_ context.Context, e exe.Executable) error {
			mutex.Lock()
			defer mutex.Unlock()
			built[e.Platform] = e
			return nil
		})
	})
}

// Host is this machine's platform.
func Host() target.Platform {
	host, err := target.Host()
	if err != nil {
		panic(err)
	}
	return host
}

// Node is the stock Node that executables hold.
func Node(t testing.TB, p target.Platform) (node nodedist.Node) {
	t.Helper()
	if err := withCache(t, func(c *cache.Cache) (err error) {
		node, err = App(".").Node.Get(t.Context(), c, p)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return node
}

// OnARM64 is the prefix of a command that may be, and may start, a linux-arm64 program.
func OnARM64(t testing.TB) []string {
	t.Helper()
	if Host() == (target.LinuxARM64) {
		return []string{"env"}
	}
	toolbox.System(t, "qemu-aarch64")
	if _, err := os.Stat("/usr/aarch64-linux-gnu/lib/libstdc++.so.6"); err != nil {
		toolbox.Unavailable(t, "libstdc++6-arm64-cross is not installed")
	}
	return []string{filepath.Join(toolbox.Root(), "internal", "testkit", "toolbox", "on-arm64")}
}

func withCache(t testing.TB, use func(*cache.Cache) error) error {
	t.Helper()
	toolbox.SkipIfShort(t, "downloads Node")
	c, err := cache.OpenDefault(t.Context())
	if err != nil {
		return err
	}
	defer c.Close()
	return use(c)
}
