package ci

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"

	"nodewheel/internal/setting"
	"nodewheel/internal/textfile"
)

// A Setup is the project's own steps at the start of a job, from the file that Key names.
type Setup struct {
	Key, File string
	Steps     []Step
}

// A Step is one of GitHub's steps, as the user wrote it. A bare command becomes a step with only "run".
type Step struct {
	Line   int
	Fields map[string]any
	Node   *yaml.Node // keeps the order of the fields and their comments, such as the version beside a pinned action
}

// ReadSetup reads the YAML list of commands and steps that a key of the config names. "" gives none.
func ReadSetup(key, file string) (Setup, error) {
	setup := Setup{Key: key, File: file}
	if file == "" {
		return setup, nil
	}
	text, err := textfile.Read(file)
	if err != nil {
		return setup, setting.Errorf(key, "%w; name a YAML file that lists the steps", err)
	}
	// The parser gives comments to other steps after CRLF, so `ci --check` would fail in a checkout on Windows.
	documents := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
	var items []yaml.Node
	err = documents.Decode(&items)
	isEmpty := errors.Is(err, io.EOF)
	if err != nil && !isEmpty {
		return setup, setting.Errorf(key, "%s must be a YAML list, such as `- run: ./setup.sh`: %w", file, err)
	}
	if holdsMore(documents) {
		return setup, setting.Errorf(key, "%s holds a second YAML document, whose steps would not run; "+
			"remove the line `---` before it", file)
	}
	for _, item := range items {
		step := Step{Line: item.Line, Node: &item}
		if item.Kind == yaml.ScalarNode {
			key := &yaml.Node{Kind: yaml.ScalarNode, Value: "run"}
			step.Node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, &item}}
			step.Node.HeadComment, item.HeadComment = item.HeadComment, ""
		}
		err := step.Node.Decode(&step.Fields)
		hasRun, hasUses := step.Fields["run"] != nil, step.Fields["uses"] != nil
		if err != nil || hasRun == hasUses {
			return setup, setup.Errorf(step, "a step is a command, or has either `run` or `uses`")
		}
		setup.Steps = append(setup.Steps, step)
	}
	return setup, nil
}

// holdsMore reports whether a further document follows that is not empty.
func holdsMore(documents *yaml.Decoder) bool {
	for {
		var content any
		err := documents.Decode(&content)
		if err != nil || content != nil {
			return !errors.Is(err, io.EOF)
		}
	}
}

// Errorf blames a step.
func (s Setup) Errorf(step Step, format string, args ...any) error {
	return setting.Errorf(s.Key, "%s:%d: "+format, append([]any{s.File, step.Line}, args...)...)
}
