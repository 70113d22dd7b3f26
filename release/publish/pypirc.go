package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"nodewheel/internal/textfile"
)

// A section is one repository of a .pypirc file.
type section struct {
	name, repository, username, password, caCert, clientCert string
}

// defaultSection has the values that every other section inherits.
const defaultSection = "DEFAULT"

var runOnPassword = regexp.MustCompile(`(?i)password\s*[=:]`)

// readPypirc reads the named file, or else ~/.pypirc if there is one.
func readPypirc(named, home string) (path string, sections []section, err error) {
	path = named
	if path == "" {
		if home == "" {
			return "~/.pypirc", nil, nil
		}
		path = filepath.Join(home, ".pypirc")
	}
	text, err := textfile.Read(path)
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return path, nil, nil
	} else if err != nil {
		return path, nil, err
	}
	names, values, ok := parseINI(string(text))
	if !ok { // The line is not quoted, since it may be a password.
		return path, nil, fmt.Errorf("%s is not a valid INI file; check its [section] lines", path)
	}
	shared := []string{"server-login", defaultSection}
	for _, name := range names {
		if name == "distutils" || name == shared[0] || name == shared[1] {
			continue
		}
		value := func(key string) string {
			for _, from := range append([]string{name}, shared...) {
				if text := values[[2]string{from, key}]; text != "" {
					return text
				}
			}
			return ""
		}
		fileValue := func(key string) string {
			if rest, found := strings.CutPrefix(value(key), "~/"); found {
				return filepath.Join(home, rest)
			}
			return value(key)
		}
		entry := section{
			name: name, repository: value("repository"), username: value("username"), password: value("password"),
			caCert: fileValue("ca_cert"), clientCert: fileValue("client_cert"),
		}
		// Errors show the other values, so none of them may have swallowed the password's line.
		for _, shown := range []string{entry.repository, entry.username, entry.caCert, entry.clientCert} {
			if runOnPassword.MatchString(shown) {
				return path, nil, fmt.Errorf("[%s] in %s has its password on the line of another setting; "+
					"put it on a line of its own", name, path)
			}
		}
		sections = append(sections, entry)
	}
	return path, sections, nil
}

var (
	sectionLine = regexp.MustCompile(`^\[(.+)\]`)
	valueLine   = regexp.MustCompile(`^(\w+)\s*[=:]\s*(.*)`)
)

// parseINI takes each value as it is written, like twine does. Go's INI library cannot: it reads a password that starts
// with a backtick as quoted. Continued values are skipped, since the only one, index-servers, is not needed.
func parseINI(text string) (names []string, values map[[2]string]string, ok bool) {
	values = map[[2]string]string{} // by section and key
	name := defaultSection
	// Python ends a line at a lone carriage return too.
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		line = strings.TrimSpace(line)
		if parts := sectionLine.FindStringSubmatch(line); parts != nil {
			name, names = parts[1], append(names, parts[1])
		} else if parts := valueLine.FindStringSubmatch(line); parts != nil {
			values[[2]string{name, strings.ToLower(parts[1])}] = parts[2]
		} else if strings.HasPrefix(line, "[") {
			return nil, nil, false
		}
	}
	return names, values, true
}
