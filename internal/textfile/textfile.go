// Package textfile reads the files that users write, however their editor
// saved them, and names the file and line of a mistake.
package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text without its byte order mark.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// Decode returns the text of a file's bytes without its byte order mark.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// JSON decodes the file into v.
func JSON(path string, v any) error {
	text, err := Read(path)
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, v)
	line := func(offset int64) int { return 1 + bytes.Count(text[:max(0, offset-1)], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: not valid JSON: %w", path, line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s:%d: %q must be %s, not a JSON %s", path, line(wrong.Offset), wrong.Field, Kind(wrong.Type), wrong.Value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// TOML decodes the file into v. Keys that v lacks are ignored.
func TOML(path string, v any) error {
	text, err := Read(path)
	if err != nil {
		return err
	}
	return LocateTOML(path, toml.Unmarshal(text, v))
}

// LocateTOML adds the file and line to an error from the TOML decoder.
func LocateTOML(path string, err error) error {
	if err == nil {
		return nil
	}
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return fmt.Errorf("%s:%d: not valid TOML: %s", path, line, cause)
	}
	return fmt.Errorf("%s: not valid TOML: %s", path, cause)
}

// Kind describes the values of a Go type in the words of a data file.
func Kind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return Kind(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a table"
	default:
		return "a number"
	}
}
