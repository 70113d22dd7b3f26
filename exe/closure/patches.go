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

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/internal/textfile"
)

// checkPatches refuses a tree that patch-package has yet to patch, which no lock file shows.
func (t *Tree) checkPatches(context.Context) error {
	scripts := t.project.RootManifest.Scripts
	if hooks := scripts["postinstall"] + scripts["prepare"]; !strings.Contains(hooks, "patch-package") || strings.Contains(hooks, "--patch-dir") {
		return nil
	}
	return doublestar.GlobWalk(os.DirFS(t.project.Root), "patches/**/*.patch", func(name string, _ fs.DirEntry) error {
		if inSequence.MatchString(name) {
			return nil // A later one may undo it.
		}
		patch, err := textfile.Read(filepath.Join(t.project.Root, name))
		if err != nil {
			return err
		}
		for _, h := range hunks(string(patch)) {
			file, _ := t.realPath(filepath.Join(t.project.Root, h.file))
			if slices.ContainsFunc(t.order, func(p *pkg) bool { return p.holds(file) }) && h.isPending(file) {
				return fmt.Errorf("%s has not been applied to %s; run `npx patch-package` in %s", name, h.file, t.project.Root)
			}
		}
		return nil
	}, doublestar.WithFilesOnly())
}

var inSequence = regexp.MustCompile(`\+\d{3}[+.]`)

func (p *pkg) holds(file string) bool {
	return within(p.dir, file) && slices.ContainsFunc(p.items, func(it item) bool { return it.path == file })
}

// A hunk is a stretch of a file, without and with a patch.
type hunk struct{ file, before, after string }

func hunks(patch string) (all []*hunk) {
	file, h := "", &hunk{}
	for line := range strings.Lines(strings.ReplaceAll(patch, "\r", "")) {
		switch name, isHeader := strings.CutPrefix(line, "+++ b/"); {
		case strings.HasPrefix(line, "diff "):
			file, h = "", &hunk{}
		case isHeader && file == "":
			file = strings.TrimSpace(name)
		case strings.HasPrefix(line, "@@"):
			h = &hunk{file: file}
			all = append(all, h)
		case line[0] == '-':
			h.before += line[1:]
		case line[0] == '+':
			h.after += line[1:]
		case line[0] == ' ':
			h.before, h.after = h.before+line[1:], h.after+line[1:]
		}
	}
	return all
}

func (h *hunk) isPending(file string) bool {
	data, _ := os.ReadFile(file) // The scan has read it.
	text := strings.ReplaceAll(string(data), "\r", "") + "\n"
	// Lines taken from either end of a file leave a text that was there before, too.
	return strings.Contains(text, h.before) && (!strings.Contains(text, h.after) || h.before != h.after && strings.Contains(h.before, h.after))
}
