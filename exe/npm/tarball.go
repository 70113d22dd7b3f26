package npm

import (
	"archive/tar"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"nodewheel/exe/payload"
	"nodewheel/internal/files"
)

// algorithms is in order of strength.
var algorithms = []struct {
	prefix string
	new    func() hash.Hash
}{{"sha512-", sha512.New}, {"sha384-", sha512.New384}, {"sha256-", sha256.New}, {"sha1-", sha1.New}}

// checkIntegrity holds a file to the strongest hash in a Subresource Integrity string, if there is one.
func checkIntegrity(name, integrity string) error {
	wanted := strings.Fields(integrity)
	if len(wanted) == 0 {
		return nil
	}
	for _, algorithm := range algorithms {
		if !slices.ContainsFunc(wanted, func(w string) bool { return strings.HasPrefix(w, algorithm.prefix) }) {
			continue
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		sum := algorithm.new()
		if _, err := io.Copy(sum, file); err != nil {
			return err
		}
		got := algorithm.prefix + base64.StdEncoding.EncodeToString(sum.Sum(nil))
		if !slices.Contains(wanted, got) {
			return fmt.Errorf("integrity check failed: the tarball is %s, but the lock file says %s; "+
				"check the registry and the lock file's history before you trust either", got, integrity)
		}
		return nil
	}
	return fmt.Errorf("the lock file's integrity %q uses no known hash; write the lock file again", integrity)
}

// Extract unpacks the wanted files of a .tar.gz into dest, without their top folder.
// Like npm, it makes no links or devices.
func Extract(ctx context.Context, tarball, dest string, wanted func(name string) bool) error {
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	stream, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("not a .tar.gz: %w", err)
	}
	var entries, bytes int64
	for archive := tar.NewReader(stream); ctx.Err() == nil; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("damaged tarball: %w", err)
		}
		entries, bytes = entries+1, bytes+header.Size
		if entries > payload.MaxEntries || header.Size > payload.MaxBytes || bytes > payload.MaxBytes {
			return errors.New("the tarball holds more than an executable can")
		}
		_, name, _ := strings.Cut(strings.TrimPrefix(header.Name, "./"), "/")
		if header.Typeflag != tar.TypeReg || name == "" {
			continue
		}
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the tarball's %q lies outside its package", header.Name)
		}
		mode := os.FileMode(0o644)
		if header.Mode&0o111 != 0 {
			mode = 0o755
		}
		if wanted(name) {
			if err := files.Write(filepath.Join(dest, name), archive, mode); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}
