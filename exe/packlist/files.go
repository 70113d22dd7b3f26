package packlist

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Files is the "files" field of a package.json. The last item that covers a file decides.
type Files []filesItem

type filesItem struct {
	globs   []glob
	negated bool
}

// ParseFiles returns nil only for a package that has no such field.
func ParseFiles(items []string) Files {
	if items == nil {
		return nil
	}
	files := make(Files, len(items))
	for i, text := range items {
		if !strings.HasPrefix(text, "!(") {
			text, files[i].negated = strings.CutPrefix(text, "!")
		}
		clean := path.Clean("/" + text)[1:]
		if clean == "" {
			clean = "**"
		} else if files[i].negated && !strings.Contains(strings.TrimSuffix(text, "/"), "/") {
			clean = "**/" + clean // Only a refusal without a slash applies at any depth.
		}
		files[i].globs = append(compile(clean, 0), compile(clean+"/**", 0)...)
	}
	return files
}

// alwaysPacked matches what npm takes from the top of a package, whatever its author says.
var alwaysPacked = regexp.MustCompile(`(?i)^(package\.json|(readme|copying|licen[sc]e)(\.[^/]*[^/~$])?)$`)

// Lists reports whether npm takes the file for being listed, or for being in a listed folder.
func (f Files) Lists(file string) bool { return f.Matches(file) || alwaysPacked.MatchString(file) }

// Matches is Lists without what npm always takes.
func (f Files) Matches(file string) (listed bool) {
	parts := split(file)
	matches := func(g glob) bool { whole, _ := g.match(parts); return whole }
	for _, item := range f {
		if slices.ContainsFunc(item.globs, matches) {
			listed = !item.negated
		}
	}
	return listed
}

// Reaches reports whether something in the folder may be listed.
func (f Files) Reaches(dir string) bool {
	parts := split(dir)
	return slices.ContainsFunc(f, func(item filesItem) bool {
		reaches := func(g glob) bool { _, below := g.match(parts); return below }
		return !item.negated && slices.ContainsFunc(item.globs, reaches)
	})
}
