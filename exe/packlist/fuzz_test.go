package packlist

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	_ "nodewheel/internal/testkit/cleanenv"
	"nodewheel/internal/testkit/toolbox"
)

// FuzzPattern reads a pattern both as an item of "files" and as a line of an .npmignore.
func FuzzPattern(f *testing.F) {
	f.Add("src", "src/main.js")
	f.Add("lib/**/*.{js,[cm]js}", "lib/a/b.mjs")
	f.Add("v{01..3}/+(a|b)!(.test).js", "v02/ab.js")
	var nestedNegations string
	for depth := range 13 {
		nestedNegations += strings.Repeat("!(", depth) + strings.Repeat(")", depth)
	}
	f.Add(nestedNegations, "a")
	f.Fuzz(func(t *testing.T, pattern, file string) {
		if !fs.ValidPath(file) || file == "." {
			return
		}
		allocated := toolbox.CountAllocations()
		files, ignores := ParseFiles([]string{pattern}), parseRule(pattern)
		used := allocated()
		// Only braces may multiply a pattern, and up to a limit.
		alternatives := min(len(ignores.globs), maxAlternatives)
		if used > uint64(1<<20+alternatives*(len(pattern)+8)<<14) {
			t.Fatalf("%q made it allocate %d bytes", pattern, used)
		}
		// The walk enters only the folders that a pattern reaches.
		for dir := path.Dir(file); dir != "." && files.Matches(file); dir = path.Dir(dir) {
			if !files.Reaches(dir) {
				t.Fatalf("%q lists %q, but does not reach %q", pattern, file, dir)
			}
		}
		ignores.matches(split(file), true, true)
		isPlain := !strings.ContainsAny(file, `\*?[]{}()!`) && !strings.ContainsRune(file, 0)
		if isPlain && (!ParseFiles([]string{file}).Matches(file) || !parseRule(file).matches(split(file), false, false)) {
			t.Fatalf("%q does not match itself", file)
		}
	})
}
