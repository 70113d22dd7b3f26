package config

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"nodewheel/internal/problems"
	"nodewheel/internal/setting"
)

// Locate puts the file and line before each setting.Error that err holds. The result no longer
// holds them, so locating it again changes nothing.
func (c *Config) Locate(err error) error { return problems.Reword(err, c.locate) }

func (c *Config) locate(err error) string {
	var causes []error
	switch err := err.(type) { //nolint:errorlint // This walks the chain itself.
	case *setting.Error:
		return c.place(err.Key) + ": " + err.Err.Error()
	case interface{ Unwrap() error }:
		causes = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	// A wrapper's message has its causes' messages in it, in order.
	located, rest := "", err.Error()
	for _, cause := range causes {
		before, after, quoted := strings.Cut(rest, fmt.Sprint(cause))
		if quoted && cause != nil {
			located, rest = located+before+c.locate(cause), after
		}
	}
	return located + rest
}

// place names a key with its line, or else with that of the nearest table above it.
func (c *Config) place(key string) string {
	if c.lines == nil {
		return fmt.Sprintf("%s (there is no %s yet; `nodewheel init` writes one)", key, FileName)
	}
	for at := strings.ToLower(key); at != ""; at = at[:max(0, strings.LastIndexAny(at, ".["))] {
		if line := c.lines[at]; line > 0 {
			return fmt.Sprintf("%s:%d: %s", c.Path(FileName), line, key)
		}
	}
	return c.Path(FileName) + ": " + key
}

// keyLines finds the first line of each key and table in valid TOML.
func keyLines(text []byte) map[string]int {
	lines, listed := map[string]int{}, map[string]int{}
	var parser unstable.Parser
	table := ""
	for parser.Reset(text); parser.NextExpression(); {
		expression := parser.Expression()
		key, line := "", 0
		if expression.Kind == unstable.KeyValue {
			key = table
		}
		for parts := expression.Key(); parts.Next(); {
			key, line = join(key, strings.ToLower(string(parts.Node().Data))), parser.Shape(parts.Node().Raw).Start.Line
			if lines[key] == 0 {
				lines[key] = line
			}
		}
		if expression.Kind == unstable.ArrayTable {
			listed[key]++
			key = fmt.Sprintf("%s[%d]", key, listed[key])
			lines[key] = line
		}
		if expression.Kind != unstable.KeyValue {
			table = key
		}
	}
	return lines
}

func join(table, key string) string { return strings.TrimPrefix(table+"."+key, ".") }
