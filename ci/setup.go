package ci

import (
	"bytes"

	"go.yaml.in/yaml/v3"

	"nodewheel/internal/setting"
	"nodewheel/internal/textfile"
)

// A Setup is the project's own steps before the build, from the file that ci.build-setup names.
type Setup struct {
	File  string
	Steps []Step
}

// A Step is one of GitHub's steps, as the user wrote it. A bare command becomes a step with only "run".
type Step struct {
	Line   int
	Fields map[string]any
	Node   *yaml.Node // keeps the order of the fields and their comments, such as the version beside a pinned action
}

// ReadSetup reads a YAML list of commands and steps. "" gives none.
func ReadSetup(file string) (Setup, error) {
	setup := Setup{File: file}
	if file == "" {
		return setup, nil
	}
	text, err := textfile.Read(file)
	if err != nil {
		return setup, setting.Errorf("ci.build-setup", "%w; name a YAML file that lists the steps", err)
	}
	// The parser gives comments to other steps after CRLF, so `ci --check` would fail in a checkout on Windows.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	var items []yaml.Node
	if err := yaml.Unmarshal(text, &items); err != nil {
		return setup, setting.Errorf("ci.build-setup", "%s must be a YAML list, such as `- run: ./setup.sh`: %w", file,
			err)
	}
	for _, item := range items {
		step := Step{Line: item.Line, Node: &item}
		if item.Kind == yaml.ScalarNode {
			key := &yaml.Node{Kind: yaml.ScalarNode, Value: "run"}
			step.Node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, &item}}
			step.Node.HeadComment, item.HeadComment = item.HeadComment, ""
		}
		err := step.Node.Decode(&step.Fields)
		if err != nil || (step.Fields["run"] == nil) == (step.Fields["uses"] == nil) {
			return setup, setup.Errorf(step, "a step is a command, or has either `run` or `uses`")
		}
		setup.Steps = append(setup.Steps, step)
	}
	return setup, nil
}

// Errorf blames a step.
func (s Setup) Errorf(step Step, format string, args ...any) error {
	return setting.Errorf("ci.build-setup", "%s:%d: "+format, append([]any{s.File, step.Line}, args...)...)
}
