// Package packlist tells which of a package's files `npm pack` would take, by the "files" of its package.json and by
// its .npmignore files. Paths are relative to the package, with slashes, and match in either Unicode form.
package packlist

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
	"mvdan.cc/sh/v3/pattern"
)

// A glob is a pattern in npm's dialect, without braces: a matcher for each part of a path. nil stands for **.
// doublestar would not do: it lacks groups such as +(a|b), and cannot say whether a match may lie further down.
type glob []func(name string) bool

// compile returns one glob for each alternative that the text's braces spell.
func compile(text string, mode pattern.Mode) (globs []glob) {
	for _, text := range expandBraces(norm.NFC.String(text)) {
		var g glob
		for _, part := range slashes.Split(text, -1) {
			g = append(g, compilePart(part, mode))
		}
		globs = append(globs, g)
	}
	return globs
}

var slashes = regexp.MustCompile(`/+`)

func compilePart(part string, mode pattern.Mode) func(string) bool {
	if part == "**" {
		return nil
	}
	// Go's regular expressions cannot negate, so a!(b)c is taken as a*c, unless it is also a@(b)c.
	if at := negatedGroup.FindStringIndex(part); at != nil {
		group := part[at[0]+1 : at[1]]
		// No later group may remain, since each would double the work.
		rest := part[at[1]:]
		for negatedGroup.MatchString(rest) {
			rest = negatedGroup.ReplaceAllString(rest, "*")
		}
		wide, refused := compilePart(part[:at[0]]+"@(*)"+rest, mode), compilePart(part[:at[0]]+"@"+group+rest, mode)
		return func(name string) bool { return wide(name) && !refused(name) }
	}
	source, err := pattern.Regexp(part, mode|pattern.EntireString|pattern.ExtendedOperators)
	matcher, compileErr := regexp.Compile(source)
	if err != nil || compileErr != nil {
		return func(name string) bool { return name == part } // npm, too, takes a broken pattern as plain text.
	}
	// An empty part stands for a slash at either end, and only such a slash matches it.
	return func(name string) bool { return (name == "") == (part == "") && matcher.MatchString(name) }
}

var (
	negatedGroup = regexp.MustCompile(`!\([^()]*\)`)
	innerBraces  = regexp.MustCompile(`(?:^|[^\\])(\{(?:([^{}]*,[^{}]*)|(\d+)\.\.(\d+))\})`)
)

// maxAlternatives bounds what a pattern such as {a,b}{a,b}... can cost. Braces past it stay plain text.
const maxAlternatives = 4096

func expandBraces(text string) (plain []string) {
	for queue := []string{text}; len(queue) > 0; queue = queue[1:] {
		text := queue[0]
		at := innerBraces.FindStringSubmatchIndex(text)
		if at == nil || len(plain)+len(queue) > maxAlternatives {
			plain = append(plain, text)
			continue
		}
		for _, choice := range choices(text[at[2]+1 : at[3]-1]) {
			queue = append(queue, text[:at[2]]+choice+text[at[3]:])
		}
	}
	return plain
}

// choices reads what stands between braces: a,b or 1..3.
func choices(text string) (all []string) {
	if strings.Contains(text, ",") {
		return strings.Split(text, ",")
	}
	from, to, _ := strings.Cut(text, "..")
	first, _ := strconv.Atoi(from) // innerBraces has let only digits through.
	last, _ := strconv.Atoi(to)
	for n := min(first, last); n <= max(first, last) && len(all) < maxAlternatives; n++ {
		digits := strconv.Itoa(n)
		if from[0] == '0' { // {01..12} keeps its width.
			digits = strings.Repeat("0", max(0, len(from)-len(digits))) + digits
		}
		all = append(all, digits)
	}
	return all
}

// match reports whether the glob matches the path's parts, and whether it may match something below them.
func (g glob) match(path []string) (whole, below bool) {
	// reached[i] says that the parts so far can have used up g[:i]. Following all ways at once keeps the time linear.
	reached, next := make([]bool, len(g)+1), make([]bool, len(g)+1)
	reached[0] = true
	for n, name := range path {
		if name == "" && n == len(path)-1 && reached[len(g)] {
			return true, true // "a" matches "a/".
		}
		clear(next)
		for i, matches := range g {
			switch {
			case !reached[i]:
			case matches == nil:
				next[i], next[i+1] = true, true
				reached[i+1] = reached[i+1] || i+1 < len(g) // ** may stand for nothing, except at the end.
			case matches(name):
				next[i+1] = true
			}
		}
		reached, next = next, reached
	}
	return reached[len(g)], slices.Contains(reached, true)
}

func split(path string) []string { return strings.Split(norm.NFC.String(path), "/") }
