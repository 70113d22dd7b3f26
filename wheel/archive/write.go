package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"nodewheel/internal/files"
	"nodewheel/wheel/metadata"
)

// A Stamp says what made a wheel, and when.
type Stamp struct {
	Generator string
	Time      time.Time // the zero time stands for the earliest that ZIP has, 1980
	Quick     bool      // compress lightly, for development
}

// A Written is a finished wheel.
type Written struct {
	Path   string
	Size   int64
	SHA256 string
}

// Write puts a wheel into dir, whole or not at all, in memory that does not grow with its files.
func Write(ctx context.Context, dir string, name metadata.Filename, c Contents, stamp Stamp) (Written, error) {
	description := metadata.WheelFile{
		WheelVersion: "1.0", Generator: stamp.Generator, Tags: name.Tags(),
		RootIsPurelib: strconv.FormatBool(name.Platform == metadata.AnyPlatform),
	}
	c.Info = append(slices.Clone(c.Info), File{Name: "WHEEL", Data: description.Bytes()})
	members, record := c.Members(name), File{Name: name.DistInfo() + "/RECORD"}
	if err := checkNames(append(slices.Clone(members), record), name); err != nil {
		return Written{}, fmt.Errorf("%s: %w", c.Core.Name, err)
	}

	if err := os.MkdirAll(dir, 0o755); err != nil {
		return Written{}, err
	}
	return writeFile(filepath.Join(dir, name.String()), func(out io.Writer) error {
		return writeMembers(ctx, out, dir, members, record, stamp)
	})
}

// writeFile makes a file whole or not at all, and measures it on the way.
func writeFile(path string, write func(io.Writer) error) (Written, error) {
	written := Written{Path: path}
	err := files.ReplaceWith(path, func(partial string) error {
		out, err := os.Create(partial)
		if err != nil {
			return err
		}
		sum := sha256.New()
		buffered := bufio.NewWriterSize(io.MultiWriter(out, sum), copyBytes)
		err = cmp.Or(write(buffered), buffered.Flush())
		size, sizeErr := out.Seek(0, io.SeekCurrent)
		written.Size, written.SHA256 = size, hex.EncodeToString(sum.Sum(nil))
		return cmp.Or(err, sizeErr, out.Close())
	})
	return written, err
}

func writeMembers(ctx context.Context, out io.Writer, dir string, members []File, record File, stamp Stamp) error {
	z, err := newZipWriter(out, dir, stamp)
	if err != nil {
		return err
	}
	defer z.removeSpool()
	rows, err := z.addAll(ctx, members)
	if err != nil {
		return err
	}
	return z.finish(ctx, record.Name, append(rows, []string{record.Name, "", ""}))
}

// addListed writes a member, and returns its row of RECORD.
func (z *zipWriter) addListed(ctx context.Context, f File) ([]string, error) {
	sum, size, err := z.add(ctx, f)
	return recordRow(f.Name, sum, size), err
}

func recordRow(name string, sum []byte, size int64) []string {
	return []string{name, "sha256=" + base64.RawURLEncoding.EncodeToString(sum), strconv.FormatInt(size, 10)}
}

// finish ends the archive with its RECORD.
func (z *zipWriter) finish(ctx context.Context, name string, rows [][]string) error {
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	if _, _, err := z.add(ctx, File{Name: name, Data: text.Bytes()}); err != nil {
		return err
	}
	return z.archive.Close()
}
