package metadata

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A header is one "Key: value" of METADATA or WHEEL. A folded value keeps its line breaks.
type header struct{ key, value string }

// foldIndent starts each further line of a value.
const foldIndent = "        "

var headerStart = regexp.MustCompile(`^([!-9;-~]+):[ \t]*`)

// parseHeaders splits a file into its headers and body. Go's own MIME reader would join folded lines.
func parseHeaders(data []byte) (headers []header, body string, err error) {
	if !utf8.Valid(data) {
		return nil, "", errors.New("it is not UTF-8")
	}
	rest := string(data)
	for number := 1; rest != ""; number++ {
		line, after, _ := strings.Cut(rest, "\n")
		if line = strings.TrimSuffix(line, "\r"); line == "" {
			return headers, after, nil
		}
		m := headerStart.FindStringSubmatch(line)
		if m == nil {
			return nil, "", fmt.Errorf("line %d is not a \"Key: value\" header", number)
		}
		var value strings.Builder
		value.WriteString(line[len(m[0]):])
		for rest = after; strings.HasPrefix(rest, " ") || strings.HasPrefix(rest, "\t"); number++ {
			line, rest, _ = strings.Cut(rest, "\n")
			value.WriteString("\n" + strings.TrimPrefix(strings.TrimSuffix(line, "\r"), foldIndent))
		}
		headers = append(headers, header{m[1], value.String()})
	}
	return headers, "", nil
}

// lineBreaks are what Python's str.splitlines takes for the end of a line.
var lineBreaks = regexp.MustCompile(`\r\n|[\n\r\v\f\x1c-\x1e\x{85}\x{2028}\x{2029}]`)

// writeHeader folds a value's lines, so that no text can start a header of its own.
func writeHeader(out *strings.Builder, key, value string) {
	out.WriteString(key + ": " + lineBreaks.ReplaceAllString(value, "\n"+foldIndent) + "\n")
}

func oneLine(value string) bool {
	return !lineBreaks.MatchString(value) && !strings.Contains(value, "\x00")
}
