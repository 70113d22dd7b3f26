package closure

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/files"

	"github.com/bmatcuk/doublestar/v4"
)

// A filesRule is one item of package.json's "files".
type filesRule struct {
	glob    string
	unless  string // what a !(a|b) in the item rules out
	negated bool
}

var extendedGlob = regexp.MustCompile(`([@+*?!])\(([^()]*)\)`)

// parseFiles never returns nil. Only a refusal without a slash applies at any depth.
func parseFiles(items []string) []filesRule {
	rules := make([]filesRule, len(items))
	for i, text := range items {
		r := &rules[i]
		if !strings.HasPrefix(text, "!(") {
			text, r.negated = strings.CutPrefix(text, "!")
		}
		glob := path.Clean("/" + text)[1:]
		if glob == "" {
			glob = "**"
		} else if r.negated && !strings.Contains(strings.TrimSuffix(text, "/"), "/") {
			glob = "**/" + glob
		}
		if strings.Contains(glob, "!(") {
			r.unless = plainGlob(strings.ReplaceAll(glob, "!(", "@("))
		}
		r.glob = plainGlob(glob)
	}
	return rules
}

// plainGlob rewrites the groups of extended globs, which doublestar lacks.
func plainGlob(glob string) string {
	return extendedGlob.ReplaceAllStringFunc(glob, func(group string) string {
		choices := strings.ReplaceAll(group[2:len(group)-1], "|", ",")
		switch group[0] {
		case '!':
			return "?*"
		case '?', '*':
			choices += ","
		}
		return "{" + choices + "}"
	})
}

// matches reports whether the rule covers the file, or a folder above it.
func (r filesRule) matches(rel string) bool {
	covers := func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob+"/**", rel)
	}
	return covers(r.glob) && (r.unless == "" || !covers(r.unless))
}

var alwaysPacked = []string{"package.json", "{readme,copying,license,licence}{,.*}"}

// listed applies "files" as npm does: the last rule that matches decides.
func (c *chooser) listed(file string) (listed bool) {
	rel := relative(c.dir, file)
	if matchAny(alwaysPacked, strings.ToLower(rel)) {
		return true
	}
	if slices.Contains(c.entries, file) {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			return true
		}
	}
	for _, r := range c.files {
		if r.matches(rel) {
			listed = !r.negated
		}
	}
	return listed
}

func (c *chooser) mayHoldListed(dir string) bool {
	rel := "/" + relative(c.dir, dir)
	return c.holdsEntry(dir) || slices.ContainsFunc(c.files, func(r filesRule) bool {
		base, rest := doublestar.SplitPattern(r.glob)
		base = path.Join("/", base)
		reaches := files.Within(rel, base) || files.Within(base, rel) && isDeep(rest)
		return reaches && !r.negated
	})
}
