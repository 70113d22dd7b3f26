package output

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/wheel/archive"
)

// Gather copies the wheels below from into dir, with their SHA256SUMS. Those below signed, a folder that need not
// exist, take the place of their namesakes.
func Gather(ctx context.Context, from, signed, dir string) error {
	sources, err := findWheels(ctx, from)
	if err != nil {
		return err
	}
	if len(sources) == 0 {
		return fmt.Errorf("there are no wheels below %s", from)
	}
	if files.Exists(signed) {
		replacements, err := findWheels(ctx, signed)
		if err != nil {
			return err
		}
		maps.Copy(sources, replacements)
	}
	out, err := Open(ctx, dir, Wheels)
	if err != nil {
		return err
	}
	defer out.Close()
	var listed []Listed
	for name, source := range sources {
		staged := filepath.Join(out.Stage, name)
		if err := files.Copy(source, staged, 0o666); err != nil {
			return err
		}
		w, err := measure(staged)
		if err != nil {
			return err
		}
		listed = append(listed, w)
	}
	out.RetireUntrueRecords(listed)
	if err := out.writeSums(listed); err != nil {
		return err
	}
	return out.Commit()
}

// findWheels gives the paths of the wheels below a folder, by name.
func findWheels(ctx context.Context, dir string) (map[string]string, error) {
	paths := map[string]string{}
	return paths, filepath.WalkDir(dir, func(path string, item fs.DirEntry, err error) error {
		if err != nil || item.IsDir() || !strings.HasSuffix(path, ".whl") {
			return cmp.Or(err, ctx.Err())
		}
		if earlier, isTwin := paths[item.Name()]; isTwin {
			path, err = eitherOf(earlier, path)
		}
		paths[item.Name()] = path
		return err
	})
}

// eitherOf chooses between two runners' builds of one pure wheel. They must agree, but for line ends: on Windows,
// Python's tools write CRLF into the files that they generate.
func eitherOf(a, b string) (string, error) {
	textA, returnsA, errA := archive.DigestWithLF(a)
	textB, returnsB, errB := archive.DigestWithLF(b)
	switch {
	case errA != nil || errB != nil:
		return "", cmp.Or(errA, errB)
	case textA != textB:
		return "", fmt.Errorf("%s and %s differ, though one release can hold only one of them; "+
			"make the package's files the same on every platform", a, b)
	case returnsB < returnsA:
		return b, nil
	}
	return a, nil
}
