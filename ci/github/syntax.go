package github

import (
	"strings"

	"nodewheel/ci"

	"go.yaml.in/yaml/v3"
)

// The parts of GitHub's workflow syntax that are used, in the order that they are written.

type workflow struct {
	Name        string     `yaml:"name"`
	On          ci.Ordered `yaml:"on"`
	Permissions pairs      `yaml:"permissions"`
	Env         pairs      `yaml:"env,omitempty"`
	Defaults    ci.Ordered `yaml:"defaults,omitempty"`
	Concurrency ci.Ordered `yaml:"concurrency,omitempty"`
	Jobs        ci.Ordered `yaml:"jobs"`
}

type job struct {
	Name        string     `yaml:"name,omitempty"`
	Needs       []string   `yaml:"needs,omitempty,flow"`
	If          string     `yaml:"if,omitempty"`
	Strategy    ci.Ordered `yaml:"strategy,omitempty"`
	RunsOn      string     `yaml:"runs-on"`
	Container   string     `yaml:"container,omitempty"`
	Environment string     `yaml:"environment,omitempty"`
	Permissions pairs      `yaml:"permissions,omitempty"`
	Timeout     int        `yaml:"timeout-minutes"`
	Outputs     pairs      `yaml:"outputs,omitempty"`
	Env         pairs      `yaml:"env,omitempty"`
	Steps       []step     `yaml:"steps"`
}

type step struct {
	Name string     `yaml:"name,omitempty"`
	ID   string     `yaml:"id,omitempty"`
	If   string     `yaml:"if,omitempty"`
	Uses action     `yaml:"uses,omitempty"`
	With ci.Ordered `yaml:"with,omitempty"`
	Env  pairs      `yaml:"env,omitempty"`
	Run  string     `yaml:"run,omitempty"`

	own *yaml.Node // a step of the project's, in place of all the above
}

func (s step) MarshalYAML() (any, error) {
	if s.own != nil {
		return s.own, nil
	}
	type fields step // has no MarshalYAML
	return fields(s), nil
}

type pairs map[string]string

// An action is pinned to a commit, since a tag can be moved.
type action struct{ Name, Commit, Version string }

func (a action) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: a.Name + "@" + a.Commit, LineComment: a.Version}, nil
}

func lines(commands ...string) string { return strings.Join(commands, "\n") }
