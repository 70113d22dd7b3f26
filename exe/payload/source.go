//go:build !launcher

package payload

import "embed"

// Source is this package's code, from which package stub compiles the launcher.
//
//go:embed *.go
var Source embed.FS
