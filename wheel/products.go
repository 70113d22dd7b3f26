package wheel

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
)

// The .gitignore that development builds write in runtime/ is also the record of what they put there.
const (
	IgnoreFile   = ".gitignore"
	ignoreHeader = "# Written by `nodewheel exe`, which replaces or removes the files below.\n"
)

var (
	globCharacter = regexp.MustCompile(`[\\*?\[ ]`)
	escaped       = regexp.MustCompile(`\\(.)`)
)

// Products are the entries of a runtime/ folder that builds put there. All else in it is the team's.
type Products struct {
	Names        []string // what builds write, for any platform
	Stale        []string // what an earlier build wrote, under other settings
	TeamsIgnores bool     // the folder's .gitignore is not ours
}

// Products tells the products in a runtime/ folder from the team's own files.
func (r *RuntimePackage) Products(ctx context.Context, dir string) (Products, error) {
	recorded, ours, err := recordedNames(dir)
	if err != nil {
		return Products{}, err
	}
	p := Products{Names: append(slices.Sorted(maps.Keys(r.programNames())), locator.CarrierFolder), TeamsIgnores: !ours}
	if ours {
		p.Names = append(p.Names, IgnoreFile)
	}
	config := r.Settings.DefaultConfig
	held := filepath.Join(dir, config)
	switch {
	case config == "" || files.Same(held, r.ConfigFile):
	// A .gitignore of the team's own is the only record of what was copied.
	case !files.Exists(held), slices.Contains(recorded, config), !ours && git.WouldIgnore(ctx, held):
		p.Names = append(p.Names, config)
	case !archive.File{Source: held}.Equal(archive.File{Source: r.ConfigFile}):
		return p, setting.Errorf("runtime.default-config", "it names %s, but the project has another %s; "+
			"point the setting there, or remove that file", r.ConfigFile, held)
	}
	p.Stale = slices.DeleteFunc(recorded, func(name string) bool {
		return name == config || slices.Contains(p.Names, name)
	})
	return p, nil
}

// ProductPaths lists the products in the team's own runtime package. They are no part of any sources.
func (r *RuntimePackage) ProductPaths(ctx context.Context) (paths []string, err error) {
	if r.Own == nil {
		return nil, nil
	}
	products, err := r.Products(ctx, r.Own.RuntimeDir)
	for _, name := range slices.Concat(products.Names, products.Stale) {
		paths = append(paths, filepath.Join(r.Own.RuntimeDir, name))
	}
	return paths, err
}

// IgnoreText is the .gitignore that records the products.
func (p Products) IgnoreText() []byte {
	text := ignoreHeader + files.PartialPrefix + "*\n"
	for _, name := range p.Names {
		text += "/" + globCharacter.ReplaceAllString(name, `\$0`) + "\n"
	}
	return []byte(text)
}

func recordedNames(dir string) (names []string, ours bool, err error) {
	data, err := os.ReadFile(filepath.Join(dir, IgnoreFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, true, nil
	}
	lines, ours := strings.CutPrefix(strings.ReplaceAll(string(data), "\r\n", "\n"), ignoreHeader)
	if !ours {
		return nil, false, err
	}
	for line := range strings.SplitSeq(lines, "\n") {
		name := escaped.ReplaceAllString(strings.TrimPrefix(line, "/"), "$1")
		// A recorded name may be deleted, so it must not lead out of the folder.
		inFolder := filepath.IsLocal(name) && name == filepath.Base(name) && name != "."
		if strings.HasPrefix(line, "/") && inFolder {
			names = append(names, name)
		}
	}
	return names, true, nil
}
