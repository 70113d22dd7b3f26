package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"
)

var plainWord = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// shellLine spells a command for the user to paste.
func shellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plainWord.MatchString(filepath.ToSlash(word)):
			quoted[i] = word
		case runtime.GOOS == "windows": // cmd.exe knows no single quotes.
			quoted[i] = `"` + word + `"`
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// table aligns rows in columns, and returns the lines.
func table(rows ...[]string) []string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush()
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

// printable keeps names from other people's files from acting as terminal or CI commands.
func printable(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	return workflowCommand.ReplaceAllString(text, "$1: :")
}

var workflowCommand = regexp.MustCompile(`(?m)^(\s*)::`)

// forOutput makes text printable and, on a terminal, fits it to the width. A log keeps each message on
// one line, to search for.
func forOutput(out *os.File, text string) string {
	text = printable(text)
	if width, _, err := term.GetSize(int(out.Fd())); err == nil && width > 0 {
		return fit(text, width)
	}
	return text
}

// lastColumn matches all of a table's row but its last cell.
var lastColumn = regexp.MustCompile(`^.*\S {2,}`)

// fit breaks long lines between words. The last cell of a table's row goes on below its start.
// An indented line is left whole, since it is a path or a command to paste.
func fit(text string, width int) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := lastColumn.FindString(line)
		isQuoted := cells == "" && strings.HasPrefix(line, "  ")
		if utf8.RuneCountInString(line) <= width || isQuoted {
			continue
		}
		indent, rest := utf8.RuneCountInString(cells), line[len(cells):]
		if indent > width/2 { // Too little is left, so the cell gets lines of its own.
			indent, cells = 4, strings.TrimRight(cells, " ")+"\n    "
		}
		wrapped := wordwrap.WrapString(rest, uint(width-indent))
		lines[i] = cells + strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", indent))
	}
	return strings.Join(lines, "\n")
}
