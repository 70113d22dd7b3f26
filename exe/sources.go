package exe

import "embed"

// launcherSources leaves out the payload's writer, which would slow both the first build and every start.
//
//go:embed launcher/*.go launcher/*.txt launcher/LICENSE
//go:embed payload/format.go payload/codec.go payload/reader.go payload/open.go payload/branches.go
var launcherSources embed.FS
