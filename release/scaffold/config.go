package scaffold

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"nodewheel/exe/target"
	"nodewheel/release/config"
)

// Choices are what the user has asked of a new config.
type Choices struct {
	Name string // the project's on the index; "" is the default
	Thin bool

	// These are for a wrapper.
	With      []string // plugins, as PACKAGE or PACKAGE@VERSION
	PreCommit bool     // the repository is to serve as a hook
}

// settings is what a new config says. Empty fields are left out, or shown as examples.
type settings struct {
	Apps     []app // the user chooses among several; a wrapper has none
	Commands map[string]string
	Command  string // for the example of a smoke test

	Node    string // "" is the default
	Name    string
	SetName bool // otherwise it is only shown
	Targets []string
	Offered []string // further targets, which a comment shows

	RuntimeName, RuntimeProject string
	Thin                        bool
	SDKs                        []string
	Hooked                      []string // the Python projects that have a build hook

	Follow      string
	Prereleases bool
}

//go:embed nodewheel.toml.tmpl
var configText string

var configTemplate = template.Must(template.New("").Funcs(template.FuncMap{
	"key":   config.Key,
	"value": config.Value,
	"node":  func() string { return target.DefaultNode },
	"has":   slices.Contains[[]string],
}).Parse(configText))

// setTargets lists those of the possible platforms that most projects want, and this machine's. It offers the others.
func (s *settings) setTargets(possible []target.Platform) {
	host, _ := target.Host() // One that is no target equals none.
	for _, p := range possible {
		if p.IsStarter || p == host {
			s.Targets = append(s.Targets, p.String())
		} else {
			s.Offered = append(s.Offered, p.String())
		}
	}
	if len(s.Targets) == 0 {
		s.Targets, s.Offered = s.Offered, nil
	}
}

func (s settings) file() (file, error) {
	var text strings.Builder
	err := configTemplate.Execute(&text, s)
	return file{name: config.FileName, text: text.String()}, err
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// safeName makes a name that suits both a command and a Python distribution.
func safeName(name string) string {
	safe := strings.Trim(unsafeInName.ReplaceAllString(name, "-"), "._-")
	return cmp.Or(safe, "app")
}
