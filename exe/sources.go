package exe

import "embed"

// launcherSources is compiled with the tag "launcher". That leaves out the payload's writer, which would slow each start.
//
//go:embed launcher/*.go launcher/*.txt launcher/LICENSE payload/*.go
var launcherSources embed.FS
