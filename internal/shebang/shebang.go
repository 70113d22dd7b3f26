// Package shebang reads a script's #! line.
package shebang

import (
	"io"
	"os"
	"path"
	"strings"
)

// longest is as much of the line as Linux reads.
const longest = 256

// A Line is what a #! line starts. It is zero for a file that has none.
type Line struct {
	Program  string   // its name, without a folder
	OnPath   bool     // env looks it up
	Garbled  bool     // on Linux, env takes further words or a CR for a part of its name
	Settings []string // the NAME=value words that env gets
	Args     []string
}

// IsScript reports whether there is a #! line.
func (l Line) IsScript() bool { return l.Program != "" }

// StartsNode reports whether the program is Node, under either of its names.
func (l Line) StartsNode() bool { return l.Program == "node" || l.Program == "nodejs" }

// Read returns a file's #! line.
func Read(name string) (Line, error) {
	file, err := os.Open(name)
	if err != nil {
		return Line{}, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, longest))
	return Parse(string(head)), err
}

// Parse returns the #! line that text starts with.
func Parse(text string) Line {
	first, _, _ := strings.Cut(strings.TrimPrefix(text, "\ufeff"), "\n")
	first, isScript := strings.CutPrefix(first, "#!")
	words := strings.Fields(first)
	if !isScript || len(words) == 0 {
		return Line{}
	}
	line := Line{Program: path.Base(words[0]), Args: words[1:]}
	if line.Program != "env" {
		return line
	}
	for i, word := range line.Args {
		switch {
		case strings.HasPrefix(word, "-"): // env's own option, such as -S
		case strings.Contains(word, "="):
			line.Settings = append(line.Settings, word)
		default:
			line.Program, line.OnPath, line.Args = path.Base(word), !strings.Contains(word, "/"), line.Args[i+1:]
			// Linux hands env the rest of the line as one word, which only an option such as -S splits.
			hasUnsplitWords := len(words) > 2 && !strings.HasPrefix(words[1], "-")
			endsInCR := len(words) == 2 && strings.HasSuffix(first, "\r")
			line.Garbled = hasUnsplitWords || endsInCR
			return line
		}
	}
	return line
}
