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
	written := Written{Path: filepath.Join(dir, name.String())}
	err := files.ReplaceWith(written.Path, func(partial string) error {
		out, err := os.Create(partial)
		if err != nil {
			return err
		}
		sum := sha256.New()
		buffered := bufio.NewWriterSize(io.MultiWriter(out, sum), copyBytes)
		err = cmp.Or(writeMembers(ctx, buffered, dir, members, record, stamp.Time), buffered.Flush())
		size, sizeErr := out.Seek(0, io.SeekCurrent)
		written.Size, written.SHA256 = size, hex.EncodeToString(sum.Sum(nil))
		return cmp.Or(err, sizeErr, out.Close())
	})
	return written, err
}

func writeMembers(ctx context.Context, out io.Writer, dir string, members []File, record File, when time.Time) error {
	z, err := newZipWriter(out, dir, when)
	if err != nil {
		return err
	}
	defer z.removeSpool()
	var rows [][]string
	for _, f := range members {
		sum, size, err := z.add(ctx, f)
		if err != nil {
			return err
		}
		digest := "sha256=" + base64.RawURLEncoding.EncodeToString(sum)
		rows = append(rows, []string{f.Name, digest, strconv.FormatInt(size, 10)})
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(append(rows, []string{record.Name, "", ""})); err != nil {
		return err
	}
	record.Data = text.Bytes()
	if _, _, err := z.add(ctx, record); err != nil {
		return err
	}
	return z.archive.Close()
}
