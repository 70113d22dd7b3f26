package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Severity says whether a finding stops a release.
type Severity string

// An Error is what PyPI, pip or uv would refuse or get wrong. A Warning does not stop a release.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Finding is one fault. Its message is one line, safe to print.
type Finding struct {
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// Findings lists faults, errors first.
type Findings []Finding

// Count is the number of findings of one severity.
func (f Findings) Count(severity Severity) int {
	return len(f.of(severity))
}

func (f Findings) of(severity Severity) Findings {
	return slices.DeleteFunc(append(Findings{}, f...), func(finding Finding) bool {
		return finding.Severity != severity
	})
}

const (
	maxOfAKind = 25
	maxMessage = 1000
)

// A collector gathers findings. Of each kind it keeps the first few, and counts the rest.
type collector struct {
	found Findings
	kinds map[kind]*tally
}

type kind struct {
	severity Severity
	format   string
}

type tally struct{ count, last int }

func (c *collector) errorf(format string, args ...any) { c.addf(Error, format, args...) }
func (c *collector) warnf(format string, args ...any)  { c.addf(Warning, format, args...) }

func (c *collector) addf(severity Severity, format string, args ...any) {
	if c.kinds == nil {
		c.kinds = map[kind]*tally{}
	}
	t := c.kinds[kind{severity, format}]
	if t == nil {
		t = &tally{}
		c.kinds[kind{severity, format}] = t
	}
	t.count++
	if t.count <= maxOfAKind {
		t.last = len(c.found)
		c.found = append(c.found, Finding{severity, printable(fmt.Sprintf(format, args...))})
	}
}

func (c *collector) findings() Findings {
	found := slices.Clone(c.found)
	for _, t := range c.kinds {
		if t.count > maxOfAKind {
			found[t.last].Message += fmt.Sprintf(" (and %d more like this)", t.count-maxOfAKind)
		}
	}
	return append(found.of(Error), found.of(Warning)...)
}

// printable keeps a wheel's text from starting a new line, steering the terminal or flooding it.
func printable(text string) string {
	if len(text) > maxMessage {
		text = text[:maxMessage/2] + "..." + text[len(text)-maxMessage/2:]
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
