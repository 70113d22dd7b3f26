package closure

import (
	"cmp"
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

	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/internal/files"
	"nodewheel/internal/progress"
)

// An item is a file, link or empty folder that may ship.
type item struct {
	path, source string // absolute
	target       string // where a link ends up
	binary       *native.Binary
	size         int64
	passwordLine int32 // in a manifest, where a URL holds a password
	executable   bool
	link, dir    bool
	ours         bool // an executable that nodewheel built
}

// newItem describes a folder's entry. Sockets, pipes and devices are not packable.
func newItem(path string, entry fs.DirEntry) (it item, packable bool) {
	it = item{path: path, source: path, dir: entry.IsDir(), link: entry.Type()&fs.ModeSymlink != 0}
	return it, it.dir || it.link || entry.Type().IsRegular()
}

func (it item) isBinary() bool { return it.binary != nil }
func (it item) isText() bool   { return !it.isBinary() && !it.link && !it.dir }
func (it item) dangles() bool  { return it.link && it.target == "" }

// scan lists and sniffs the packages' files.
func (t *Tree) scan(ctx context.Context, packages []*pkg) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	failures := make([]error, len(packages)) // The first in order is reported, whatever the timing.
	found := make([]findings, len(packages))
	for i, p := range packages {
		group.Go(func() error {
			if p.own {
				p.items, found[i], failures[i] = t.listOwn(ctx, p, p.dir, p.dir)
			} else {
				p.items, failures[i] = t.listInstalled(ctx, p, p.dir, p.source)
			}
			return nil
		})
	}
	_ = group.Wait()
	for _, more := range found {
		t.merge(more)
	}
	return cmp.Or(failures...)
}

// A filter says whether a walk takes a file, or enters a folder.
type filter func(item) (bool, error)

// walk visits the folder at source, which ships as dir. keep is asked about each
// entry that the user's rules do not exclude, and the walk enters the folders that it keeps.
func (t *Tree) walk(ctx context.Context, p *pkg, dir, source string, keep filter) ([]item, error) {
	var items []item
	top := dir
	var visit func(dir, source string) error
	visit = func(dir, source string) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		entries, err := os.ReadDir(source)
		if err != nil {
			return t.unreadable(p, dir, err)
		}
		if len(entries) == 0 && dir != top {
			items = append(items, item{path: dir, source: source, dir: true})
		}
		for _, entry := range entries {
			it, packable := newItem(dir+separator+entry.Name(), entry)
			if source != dir {
				it.source = filepath.Join(source, entry.Name())
			}
			if !packable || t.rules.excludes(p, it.path) {
				continue
			}
			wanted, err := keep(it)
			if wanted && it.dir {
				err = visit(it.path, it.source)
			} else if wanted {
				err = t.inspect(p, &it)
				if !it.dangles() {
					items = append(items, it)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := visit(dir, source)
	return items, err
}

// listInstalled lists a dependency: all of it, less node-gyp's working files, which hold this machine's paths.
func (t *Tree) listInstalled(ctx context.Context, p *pkg, dir, source string) ([]item, error) {
	gypBuild := "" // node-gyp's build folder, once the walk has met one
	return t.walk(ctx, p, dir, source, func(it item) (bool, error) {
		name := filepath.Base(it.path)
		switch {
		case name == "node_modules" && p != nil && filepath.Dir(it.path) == dir:
			return p.fetched(), nil // Only a tarball's own bundle can be there.
		case name == ".bin":
			return filepath.Base(filepath.Dir(it.path)) != "node_modules", nil // linkPackages makes those afresh.
		case strings.HasSuffix(name, ".target.mk") || strings.HasSuffix(name, ".Makefile"):
			return false, nil // These also land in the folders of header-only dependencies.
		case gypBuild != "" && files.Within(gypBuild, it.path):
			return !files.MatchAny(gypLitter, name), nil
		case name == "build" && files.Exists(it.source, "../binding.gyp") && files.Exists(it.source, "config.gypi"):
			gypBuild = it.path
		}
		return true, nil
	})
}

// inspect fills in what only the file itself can tell. A link that leads nowhere gets no target.
func (t *Tree) inspect(p *pkg, it *item) error {
	if it.link {
		it.target, _ = t.realPath(it.source)
		return nil
	}
	err := sniff(it)
	if err == nil {
		it.passwordLine, err = findPassword(*it, p != nil && p.own || !isInstalled(it.path))
	}
	if err != nil {
		return t.unreadable(p, it.path, err)
	}
	if it.ours || p != nil && p.fetched() { // A fetched package counts only for its target, in layOut.
		return nil
	}
	return checkLimits(t.fileCount.Add(1), t.byteCount.Add(it.size))
}

// plainText ends the names of nearly all of an app's files. Not opening those halves the system calls of a walk.
var plainText = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json", ".map", ".md"}

// sniff reads a file's size and mode, and what kind of native binary it is.
func sniff(it *item) error {
	info, err := os.Stat(it.source)
	if err != nil {
		return err
	}
	it.size, it.executable = info.Size(), info.Mode()&0o100 != 0
	// An executable file is opened whatever its name, since an install script may put a program in a command's place.
	// So is one that not all users can read, to learn now whether this one can.
	isOrdinary := !it.executable && info.Mode()&0o444 == 0o444
	if isOrdinary && slices.Contains(plainText, filepath.Ext(it.source)) {
		return nil
	}
	file, err := os.Open(it.source)
	if err != nil {
		return err
	}
	defer file.Close()
	it.binary, err = native.Read(file, it.size)
	if errors.Is(err, native.ErrMalformed) {
		return nil // Nothing could load it, so it is data.
	}
	if it.isBinary() && it.binary.Kind == native.Program {
		_, err := payload.Find(file, it.size)
		it.ours = err == nil || errors.Is(err, payload.ErrDamaged)
	}
	return err
}

func (t *Tree) unreadable(p *pkg, file string, err error) error {
	return fmt.Errorf("%w; make it readable, or leave it out with %s under [app]",
		err, configLine("exclude", t.rules.name(p, file)))
}

func checkLimits(files, bytes int64) error {
	const remedy = "the limit of an executable; leave some out with `exclude` under [app]"
	switch {
	case files > payload.MaxEntries:
		return fmt.Errorf("the app has more than %d files, %s", payload.MaxEntries, remedy)
	case bytes > payload.MaxBytes:
		return fmt.Errorf("the app's files are more than %s, %s", progress.Size(payload.MaxBytes), remedy)
	}
	return nil
}
