package scaffold

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"nodewheel/exe/nodedist"
	"nodewheel/release/config"
)

// settings is what a new config says. Empty fields are left out, or shown as examples.
type settings struct {
	Dir, Entry, Build string
	Commands          map[string]string
	Name              string
	Targets           []string
	RuntimeName       string
	RuntimeProject    string
	SDKs              []string
	Hooked            []string // the Python projects that have a build hook
	Command           string   // for the example of a smoke test
}

//go:embed nodewheel.toml.tmpl
var configText string

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

var configTemplate = template.Must(template.New("").Funcs(template.FuncMap{
	"value": func(value any) string { return encode(value, "") },
	"node":  func() string { return nodedist.DefaultVersion },
	"has":   slices.Contains[[]string],
	"key": func(key string) string {
		if bareKey.MatchString(key) {
			return key
		}
		return encode(key, "")
	},
}).Parse(configText))

func (s settings) file() (file, error) {
	var text strings.Builder
	err := configTemplate.Execute(&text, s)
	return file{name: config.FileName, text: text.String()}, err
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// safeName makes a name that suits both a command and a Python distribution.
func safeName(name string) string {
	if name = strings.Trim(unsafeInName.ReplaceAllString(name, "-"), "._-"); name == "" {
		return "app"
	}
	return name
}
