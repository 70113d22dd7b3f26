package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"nodewheel/internal/setting"
	"nodewheel/internal/suggest"
	"nodewheel/internal/textfile"
)

// checkShape reports every unknown key and every value of the wrong type, at key and below.
func checkShape(key string, value any, want reflect.Type) (problems error) {
	table, isTable := value.(map[string]any)
	list, isList := value.([]any)
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	switch kind := want.Kind(); {
	case kind == reflect.Interface: // It has several shapes, which the check of its value tells apart.
	case kind == reflect.Struct && isTable:
		known, seen := keysOf(want), map[string]bool{}
		for _, name := range slices.Sorted(maps.Keys(table)) {
			lower := strings.ToLower(name)
			if field, ok := known[lower]; !ok {
				problems = errors.Join(problems, setting.Errorf(join(key, name), "unknown key; %s", remedy(lower, known)))
			} else if seen[lower] {
				problems = errors.Join(problems, setting.Errorf(join(key, name), "is set twice, in different case; keep one"))
			} else {
				problems = errors.Join(problems, checkShape(join(key, lower), table[name], field))
			}
			seen[lower] = true
		}
	case kind == reflect.Map && isTable:
		for _, name := range slices.Sorted(maps.Keys(table)) {
			problems = errors.Join(problems, checkShape(join(key, name), table[name], want.Elem()))
		}
	case kind == reflect.Slice && isList:
		for i, item := range list {
			problems = errors.Join(problems, checkShape(fmt.Sprintf("%s[%d]", key, i+1), item, want.Elem()))
		}
	case kind == reflect.Slice && want.Elem().Kind() == reflect.Struct:
		return setting.Errorf(key, "must be a list of tables; write [[%s]], with two brackets", key)
	case reflect.TypeOf(value) != want:
		return setting.Errorf(key, "must be %s, not %s", textfile.Kind(want), textfile.Kind(reflect.TypeOf(value)))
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
	if tables[name] != nil {
		return fmt.Sprintf("[%s] is a table of its own; put its keys under that heading", name)
	}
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
