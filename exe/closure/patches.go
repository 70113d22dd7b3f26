package closure

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/internal/files"
	"nodewheel/internal/textfile"
)

// checkPatches refuses a tree that patch-package has yet to patch, which no lock file shows.
func (t *Tree) checkPatches(context.Context) error {
	scripts := t.project.RootManifest.Scripts
	hooks := scripts["postinstall"] + scripts["prepare"]
	if !strings.Contains(hooks, "patch-package") || strings.Contains(hooks, "--patch-dir") {
		return nil
	}
	root := os.DirFS(t.project.Root)
	return doublestar.GlobWalk(root, "patches/**/*.patch", func(name string, _ fs.DirEntry) error {
		if inSequence.MatchString(name) {
			return nil // A later one may undo it.
		}
		patch, err := textfile.Read(filepath.Join(t.project.Root, name))
		if err != nil {
			return err
		}
		// What patch-package can apply and git cannot read is left for it to judge.
		changes, _, _ := gitdiff.Parse(strings.NewReader(strings.ReplaceAll(string(patch), "\r", "")))
		for _, change := range changes {
			file, _ := t.realPath(filepath.Join(t.project.Root, change.NewName))
			if slices.ContainsFunc(t.order, func(p *pkg) bool { return p.holds(file) }) && isPending(change, file) {
				return fmt.Errorf("%s has not been applied to %s; run `npx patch-package` in %s",
					name, change.NewName, t.project.Root)
			}
		}
		return nil
	}, doublestar.WithFilesOnly())
}

// inSequence matches the name of a numbered patch, such as a+1.0.0+001+fix.patch.
var inSequence = regexp.MustCompile(`\+\d{3}[+.]`)

func (p *pkg) holds(file string) bool {
	return files.Within(p.dir, file) && slices.ContainsFunc(p.items, func(it item) bool { return it.path == file })
}

// isPending looks for each hunk anywhere in the file, since patch-package also applies one that has moved.
func isPending(change *gitdiff.File, file string) bool {
	data, _ := os.ReadFile(file) // The scan has read it.
	text := strings.ReplaceAll(string(data), "\r", "") + "\n"
	return slices.ContainsFunc(change.TextFragments, func(hunk *gitdiff.TextFragment) bool {
		var without, with []byte
		for _, line := range hunk.Lines {
			if line.Old() {
				without = append(without, line.Line...)
			}
			if line.New() {
				with = append(with, line.Line...)
			}
		}
		before, after := string(without), string(with)
		// Lines taken from either end of a file leave a text that was there before, too.
		onlyTrims := before != after && strings.Contains(before, after)
		return strings.Contains(text, before) && (onlyTrims || !strings.Contains(text, after))
	})
}
