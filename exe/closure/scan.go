package closure

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/internal/progress"
)

// An item is a file, link or empty folder that may ship.
type item struct {
	path, source string // absolute
	size         int64
	executable   bool
	link, dir    bool
	target       string // where a link ends up
	binary       *native.Binary
	ours         bool // an executable that nodewheel built
}

// scan lists and sniffs the packages' files.
func (t *Tree) scan(ctx context.Context, packages []*pkg) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	failures := make([]error, len(packages)) // The first in order is reported, whatever the timing.
	notes := make([][]string, len(packages))
	for i, p := range packages {
		group.Go(func() error {
			if p.own {
				p.items, notes[i], failures[i] = t.listOwn(ctx, p, p.dir, p.dir)
			} else {
				p.items, failures[i] = t.listInstalled(ctx, p, p.dir, p.source)
			}
			return nil
		})
	}
	_ = group.Wait()
	t.notes = append(t.notes, slices.Concat(notes...)...)
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

// walk visits the folder at source, which ships as dir. keep is asked about each
// entry that the user's rules do not exclude, and the walk enters the folders that it keeps.
func (t *Tree) walk(ctx context.Context, p *pkg, dir, source string, keep func(it item, siblings []fs.DirEntry) (bool, error)) ([]item, error) {
	var items []item
	var visit func(dir, source string, top bool) error
	visit = func(dir, source string, top bool) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		entries, err := os.ReadDir(source)
		if err != nil {
			return t.unreadable(p, dir, err)
		}
		if len(entries) == 0 && !top {
			items = append(items, item{path: dir, source: source, dir: true})
		}
		for _, entry := range entries {
			it := item{path: dir + "/" + entry.Name(), dir: entry.IsDir(), link: entry.Type()&fs.ModeSymlink != 0}
			if it.source = it.path; source != dir {
				it.source = source + "/" + entry.Name()
			}
			if !it.dir && !it.link && !entry.Type().IsRegular() || t.rules.excludes(p, it.path) {
				continue
			}
			wanted, err := keep(it, entries)
			if wanted && it.dir {
				err = visit(it.path, it.source, false)
			} else if wanted {
				if err = t.inspect(p, &it); !it.link || it.target != "" {
					items = append(items, it)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := visit(dir, source, true)
	return items, err
}

// listInstalled lists a dependency: all of it, less what compiling it left behind.
func (t *Tree) listInstalled(ctx context.Context, p *pkg, dir, source string) ([]item, error) {
	var builds gypBuilds
	return t.walk(ctx, p, dir, source, func(it item, siblings []fs.DirEntry) (bool, error) {
		if p != nil && it.path == dir+"/node_modules" {
			return p.fetched(), nil // Only a tarball's own bundle can be there.
		}
		return !strings.HasSuffix(it.path, "/node_modules/.bin") && !builds.isIntermediate(it, siblings), nil
	})
}

// inspect fills in what only the file itself can tell. A link that leads nowhere gets no target.
func (t *Tree) inspect(p *pkg, it *item) error {
	if it.link {
		it.target, _ = t.realPath(it.source)
		return nil
	}
	if err := sniff(it); err != nil {
		return t.unreadable(p, it.path, &fs.PathError{Op: "read", Path: it.source, Err: err})
	}
	if it.ours || p != nil && p.fetched() { // For counts each target's own packages.
		return nil
	}
	return checkLimits(t.files.Add(1), t.bytes.Add(it.size))
}

// sniff spends four system calls on a plain file, half of what package os would.
func sniff(it *item) error {
	fd, err := unix.Open(it.source, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	var stat unix.Stat_t
	var head [native.SniffLen]byte
	n, err := unix.Read(fd, head[:])
	if err = errors.Join(err, unix.Fstat(fd, &stat)); err != nil {
		return errors.Join(err, unix.Close(fd))
	}
	it.size, it.executable = stat.Size, stat.Mode&0o100 != 0
	if !native.Sniff(head[:n]) {
		return unix.Close(fd)
	}
	file := os.NewFile(uintptr(fd), it.source)
	defer file.Close()
	if it.binary, err = native.Read(file, it.size); errors.Is(err, native.ErrMalformed) {
		return nil // Nothing could load it, so it is data.
	}
	if it.binary != nil && it.binary.Kind == native.Program {
		_, err := payload.Find(file, it.size)
		it.ours = err == nil || errors.Is(err, payload.ErrDamaged)
	}
	return err
}

func (t *Tree) unreadable(p *pkg, file string, err error) error {
	return fmt.Errorf("%w; make it readable, or leave it out with %s under [app]", err, setting("exclude", t.rules.name(p, file)))
}

func checkLimits(files, bytes int64) error {
	switch {
	case files > payload.MaxEntries:
		return fmt.Errorf("the app has more than %d files, the limit of an executable; leave some out with `exclude` under [app]", payload.MaxEntries)
	case bytes > payload.MaxBytes:
		return fmt.Errorf("the app's files are more than %s, the limit of an executable; leave some out with `exclude` under [app]", progress.Size(payload.MaxBytes))
	}
	return nil
}

// gypBuilds holds the node-gyp build folders that a walk has met.
type gypBuilds []string

// isIntermediate recognises node-gyp's working files, which hold this machine's paths.
func (builds *gypBuilds) isIntermediate(it item, siblings []fs.DirEntry) bool {
	name := filepath.Base(it.path)
	if it.dir && name == "build" && has(siblings, "binding.gyp") && exists(it.source+"/config.gypi") {
		*builds = append(*builds, it.path)
	}
	if strings.HasSuffix(name, ".target.mk") || strings.HasSuffix(name, ".Makefile") {
		return true // These also land in the folders of header-only dependencies.
	}
	return slices.ContainsFunc(*builds, func(dir string) bool { return within(dir, it.path) }) && matchAny(gypLitter, name)
}

var gypLitter = []string{"Makefile", "config.gypi", "gyp-mac-tool", "node_gyp_bins", ".deps", "obj", "obj.*", "*.{o,a,d,mk,stamp}", ".forge-meta"}

// has looks for a name in a folder's sorted entries.
func has(entries []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	return found
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
