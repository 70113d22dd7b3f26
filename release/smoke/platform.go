package smoke

import (
	"context"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/proc"
	"nodewheel/wheel/platform"
)

// Platform is the one whose wheels a Python installs. Windows on Arm runs both kinds of Python and of nodewheel, in
// any pair, so on Windows only the Python can tell.
func Platform(ctx context.Context, python string) (target.Platform, error) {
	host, err := target.Host()
	if err != nil || host.OS != target.Windows {
		return host, err
	}
	if err := proc.Require(python, "install the wheels"); err != nil {
		return host, err
	}
	ask := proc.Command{Args: []string{python, "-I", "-c", "import sysconfig; print(sysconfig.get_platform())"}}
	name, err := ask.Output(ctx)
	if of, isKnown := platform.Of(strings.ReplaceAll(strings.TrimSpace(name), "-", "_")); isKnown {
		return of, nil
	}
	return host, err
}
