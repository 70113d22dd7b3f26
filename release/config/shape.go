package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"nodewheel/internal/suggest"
	"nodewheel/internal/textfile"
)

// Errorf is a mistake in the value of key, such as exe.name or sdk[1].project. It names the
// line of that key, or else of the nearest table above it.
func (c *Config) Errorf(key, format string, args ...any) error {
	place := c.Path(FileName)
	if c.lines == nil {
		return fmt.Errorf("%s (there is no %s yet; `nodewheel init` writes one): %w", key, FileName, fmt.Errorf(format, args...))
	}
	for at := strings.ToLower(key); at != ""; at = at[:max(0, strings.LastIndexAny(at, ".["))] {
		if line := c.lines[at]; line > 0 {
			place = fmt.Sprintf("%s:%d", place, line)
			break
		}
	}
	return fmt.Errorf("%s: %s: %w", place, key, fmt.Errorf(format, args...))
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

// checkShape reports every unknown key and every value of the wrong type.
func (c *Config) checkShape(written map[string]any) error {
	return c.checkValue("", written, reflect.TypeFor[Config]())
}

func (c *Config) checkValue(key string, value any, want reflect.Type) (problems error) {
	table, isTable := value.(map[string]any)
	list, isList := value.([]any)
	switch kind := want.Kind(); {
	case kind == reflect.Struct && isTable:
		known, seen := keysOf(want), map[string]bool{}
		for _, name := range slices.Sorted(maps.Keys(table)) {
			lower := strings.ToLower(name)
			if field, ok := known[lower]; !ok {
				problems = errors.Join(problems, c.Errorf(join(key, name), "unknown key; %s", remedy(lower, known)))
			} else if seen[lower] {
				problems = errors.Join(problems, c.Errorf(join(key, name), "is set twice, in different case; keep one"))
			} else {
				problems = errors.Join(problems, c.checkValue(join(key, lower), table[name], field))
			}
			seen[lower] = true
		}
	case kind == reflect.Map && isTable:
		for _, name := range slices.Sorted(maps.Keys(table)) {
			problems = errors.Join(problems, c.checkValue(join(key, name), table[name], want.Elem()))
		}
	case kind == reflect.Slice && isList:
		for i, item := range list {
			problems = errors.Join(problems, c.checkValue(fmt.Sprintf("%s[%d]", key, i+1), item, want.Elem()))
		}
	case kind == reflect.Slice && want.Elem().Kind() == reflect.Struct:
		return c.Errorf(key, "must be a list of tables; write [[%s]], with two brackets", key)
	case reflect.TypeOf(value) != want:
		return c.Errorf(key, "must be %s, not %s", textfile.Kind(want), textfile.Kind(reflect.TypeOf(value)))
	}
	return problems
}

func keysOf(table reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range table.Fields() {
		if name := field.Tag.Get("toml"); name != "" && name != "-" {
			keys[name] = field.Type
		}
	}
	return keys
}

// remedy names the table that has such a key, or else the nearest key of this one.
func remedy(name string, known map[string]reflect.Type) string {
	nearest, near := suggest.Nearest(name, slices.Sorted(maps.Keys(known)))
	tables := keysOf(reflect.TypeFor[Config]())
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		if !near && tables[table].Kind() == reflect.Struct && keysOf(tables[table])[name] != nil {
			return fmt.Sprintf("%q belongs under [%s]", name, table)
		}
	}
	if near {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("the nearest is %q, of: %s", nearest, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
}

// refuseMisnamed keeps a config saved under nearly the right name from being ignored.
func (c *Config) refuseMisnamed() error {
	items, err := os.ReadDir(c.Dir)
	if err != nil {
		return fmt.Errorf("cannot read the project's folder: %w", err)
	}
	for _, item := range items {
		if name := strings.ToLower(item.Name()); name == FileName || name == "."+FileName || name == FileName+".txt" {
			return fmt.Errorf("%s would be ignored; rename it to %s", c.Path(item.Name()), FileName)
		}
	}
	return nil
}
