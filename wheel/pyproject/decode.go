package pyproject

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"nodewheel/internal/textfile"
)

// The decoder has no type for a value of the wrong kind, and its message names Go's types.
var wrongKind = regexp.MustCompile(`cannot decode TOML ([\w ]+) into (?:.* )?\*?(\S+)$`)

// decode reads a TOML file into each of values.
func decode(path string, values ...any) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	for _, v := range values {
		err := toml.Unmarshal(text, v)
		if located, ok := errors.AsType[*toml.DecodeError](err); ok && wrongKind.MatchString(err.Error()) {
			line, _ := located.Position()
			m := wrongKind.FindStringSubmatch(err.Error())
			return fmt.Errorf("%s:%d: %s: expected %s, not this %s", path, line, strings.Join(located.Key(), "."), expected(m[2]), m[1])
		}
		if err != nil {
			return textfile.LocateTOML(path, err)
		}
	}
	return nil
}

func expected(goType string) string {
	switch {
	case goType == "string":
		return "a string"
	case goType == "bool":
		return "true or false"
	case strings.HasPrefix(goType, "[]"):
		return "a list"
	}
	return "a table"
}

// A table is TOML whose keys matter more than its values.
type table map[string]any

// at is the table at a path of keys, or nil.
func (t table) at(keys ...string) table {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t)) }
