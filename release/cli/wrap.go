package cli

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

const terminalWidth = 80

// A line may break after a space, and within a path that is too long for any line, after a slash.
var (
	word     = regexp.MustCompile(`[^ ]+ *| +`)
	pathPart = regexp.MustCompile(`[^/\\]*[/\\]|[^/\\]+`)
)

// wrap breaks a line to fit a terminal. The further lines start with indent spaces.
func wrap(line string, indent int) (lines []string) {
	fits := func(text string) bool { return utf8.RuneCountInString(strings.TrimRight(text, " ")) <= terminalWidth }
	current, margin := "", strings.Repeat(" ", indent)
	for _, whole := range word.FindAllString(line, -1) {
		parts := []string{whole}
		if !fits(margin + whole) {
			parts = pathPart.FindAllString(whole, -1)
		}
		for _, part := range parts {
			if !fits(current+part) && len(current) > indent {
				lines, current = append(lines, strings.TrimRight(current, " ")), margin
			}
			current += part
		}
	}
	return append(lines, current)
}

// wrappedTable is a table whose last column is wrapped.
func wrappedTable(rows ...[]string) (lines []string) {
	for i, line := range table(rows...) {
		last := rows[i][len(rows[i])-1]
		lines = append(lines, wrap(line, max(0, len(line)-len(last)))...)
	}
	return lines
}
