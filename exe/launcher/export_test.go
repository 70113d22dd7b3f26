package launcher

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// PredateBoot makes a tree look as if its files, as they are now, were unpacked before the machine last started.
func PredateBoot(tree string) error {
	then := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	s, _ := readStamp(tree)
	s.unflushed = then
	if err := s.write(tree, tree); err != nil {
		return err
	}
	return filepath.WalkDir(tree, func(path string, item fs.DirEntry, err error) error {
		if err != nil || !item.Type().IsRegular() || item.Name() == stampName {
			return err
		}
		return os.Chtimes(path, then, then)
	})
}
