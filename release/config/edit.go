package config

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"nodewheel/internal/setting"
	"nodewheel/internal/textfile"
)

// Edited returns the file's text with these [app.commands] and this exe.node. It edits single lines, since encoding
// the whole file again would lose the user's comments and order.
func (c *Config) Edited(commands map[string]string, node string) ([]byte, error) {
	text, err := textfile.Read(c.Path(FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	newline := "\n"
	if strings.Contains(string(text), "\r\n") {
		newline = "\r\n"
	}
	lines := slices.Collect(strings.Lines(strings.TrimSuffix(string(text), newline) + newline))
	var want Config
	if err := toml.Unmarshal(text, &want); err != nil {
		return nil, err
	}
	// TOML can spell a table in other ways than a line for each key, so each edit must be read back.
	isAsWanted := func() bool {
		var got Config
		return toml.Unmarshal([]byte(strings.Join(lines, "")), &got) == nil && reflect.DeepEqual(want, got)
	}
	if !maps.Equal(commands, c.App.Commands) {
		table := c.editCommands(lines, commands, newline)
		want.App.Commands = commands
		if !isAsWanted() {
			return nil, setting.Errorf("app.commands", "the tool's commands have changed, but nodewheel can edit only "+
				"a table with one command on each line; write it that way, and run this again. "+
				"It will become:\n  [app.commands]\n  %s", strings.Join(table, "\n  "))
		}
	}
	if node != c.Exe.Node {
		c.editNode(lines, node, newline)
		want.Exe.Node = node
		if !isAsWanted() {
			return nil, setting.Errorf("exe.node", "it must become %s, but nodewheel can edit only an [exe] table with "+
				"one key on each line; write it that way, and run this again", node)
		}
	}
	return []byte(strings.Join(lines, "")), nil
}

// editCommands keeps each line's number, as editNode does. It returns the lines that the table should have.
func (c *Config) editCommands(lines []string, commands map[string]string, newline string) (table []string) {
	last := 0
	for name, entry := range c.App.Commands {
		at := max(c.lines["app.commands."+strings.ToLower(name)]-1, 0)
		last = max(last, at)
		if commands[name] == "" {
			lines[at] = ""
		} else if commands[name] != entry {
			lines[at] = withValue(lines[at], entry, commands[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		line := Key(name) + " = " + Value(commands[name])
		table = append(table, line)
		if c.App.Commands[name] == "" {
			lines[last] += line + newline
		}
	}
	return table
}

var (
	exeHeader   = regexp.MustCompile(`^\s*\[\s*exe\s*\]`)
	dottedExe   = regexp.MustCompile(`^\s*exe\s*\.`)
	nodeExample = regexp.MustCompile(`^# node = "[\d.]+"\s*$`) // as init writes it
)

func (c *Config) editNode(lines []string, node, newline string) {
	line, last := "node = "+Value(node)+newline, len(lines)-1
	set := c.lines["exe.node"] - 1
	header := slices.IndexFunc(lines, exeHeader.MatchString)
	example := slices.IndexFunc(lines, nodeExample.MatchString)
	dotted := slices.IndexFunc(lines, dottedExe.MatchString)
	exampleIsInTable := header >= 0 && example > header && !slices.ContainsFunc(lines[header+1:example], isHeader)
	switch {
	case set >= 0:
		lines[set] = withValue(lines[set], c.Exe.Node, node)
	case exampleIsInTable:
		lines[example] = line
	case header >= 0:
		lines[header] += line
	case dotted >= 0:
		lines[dotted] = "exe." + line + lines[dotted]
	case strings.TrimSpace(strings.Join(lines, "")) == "":
		lines[last] = "[exe]" + newline + line
	default:
		lines[last] += newline + "[exe]" + newline + line
	}
}

func isHeader(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "[") }

func withValue(line, old, value string) string {
	return regexp.MustCompile(`["']`+regexp.QuoteMeta(old)+`["']`).ReplaceAllLiteralString(line, Value(value))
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
