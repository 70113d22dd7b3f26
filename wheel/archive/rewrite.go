package archive

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"nodewheel/wheel/metadata"
)

// Rewrite puts into dir a copy of one of our wheels in which some members have new bytes. RECORD follows, and all else
// is copied as it is.
func Rewrite(ctx context.Context, wheel, dir string, changed []File) (Written, error) {
	name, err := metadata.ParseFilename(filepath.Base(wheel))
	if err != nil {
		return Written{}, err
	}
	old, err := zip.OpenReader(wheel)
	if err != nil {
		return Written{}, err
	}
	defer old.Close()
	recordName := name.DistInfo() + "/RECORD"
	record, err := fs.ReadFile(old, recordName)
	if err != nil {
		return Written{}, err
	}
	rows, err := csv.NewReader(bytes.NewReader(record)).ReadAll()
	if err != nil {
		return Written{}, fmt.Errorf("%s: %w", recordName, err)
	}
	return writeFile(filepath.Join(dir, name.String()), func(out io.Writer) error {
		z, err := newZipWriter(out, dir, Stamp{Time: old.File[0].Modified})
		if err != nil {
			return err
		}
		defer z.removeSpool()
		for _, member := range old.File {
			i := slices.IndexFunc(changed, func(f File) bool { return f.Name == member.Name })
			switch {
			case member.Name == recordName:
			case i < 0:
				err = z.archive.Copy(member)
			default:
				err = z.replace(ctx, member, changed[i], rows)
			}
			if err != nil {
				return err
			}
		}
		return z.finish(ctx, recordName, rows)
	})
}

// replace writes f as the old member was written, and brings its row of RECORD up to date.
func (z *zipWriter) replace(ctx context.Context, old *zip.File, f File, rows [][]string) error {
	f.Stored = old.Method == zip.Store
	fresh, err := z.addListed(ctx, f)
	for i, row := range rows {
		if row[0] == f.Name {
			rows[i] = fresh
		}
	}
	return err
}
