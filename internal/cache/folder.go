package cache

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"nodewheel/internal/files"
	"nodewheel/internal/sys"
)

// listingName is the record, in each folder, of the files that it was made with.
const listingName = ".listing"

// Folder returns the folder kept under key, which must be a file name. When it is absent or has
// changed, or a file lacks the SHA-256 that pins gives it, fill makes it anew in an empty folder
// that then takes its place.
func (c *Cache) Folder(ctx context.Context, kind Kind, key string, pins map[string]string, fill func(dir string) error) (string, error) {
	unlock, err := files.Lock(ctx, c.path(Scratch, string(kind)+"-"+key+".lock"), "another build, which is using "+string(kind)+" in the cache")
	if err != nil {
		return "", err
	}
	defer unlock()
	dir := c.path(kind, key)
	if isSound(dir, pins) {
		touch(dir)
		return dir, nil
	}
	fresh, err := c.TempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(fresh)
	if err := fill(fresh); err != nil {
		return "", err
	}
	listing, _, err := describe(fresh)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(fresh, listingName), listing, 0o644); err != nil {
		return "", err
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", unwritable(err)
	}
	return dir, sys.MoveNew(fresh, dir)
}

func isSound(dir string, pins map[string]string) bool {
	recorded, err := os.ReadFile(filepath.Join(dir, listingName))
	if err != nil {
		return false
	}
	listing, hashes, err := describe(dir)
	for name, pin := range pins {
		if hashes[name] != pin {
			return false
		}
	}
	return err == nil && bytes.Equal(listing, recorded)
}

// describe lists each file below dir, and gives their hashes by name.
func describe(dir string) (listing []byte, hashes map[string]string, err error) {
	hashes = map[string]string{}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
		if err != nil || item.IsDir() || name == listingName {
			return err
		}
		info, err := item.Info()
		if err != nil {
			return err
		}
		hashes[name], err = files.Hash(filepath.Join(dir, name))
		listing = fmt.Appendf(listing, "%s %o %q\n", hashes[name], info.Mode()&0o100, name)
		return err
	})
	return listing, hashes, err
}
