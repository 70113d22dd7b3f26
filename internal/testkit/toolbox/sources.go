package toolbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"nodewheel/internal/proc"
)

// CopySources copies a file or folder of this repository as a clone would have it, with any uncommitted changes.
func CopySources(part, destination string) error {
	listed, err := proc.Command{
		Args: []string{"git", "-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", part},
		Dir:  Root(),
	}.Output(context.Background())
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		below, err := filepath.Rel(part, name)
		if err != nil {
			return err
		}
		data, err := os.ReadFile(filepath.Join(Root(), name))
		if err == nil {
			err = WriteFiles(destination, map[string][]byte{below: data})
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
