package parity_test

import (
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/wine"
)

func TestUnderWine(t *testing.T) {
	compare(t, target.WindowsX64, func(path string) string { return wine.Path(path) }, func(dir string, env []string, args ...string) string {
		return wine.Run(t, dir, append(env, args...)...)
	})
}
