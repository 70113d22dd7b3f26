package exe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"nodewheel/exe/closure"
	"nodewheel/exe/contents"
	"nodewheel/exe/jsimports"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/problems"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
)

// buildThin lays the app out once for all platforms if it can, and otherwise once for each.
func (b *builder) buildThin(ctx context.Context, dir string, then func(context.Context, Executable) error) error {
	// This comes before the closure's own check of engines, whose remedy is for executables.
	if _, _, err := b.nodeFloor(payload.Launch{}); err != nil {
		return err
	}
	pure, whyNot, err := b.layOutPure(ctx, dir)
	if err != nil {
		return err
	}
	if whyNot == "" {
		return then(ctx, pure)
	}
	return b.eachPlatform(func(p target.Platform) error {
		app, err := b.tree.For(ctx, p)
		if err != nil {
			return err
		}
		laid, err := b.layOutThin(ctx, app, form{Platform: p, thin: true}, filepath.Join(dir, p.FileName(b.App.Name)))
		if err != nil {
			return err
		}
		laid.NotPure = whyNot
		return then(ctx, laid)
	})
}

// layOutPure returns the one image that serves every platform, or why there is none.
func (b *builder) layOutPure(ctx context.Context, dir string) (pure Executable, whyNot string, err error) {
	if b.App.StatesTags {
		return pure, "runtime.platform-tags is set", nil
	}
	if i := slices.IndexFunc(b.App.Sidecars, Sidecar.dependsOnPlatform); i >= 0 {
		return pure, fmt.Sprintf("the sidecar %s differs between platforms", b.App.Sidecars[i].Suffix), nil
	}
	app, whyNot, err := b.tree.Portable(ctx, b.host)
	if app == nil {
		return pure, whyNot, err
	}
	pure, err = b.layOutThin(ctx, app, form{thin: true}, filepath.Join(dir, b.App.Name))
	if unfit, isUnfit := errors.AsType[unfitError](err); isUnfit {
		cause, _, _ := strings.Cut(unfit.Error(), ";") // The remedy is for those who target that platform.
		return pure, cause, nil
	}
	return pure, "", err
}

// An unfitError says that some platform cannot take the app as it is. Others may.
type unfitError struct{ error }

func (u unfitError) Unwrap() error { return u.error }

func (b *builder) layOutThin(ctx context.Context, app *closure.Closure, f form, out string) (Executable, error) {
	if err := problems.Join(checkNodeAPI(app), checkDots(b.App, app)); err != nil {
		return Executable{}, err
	}
	laid, err := b.layOut(ctx, app, f, out)
	if err != nil {
		return laid, err
	}
	if err := b.addThinLibraries(ctx, laid.Image, f); err != nil {
		return laid, err
	}
	floor, notes, err := b.nodeFloor(laid.Image.Launch)
	laid.Image.Contents.Node = floor
	laid.Notes = slices.Concat(laid.Notes, notes, noteEmptyFolders(laid.Image))
	if f.servesWindows() {
		laid.Notes = append(laid.Notes, noteLongPaths(laid.Image, b.App.ThinFolder)...)
	}
	return laid, err
}

// checkNodeAPI refuses an addon that loads in one major version of Node only.
func checkNodeAPI(app *closure.Closure) error {
	for _, f := range app.Files {
		if f.NodeABI != 0 {
			return setting.Errorf("runtime.layout", "%s does not use Node-API, so it loads in one major version of Node "+
				"only, and a thin wheel runs on any from 22 on; use a version of it with Node-API, or %s", f.Path, useExecutable)
		}
	}
	return nil
}

func checkDots(app App, files *closure.Closure) error {
	avoids, cause := avoidsDots(app, files)
	if !avoids {
		return nil
	}
	const trouble = `a thin wheel lies wherever pip puts it, which is often below .venv`
	if cause == "" {
		return setting.Errorf("runtime.layout", `app.avoid-dot-folders is true, but %s; use layout = "executable"`, trouble)
	}
	return setting.Errorf("runtime.layout", `%s, and %s. If the app works there, which `+"`nodewheel smoke`"+` tries, `+
		`set app.avoid-dot-folders = false; otherwise use layout = "executable"`, cause, trouble)
}

