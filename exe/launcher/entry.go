//go:build ignore

// The main package of every executable. Package exe compiles it once per payload.
package main

import (
	_ "embed"

	"nodewheel/exe/launcher"
)

//go:embed payload
var payload string

func main() { launcher.Main(launcher.Mapped(payload), int64(len(payload))) }
