package contents

import (
	"io"
	"slices"

	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
)

// PlatformsOf lists the platforms that an executable is for: one, or several for a universal binary. It lists none
// for a file that is damaged or no binary.
func PlatformsOf(executable io.ReaderAt, size int64) []target.Platform {
	binary, _ := native.Read(executable, size)
	if binary == nil {
		return nil
	}
	// Our launcher is static, so only its account tells which C library its Node needs.
	packed, err := payload.Find(executable, size)
	if err == nil {
		account, err := Read(packed)
		if err == nil && binary.RunsOn(account.Platform) {
			return []target.Platform{account.Platform}
		}
	}
	var platforms []target.Platform
	for _, p := range target.Supported() {
		// Another tool's static program may pack anything, and is taken to be for the usual C library.
		if binary.RunsOn(p) && !slices.Contains(platforms, p.WithGlibc()) {
			platforms = append(platforms, p)
		}
	}
	return platforms
}