func noteEmptyFolders(image *contents.Image) []string {
	var empty []string
	for _, f := range image.Files {
		name := strings.TrimPrefix(f.Path, payload.AppDir+"/")
		// npm's tarballs hold no empty folder, so no published package counts on one.
		if f.Kind == payload.Dir && packageOf(name+"/") == "" {
			empty = append(empty, name)
		}
	}
	if len(empty) == 0 {
		return nil
	}
	return []string{"pip installs no empty folder; if the app needs one of these, put a file in it:" + progress.List(empty)}
}

// longestSafePath leaves room, in Windows' 260 characters, for the longest usual folder of packages: the Store Python's.
const longestSafePath = 100

func noteLongPaths(image *contents.Image, folder string) []string {
	lengths := map[string]int{}
	for _, f := range image.Files {
		name := path.Join(folder, f.Path)
		if length := len(utf16.Encode([]rune(name))); length > longestSafePath {
			lengths[name] = length
		}
	}
	if len(lengths) == 0 {
		return nil
	}
	long := slices.Sorted(maps.Keys(lengths))
	slices.SortStableFunc(long, func(a, b string) int { return lengths[b] - lengths[a] })
	return []string{fmt.Sprintf("on Windows without long paths, pip fails where the path of site-packages is over %d "+
		"characters. A usual venv has 80, pre-commit 100 and the Store's Python 160. Shorten runtime.module, "+
		"or exclude the longest of these:%s", 258-lengths[long[0]], progress.List(long))}
}

// nameSharedEntries gives each command that shares a file with another a copy of it under its own name. Without a
// link, that is the only way to a process.argv[1] that tells them apart and is also the script's real path. An entry
// that another script imports gets none, since both it and the copy would then run.
func nameSharedEntries(app *closure.Closure, launch *payload.Launch) {
	users := map[string]int{}
	for _, c := range launch.Commands {
		users[c.Path]++
	}
	for i, c := range launch.Commands {
		entry := findFile(app, strings.TrimPrefix(c.Path, payload.AppDir+"/"))
		if users[c.Path] < 2 || entry == nil || native.SniffFile(entry.Source) || isImported(app, entry.Path) {
			continue
		}
		named := *entry
		named.Path = path.Join(path.Dir(entry.Path), c.Name)
		if extension := path.Ext(entry.Path); extension != ".js" {
			named.Path += extension // It tells Node how to read the file.
		}
		// require("./NAME") would find the copy before NAME.js or the folder NAME.
		stem := strings.ToLower(path.Join(path.Dir(entry.Path), c.Name))
		isTaken := func(f closure.File) bool {
			rest, isAlike := strings.CutPrefix(strings.ToLower(f.Path), stem)
			return isAlike && (rest == "" || rest[0] == '.' || rest[0] == '/')
		}
		if !slices.ContainsFunc(app.Files, isTaken) {
			at, _ := slices.BinarySearchFunc(app.Files, named.Path, comparePath)
			app.Files, launch.Commands[i].Path = slices.Insert(app.Files, at, named), inPayload(named.Path)
		}
	}
}

// isImported reports whether a script of a file's own package imports it by a relative path, as a bundle's chunks do.
func isImported(app *closure.Closure, file string) bool {
	stem, owner := strings.TrimSuffix(file, path.Ext(file)), packageOf(file)
	names := []string{file, stem}
	if path.Base(stem) == "index" {
		names = append(names, path.Dir(file))
	}
	return slices.ContainsFunc(app.Files, func(f closure.File) bool {
		if packageOf(f.Path) != owner || !mayBeScript(f) {
			return false
		}
		code, _ := os.ReadFile(f.Source) // Packing reports a file that cannot be read.
		return slices.ContainsFunc(jsimports.Specifiers(code), func(spec string) bool {
			return strings.HasPrefix(spec, ".") && slices.Contains(names, path.Join(path.Dir(f.Path), spec))
		})
	})
}
