//go:build !launcher

package launcher

import "embed"

// Source is this package's code, from which package stub compiles the launcher.
//
//go:embed *.go
var Source embed.FS
