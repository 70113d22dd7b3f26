// Package files holds the file helpers that several packages need: testing, copying, replacing and locking.
package files

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// Exists reports whether the joined path names anything. It follows links.
func Exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}

// Same reports whether two paths name one file or folder.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Within reports whether path is dir or lies below it. It goes by their spelling alone.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Hash returns a file's SHA-256, in hex.
func Hash(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// Write makes a file, and the folders above it. The umask applies to mode.
func Write(path string, content io.Reader, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// Copy is Write with another file's content.
func Copy(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return Write(to, source, mode)
}

// PartialPrefix starts the name of a file that Replace has not finished.
const PartialPrefix = ".partial-"

// Replace is Write by way of a file beside path, so that no reader sees half of it.
func Replace(path string, content io.Reader, mode fs.FileMode) error {
	return ReplaceWith(path, func(partial string) error { return Write(partial, content, mode) })
}

// ReplaceWith has fill make a file beside path, which then takes its place.
func ReplaceWith(path string, fill func(partial string) error) error {
	partial := filepath.Join(filepath.Dir(path), PartialPrefix+rand.Text())
	defer os.Remove(partial)
	if err := fill(partial); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return robustio.Rename(partial, path)
}

// CopyEntry copies a file with its mode, or a link as a link. It passes over a socket, a pipe or a folder.
func CopyEntry(from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return Copy(from, to, info.Mode().Perm()|0o600)
	case info.Mode().Type() != fs.ModeSymlink:
		return nil
	}
	link, err := os.Readlink(from)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
		return err
	}
	return os.Symlink(link, to)
}

// Below lists the files and links at or below top, less what skip leaves out. What cannot be read is left to
// whatever needs it to report.
func Below(top string, skip func(path string) bool) (paths []string) {
	_ = filepath.WalkDir(top, func(path string, item fs.DirEntry, _ error) error {
		isSkipped := item == nil || skip != nil && skip(path)
		switch {
		case isSkipped && item != nil && item.IsDir():
			return fs.SkipDir
		case !isSkipped && !item.IsDir():
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
