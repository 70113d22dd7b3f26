package metadata

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// EntryPoints is entry_points.txt: for each group, the object that each name stands for.
type EntryPoints map[string]map[string]string

// The groups whose entries installers turn into commands.
const (
	ConsoleScripts = "console_scripts"
	GUIScripts     = "gui_scripts"
)

var (
	groupSyntax     = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)
	commandSyntax   = regexp.MustCompile(`^[\pL\pN_.-]+$`)
	reservedCommand = regexp.MustCompile(`(?i)^(\.\.?|python(3(\.\d+)?|w)?|pypy[23]?|graalpy)$`)
	objectSyntax    = regexp.MustCompile(`^[\pL\pN_.-]+ *(: *[\pL\pN_.]+)? *(\[[\w., -]*\])?$`)
)

// ParseEntryPoints reads entry_points.txt. Like PyPI, it refuses a repeated group or name.
func ParseEntryPoints(data []byte) (EntryPoints, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("entry_points.txt is not UTF-8")
	}
	points, number := EntryPoints{}, 0
	var group map[string]string
	for line := range strings.Lines(string(data)) {
		number++
		line = strings.TrimSpace(line)
		name, object, isEntry := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		_, repeated := group[name]
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[' && strings.HasSuffix(line, "]"):
			name = line[1 : len(line)-1]
			if points[name] != nil {
				return nil, fmt.Errorf("entry_points.txt:%d: the group %q is repeated", number, name)
			}
			group = map[string]string{}
			points[name] = group
		case !isEntry || group == nil:
			return nil, fmt.Errorf("entry_points.txt:%d: expected [group], or name = object below one", number)
		case repeated:
			return nil, fmt.Errorf("entry_points.txt:%d: the name %q is repeated", number, name)
		default:
			group[name] = strings.TrimSpace(object)
		}
	}
	return points, nil
}

// With returns a copy that also has these entries in a group. An entry that is there already stays.
func (e EntryPoints) With(group string, entries map[string]string) EntryPoints {
	all, merged := EntryPoints{}, map[string]string{}
	maps.Copy(all, e)
	maps.Copy(merged, entries)
	maps.Copy(merged, e[group])
	all[group] = merged
	return all
}

// Without returns a copy that lacks some entries of a group.
func (e EntryPoints) Without(group string, names ...string) EntryPoints {
	copied := maps.Clone(e)
	entries := maps.Clone(e[group])
	if entries != nil {
		maps.DeleteFunc(entries, func(name, _ string) bool { return slices.Contains(names, name) })
		copied[group] = entries
	}
	return copied
}

// Bytes is entry_points.txt, which is empty when there are no entries. Validate first: the format has no escaping.
func (e EntryPoints) Bytes() []byte {
	var groups []string
	for _, group := range slices.Sorted(maps.Keys(e)) {
		text := "[" + group + "]\n"
		for _, name := range slices.Sorted(maps.Keys(e[group])) {
			text += name + " = " + e[group][name] + "\n"
		}
		if len(e[group]) > 0 {
			groups = append(groups, text)
		}
	}
	return []byte(strings.Join(groups, "\n"))
}

// Validate returns every entry that PyPI or an installer would refuse or misread.
func (e EntryPoints) Validate() []error {
	var problems []error
	for _, group := range slices.Sorted(maps.Keys(e)) {
		if !groupSyntax.MatchString(group) {
			problems = append(problems, fmt.Errorf("entry point group %q must be dotted words", group))
		}
		for _, name := range slices.Sorted(maps.Keys(e[group])) {
			if err := checkEntryPoint(group, name, e[group][name]); err != nil {
				problems = append(problems, fmt.Errorf("entry point in %q: %w", group, err))
			}
		}
	}
	return problems
}

func checkEntryPoint(group, name, object string) error {
	isCommand := group == ConsoleScripts || group == GUIScripts
	isTrimmedLine := name != "" && oneLine(name) && name == strings.TrimSpace(name)
	switch {
	case !isTrimmedLine || strings.Contains(name, "=") || strings.ContainsAny(name[:1], "[#;"):
		return fmt.Errorf("%q cannot be an entry point's name", name)
	case !objectSyntax.MatchString(object) || isCommand && !strings.Contains(object, ":"):
		return fmt.Errorf("%s = %q must have the form module:object", name, object)
	case isCommand:
		return CheckCommand(name)
	}
	return nil
}

// CheckCommand reports a name that a console command may not have.
func CheckCommand(name string) error {
	switch {
	case !commandSyntax.MatchString(name):
		return fmt.Errorf("%q cannot be a command's name: use letters, digits, '.', '_' and '-'", name)
	case reservedCommand.MatchString(name):
		return fmt.Errorf("%q cannot be a command's name: installers reserve it", name)
	}
	return nil
}
