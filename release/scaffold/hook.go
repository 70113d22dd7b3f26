package scaffold

import (
	"cmp"
	_ "embed"
	"strings"

	"nodewheel/release/config"
)

// The files that make a wrapper's repository a pre-commit hook.
const (
	hooksName = ".pre-commit-hooks.yaml"
	setupName = "setup.py"
)

//go:embed setup.py.tmpl
var setupText string

func (s settings) hookFiles(tool string) []file {
	// A quoted string reads the same in TOML, YAML and Python.
	quoted := strings.NewReplacer(
		"{{COMMAND}}", config.Value(s.Command), "{{TOOL}}", config.Value(tool),
		"{{PROJECT}}", config.Value(cmp.Or(s.RuntimeName, s.Name)),
	)
	const hooks = `# pre-commit installs this repository with pip, and setup.py then requires the wheel.
- id: {{COMMAND}}
  name: {{COMMAND}}
  entry: {{COMMAND}}
  language: python
  types: [text]  # narrow this to the files that the tool takes
  # args: []  # such as the flag that makes it rewrite them
`
	return []file{{name: hooksName, text: quoted.Replace(hooks)}, {name: setupName, text: quoted.Replace(setupText)}}
}
