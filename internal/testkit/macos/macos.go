// Package macos runs the macos-x64 launcher on Linux x64, over stand-ins for libSystem. That shows that the file
// loads, and that the launcher's code for macOS does its work. It is not macOS: docs/platforms.md says what it
// cannot show. The C sources are in loader/, and loader.c is the place to start.
package macos

import (
	"path/filepath"
	"runtime"
	"testing"

	"nodewheel/internal/testkit/toolbox"
)

// Settings of the loader.
const (
	NodeEnv = "LINUX_NODE" // the program that runs when the launcher starts its Node
	BootEnv = "BOOT_TIME"  // when the machine claims to have started, in seconds since 1970
)

// Loader compiles the program that takes a macos-x64 executable and its arguments, and returns its path.
func Loader(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		toolbox.Unavailable(t, "the macOS launcher is loaded on linux-x64 only")
	}
	sources, err := filepath.Glob(filepath.Join(toolbox.Root(), "internal", "testkit", "macos", "loader", "*.c"))
	if err != nil {
		t.Fatal(err)
	}
	loader := filepath.Join(t.TempDir(), "loader")
	compile := []string{toolbox.System(t, "gcc"), "-D_GNU_SOURCE", "-O1", "-Wall", "-pthread", "-o", loader}
	toolbox.Run(t, ".", append(compile, sources...)...)
	return loader
}
