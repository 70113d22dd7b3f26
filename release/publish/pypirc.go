package publish

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/ini.v1"

	"nodewheel/internal/textfile"
)

// A section is one repository of a .pypirc file.
type section struct {
	name, repository, username, password, caCert, clientCert string
}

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
	// Python, and so twine, ends a line at a lone carriage return too.
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	// Values are taken as written, like twine does. The only continued value, index-servers, is not needed.
	file, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, IgnoreContinuation: true, IgnoreInlineComment: true,
		PreserveSurroundedQuote: true, SkipUnrecognizableLines: true, ChildSectionDelimiter: "\n",
	}, text)
	if err != nil {
		// The parser's message quotes the line, which may be a password.
		return path, nil, fmt.Errorf("%s is not a valid INI file; check its [section] lines", path)
	}
	shared := []string{"server-login", ini.DefaultSection}
	for _, name := range file.SectionStrings() {
		if name == "distutils" || name == shared[0] || name == shared[1] {
			continue
		}
		value := func(key string) string {
			for _, from := range append([]string{name}, shared...) {
				if text := file.Section(from).Key(key).Value(); text != "" {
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
