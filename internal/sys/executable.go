package sys

import (
	"os"
	"path/filepath"
)

// Executable returns the real path of the running program. Call it before changing the working folder.
func Executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		path = startedAs()
		if path == "" {
			return "", err
		}
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return RealPath(path)
}
