package pyproject

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/textfile"
)

// patterns are .gitignore lines as hatchling applies them. Unlike in git, a line that names a file
// outranks one that names its folder, so a file can be taken back from an excluded folder.
type patterns []pattern

type pattern struct {
	negated      bool
	file, folder *regexp.Regexp // match the path itself, and a folder above it; file may be nil
}

func (ps patterns) match(path string) bool {
	for _, p := range slices.Backward(ps) {
		if p.file != nil && p.file.MatchString(path) {
			return !p.negated
		}
	}
	for _, p := range slices.Backward(ps) {
		if p.folder.MatchString(path) {
			return !p.negated
		}
	}
	return false
}

func compile(lines []string) patterns {
	var ps patterns
	for _, line := range lines {
		if line = strings.TrimRight(line, "\r\n"); !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " \t")
		}
		line, negated := strings.CutPrefix(line, "!")
		line, folderOnly := strings.CutSuffix(line, "/")
		if line == "" || line[0] == '#' && !negated {
			continue
		}
		expression := translate(line)
		folder, err := regexp.Compile(expression + "/")
		if err != nil {
			continue // git, too, passes over a pattern with a broken range
		}
		p := pattern{negated: negated, folder: folder}
		if !folderOnly {
			p.file = regexp.MustCompile(expression + "$")
		}
		ps = append(ps, p)
	}
	return ps
}

var globPart = regexp.MustCompile(`\\.|\[[!^]?\]?[^\]]*\]|.`)

// translate turns a pattern into the start of a regular expression.
func translate(glob string) string {
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	expression := "^"
	segments := strings.Split(strings.TrimPrefix(glob, "/"), "/")
	for i, segment := range segments {
		last := i == len(segments)-1
		switch {
		case segment == "**" && last:
			return expression + ".*"
		case segment == "**":
			expression += "(?:.+/)?"
			continue
		case segment == "*":
			expression += "[^/]+"
		default:
			expression += globPart.ReplaceAllStringFunc(segment, translatePart)
		}
		if !last {
			expression += "/"
		}
	}
	return expression
}

func translatePart(part string) string {
	switch {
	case part == "*":
		return "[^/]*"
	case part == "?":
		return "[^/]"
	case strings.HasPrefix(part, "[!"):
		return "[^" + part[2:]
	case len(part) > 1 && part[0] == '[':
		return part
	}
	return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
}

// vcsPatterns reads the nearest .gitignore and .hgignore at or above root, the only ones that hatchling reads.
func vcsPatterns(root string) ([]string, error) {
	var all []string
	for _, vcs := range []string{".git", ".hg"} {
		lines, dir, err := nearestIgnoreFile(root, vcs)
		if err != nil {
			return nil, err
		}
		if vcs == ".hg" {
			lines = hgGlobs(lines)
		}
		// A project inside an ignored folder is not under version control. hatchling asks that of the
		// absolute path, so its wheel depends on where the repository is checked out; ours must not.
		if below, err := filepath.Rel(dir, root); err == nil && below != "." &&
			compile(lines).match(filepath.ToSlash(below)) {
			continue
		}
		all = append(all, lines...)
	}
	return all, nil
}

func nearestIgnoreFile(dir, vcs string) (lines []string, foundIn string, err error) {
	for ; ; dir = filepath.Dir(dir) {
		text, err := textfile.Read(filepath.Join(dir, vcs+"ignore"))
		if !errors.Is(err, fs.ErrNotExist) {
			return strings.Split(string(text), "\n"), dir, err
		}
		if files.Exists(dir, vcs) || dir == filepath.Dir(dir) {
			return nil, dir, nil
		}
	}
}

func hgGlobs(lines []string) (globs []string) {
	inGlobs := false
	for _, line := range lines {
		if syntax, ok := strings.CutPrefix(strings.TrimSpace(line), "syntax: "); ok {
			inGlobs = syntax == "glob"
		} else if inGlobs {
			globs = append(globs, line)
		}
	}
	return globs
}
