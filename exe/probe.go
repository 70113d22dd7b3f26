package exe

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
)

// askNode runs this machine's copy of the Node that ships.
func (b *Prepared) askNode(ctx context.Context, args ...string) (string, error) {
	node, err := b.nodes[b.host]()
	if err != nil {
		return "", err
	}
	ask := proc.Command{Args: append([]string{node.Binary}, args...), Dir: b.App.Dir, Env: []string{"NODE_OPTIONS="}}
	out, err := ask.Output(ctx)
	if errors.Is(err, fs.ErrPermission) {
		return "", fmt.Errorf("the system does not let %s run, as on a noexec mount; "+
			"set %s to a folder that may hold programs", node.Binary, cache.DirEnv)
	}
	return strings.TrimSpace(out), err
}

// nodeABI is the NODE_MODULE_VERSION that addons must be built for.
func (b *Prepared) nodeABI(ctx context.Context) (int, error) {
	abi, err := b.askNode(ctx, "--print", "process.versions.modules")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(abi)
}

var errBadFlags = errors.New("the bundled Node does not take these flags; write one flag in each string")

// tryFlags has Node parse flags, without running anything.
func (b *Prepared) tryFlags(ctx context.Context, flags []string) error {
	if len(flags) == 0 {
		return nil
	}
	version, err := b.askNode(ctx, append(slices.Clone(flags), "--version")...)
	if _, refused := errors.AsType[*proc.Error](err); refused {
		return fmt.Errorf("%w: %w", errBadFlags, err)
	} else if err == nil && version != "v"+b.App.Node.For(b.host).Version {
		return fmt.Errorf("%w: %q", errBadFlags, flags)
	}
	return err
}
