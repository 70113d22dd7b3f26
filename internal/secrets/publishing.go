package secrets

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	// The variables by which nodewheel, and Python's other tools, log in to an index in order to upload.
	publishingName = regexp.MustCompile(`(?i)^(TWINE_PASSWORD|UV_PUBLISH_(TOKEN|PASSWORD)|POETRY_PYPI_TOKEN_\w+|` +
		`HATCH_INDEX_AUTH|FLIT_PASSWORD|PDM_PUBLISH_PASSWORD|MATURIN_(PASSWORD|PYPI_TOKEN)|` +
		`ACTIONS_ID_TOKEN_REQUEST_TOKEN|(TEST)?PYPI_ID_TOKEN)=`)
	// An API token of PyPI's can only upload, whatever its variable is called.
	pypiToken      = regexp.MustCompile(`^[^=]+=pypi-AgE[\w-]{40}`)
	addressToLogIn = regexp.MustCompile(`(?i)^TWINE_REPOSITORY_URL=.*@`)
)

// IsForPublishing reports whether a NAME=value of the environment would let a program upload to the index.
func IsForPublishing(pair string) bool {
	return publishingName.MatchString(pair) || pypiToken.MatchString(pair) || addressToLogIn.MatchString(pair)
}

// jobToken can publish to GitLab, but an install may need it too, so programs get it.
const jobToken = "CI_JOB_TOKEN"

// minLength keeps a password such as "admin" from being found in every file.
const minLength = 16

// A Credential is a variable that can publish.
type Credential struct{ name, value string }

// Credentials are searched for in what ships.
type Credentials []Credential

// Publishing lists those in this process's environment.
func Publishing() (found Credentials) {
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if len(value) >= minLength && (IsForPublishing(pair) || name == jobToken) {
			found = append(found, Credential{name: name, value: value})
		}
	}
	return found
}

// Refuse returns an error, which does not show the value, if a file holds one of the credentials.
func (list Credentials) Refuse(name string, content *io.SectionReader) error {
	if len(list) == 0 {
		return nil
	}
	held := -1
	found, err := search(content, func(window []byte, _ bool) bool {
		held = slices.IndexFunc(list, func(c Credential) bool { return bytes.Contains(window, []byte(c.value)) })
		return held >= 0
	})
	if !found {
		return err
	}
	return fmt.Errorf("%s holds the value of %s, which can publish to your index, and this file would ship; "+
		"keep the value out of it, as by having the build inline only the variables that it needs", name, list[held].name)
}

// RefuseFile is Refuse for the file at source.
func (list Credentials) RefuseFile(name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return list.Refuse(name, io.NewSectionReader(file, 0, info.Size()))
}
