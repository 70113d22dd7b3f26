package develop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"nodewheel/exe/payload"
	"nodewheel/internal/files"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
)

// checkCarrier refuses to take over a folder that is the team's.
func (s *Sync) checkCarrier() error {
	dir := filepath.Join(s.dir, locator.CarrierFolder)
	held, err := os.ReadDir(dir)
	isFree := len(held) == 0 && (err == nil || !files.Exists(dir))
	if s.carrier == "" || isFree || files.Exists(dir, locator.CarrierRecord) {
		return nil
	}
	return fmt.Errorf("%s is where the node carrier goes, and it holds files that nodewheel did not put there; "+
		"move or delete it", dir)
}

// refreshCarrier makes dir hold exactly the app's files in an executable. It compares bytes, so it
// touches only what differs, and keeps no record that could go stale.
func refreshCarrier(ctx context.Context, executable, dir string) error {
	return archive.File{Source: executable}.Read(func(content *io.SectionReader) error {
		r, err := payload.Find(content, content.Size())
		if err != nil {
			return fmt.Errorf("%s: %w", executable, err)
		}
		return copyApp(ctx, r, dir)
	})
}

func copyApp(ctx context.Context, r *payload.Reader, dir string) error {
	// An empty record marks the folder as ours. Until the starter is back, it is not ready to run.
	record := filepath.Join(dir, locator.CarrierRecord)
	if err := cmp.Or(os.MkdirAll(dir, 0o755), os.RemoveAll(filepath.Join(dir, locator.CarrierStarter))); err != nil {
		return err
	}
	if err := os.WriteFile(record, []byte("{}"), 0o644); err != nil {
		return err
	}

	entries, err := r.Entries()
	if err != nil {
		return err
	}
	var app []payload.Entry
	for _, entry := range entries {
		if inApp, ok := strings.CutPrefix(entry.Path, payload.AppDir+"/"); ok {
			entry.Path = filepath.Join(dir, inApp)
			app = append(app, entry)
		}
	}
	kept, err := pruneCarrier(ctx, dir, app)
	if err != nil {
		return err
	}
	if err := fillCarrier(ctx, r, app, kept); err != nil {
		return err
	}
	for _, f := range locator.CarrierFiles(r.Launch) {
		if err := writeIfChanged(filepath.Join(dir, f.Name), f.Data); err != nil {
			return err
		}
	}
	return nil
}

// pruneCarrier removes what is not wanted, or has the wrong kind, size or link. It returns the paths that remain.
func pruneCarrier(ctx context.Context, dir string, app []payload.Entry) (kept map[string]bool, err error) {
	wanted, kept := map[string]payload.Entry{}, map[string]bool{}
	for _, entry := range app {
		wanted[entry.Path] = entry
	}
	top := dir + string(filepath.Separator) // This follows a carrier that is itself a link.
	return kept, filepath.WalkDir(top, func(path string, held fs.DirEntry, err error) error {
		if err != nil || path == top || path == filepath.Join(dir, locator.CarrierRecord) {
			return err
		}
		entry, found := wanted[path]
		if found && looksLike(entry, held) {
			kept[path] = true
			return context.Cause(ctx)
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		if held.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

func looksLike(entry payload.Entry, held fs.DirEntry) bool {
	switch entry.Kind {
	case payload.Dir:
		return held.IsDir()
	case payload.Link:
		link, err := os.Readlink(entry.Path)
		return err == nil && link == entry.Link
	}
	info, err := held.Info()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return info.Size() == entry.Size && (info.Mode()&0o100 != 0) == (entry.Kind == payload.Executable)
}

func fillCarrier(ctx context.Context, r *payload.Reader, app []payload.Entry, kept map[string]bool) error {
	var held, absent []payload.Entry
	for _, entry := range app {
		var err error
		switch {
		case entry.IsFile() && kept[entry.Path]:
			held = append(held, entry)
		case entry.IsFile():
			absent = append(absent, entry)
		case kept[entry.Path]:
		case entry.Kind == payload.Dir:
			err = os.Mkdir(entry.Path, 0o755)
		default:
			err = os.Symlink(entry.Link, entry.Path)
		}
		if err != nil {
			return err
		}
	}
	// A changed file is removed first: a running Node may have it mapped.
	var mutex sync.Mutex
	err := r.Extract(held, func(part payload.Part) error {
		if holdsPart(part) {
			return context.Cause(ctx)
		}
		err := os.Remove(part.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil // another of its parts differed too
		}
		mutex.Lock()
		defer mutex.Unlock()
		absent = append(absent, part.Entry)
		return err
	})
	if err != nil {
		return err
	}
	return r.Extract(absent, func(part payload.Part) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return part.Write(part.Path)
	})
}

func holdsPart(part payload.Part) bool {
	file, err := os.Open(part.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	data := make([]byte, len(part.Data))
	n, _ := file.ReadAt(data, part.At)
	return bytes.Equal(data[:n], part.Data)
}
