package config

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"nodewheel/internal/setting"
	"nodewheel/internal/textfile"
)

// WithCommands returns the file's text with other [app.commands]. It edits single lines, since encoding the whole
// file again would lose the user's comments and order.
func (c *Config) WithCommands(commands map[string]string) ([]byte, error) {
	text, err := textfile.Read(c.Path(FileName))
	if err != nil {
		return nil, err
	}
	newline := "\n"
	if strings.Contains(string(text), "\r\n") {
		newline = "\r\n"
	}
	lines := slices.Collect(strings.Lines(strings.TrimSuffix(string(text), newline) + newline))
	last := 0
	for name, entry := range c.App.Commands {
		at := max(c.lines["app.commands."+strings.ToLower(name)]-1, 0)
		last = max(last, at)
		if commands[name] == "" {
			lines[at] = ""
		} else if commands[name] != entry {
			quoted := regexp.MustCompile(`["']` + regexp.QuoteMeta(entry) + `["']`)
			lines[at] = quoted.ReplaceAllLiteralString(lines[at], Value(commands[name]))
		}
	}
	var wanted []string
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		line := Key(name) + " = " + Value(commands[name])
		if wanted = append(wanted, line); c.App.Commands[name] == "" {
			lines[last] += line + newline
		}
	}
	// TOML can spell a table in other ways than a line for each key, so the result must be read back.
	edited := []byte(strings.Join(lines, ""))
	var want, got Config
	err = errors.Join(toml.Unmarshal(text, &want), toml.Unmarshal(edited, &got))
	if want.App.Commands = commands; err != nil || !reflect.DeepEqual(want, got) {
		return nil, setting.Errorf("app.commands", "the tool's commands have changed, but nodewheel can edit only "+
			"a table with one command on each line; write it that way, and run this again. "+
			"It will become:\n  [app.commands]\n  %s", strings.Join(wanted, "\n  "))
	}
	return edited, nil
}

// Value spells a string, or a list of strings, for the file. Their JSON is valid TOML, but for one character.
func Value(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Only plain data comes here.
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\x7f", `\u007f`)
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// Key spells a key for the file.
func Key(name string) string {
	if bareKey.MatchString(name) {
		return name
	}
	return Value(name)
}
