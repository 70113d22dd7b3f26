package github

import (
	"bytes"
	"errors"
	"strings"

	"nodewheel/ci"

	"go.yaml.in/yaml/v3"
)

// The parts of GitHub's workflow syntax that are used, in the order that they are written.

type workflow struct {
	Name        string  `yaml:"name"`
	On          ordered `yaml:"on"`
	Permissions pairs   `yaml:"permissions"`
	Env         pairs   `yaml:"env,omitempty"`
	Defaults    ordered `yaml:"defaults,omitempty"`
	Jobs        ordered `yaml:"jobs"`
}

type job struct {
	Name        string   `yaml:"name,omitempty"`
	Needs       []string `yaml:"needs,omitempty,flow"`
	If          string   `yaml:"if,omitempty"`
	Strategy    ordered  `yaml:"strategy,omitempty"`
	RunsOn      string   `yaml:"runs-on"`
	Container   string   `yaml:"container,omitempty"`
	Environment string   `yaml:"environment,omitempty"`
	Concurrency string   `yaml:"concurrency,omitempty"`
	Permissions pairs    `yaml:"permissions,omitempty"`
	Timeout     int      `yaml:"timeout-minutes"`
	Outputs     pairs    `yaml:"outputs,omitempty"`
	Steps       []step   `yaml:"steps"`
}

type step struct {
	Name string  `yaml:"name,omitempty"`
	ID   string  `yaml:"id,omitempty"`
	If   string  `yaml:"if,omitempty"`
	Uses action  `yaml:"uses,omitempty"`
	With ordered `yaml:"with,omitempty"`
	Env  pairs   `yaml:"env,omitempty"`
	Run  string  `yaml:"run,omitempty"`
}

type pairs map[string]string

// ordered is a mapping that keeps its order.
type ordered []struct {
	key   string
	value any
}

func (o ordered) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, entry := range o {
		// Node.Encode goes through text, and so loses the comments.
		text, err := yaml.Marshal(entry.value)
		var document yaml.Node
		if err := errors.Join(err, yaml.Unmarshal(text, &document)); err != nil {
			return nil, err
		}
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: entry.key}, document.Content[0])
	}
	return mapping, nil
}

// An action is pinned to a commit, since a tag can be moved.
type action struct{ Name, Commit, Version string }

func (a action) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: a.Name + "@" + a.Commit, LineComment: a.Version}, nil
}

func lines(commands ...string) string { return strings.Join(commands, "\n") }

func (w workflow) bytes() ([]byte, error) {
	text := bytes.NewBufferString(ci.Header)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(w), encoder.Close())
	return text.Bytes(), err
}
