// Package config reads nodewheel.toml, strictly: a mistake is reported with its line and remedy.
package config

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"nodewheel/exe/nodedist"
	"nodewheel/internal/textfile"
)

// The files that nodewheel keeps in a project.
const (
	FileName = "nodewheel.toml"
	LockName = "nodewheel.lock"
)

// A Config is the file as written, with the defaults that do not depend on the app.
// Paths are relative to Dir; see Path.
type Config struct {
	App     App     `toml:"app"`
	Exe     Exe     `toml:"exe"`
	Runtime Runtime `toml:"runtime"`
	SDK     []SDK   `toml:"sdk"`
	Tag     Tag     `toml:"tag"`
	Smoke   Smoke   `toml:"smoke"`
	Publish Publish `toml:"publish"`
	CI      CI      `toml:"ci"`

	Dir   string         `toml:"-"` // absolute
	lines map[string]int // where each key is set
}

// App is the Node app. Its own paths and patterns are relative to Dir.
type App struct {
	Dir       string            `toml:"dir"`
	Entry     string            `toml:"entry"`
	Commands  map[string]string `toml:"commands"`
	Build     string            `toml:"build"`
	Include   []string          `toml:"include"`
	Exclude   []string          `toml:"exclude"`
	NodeFlags []string          `toml:"node-flags"`

	OptionalNative []string `toml:"optional-native"`
}

// Exe is the executables.
type Exe struct {
	Name       string    `toml:"name"`
	Node       string    `toml:"node"`
	NodeMirror string    `toml:"node-mirror"`
	Targets    []string  `toml:"targets"`
	Sidecar    []Sidecar `toml:"sidecar"`
}

// A Sidecar is a file beside each executable.
type Sidecar struct {
	Suffix string   `toml:"suffix"`
	From   string   `toml:"from"`
	Only   []string `toml:"only"`
}

// Runtime is the wheels that hold the executables.
type Runtime struct {
	Name          string            `toml:"name"`
	Module        string            `toml:"module"`
	Command       string            `toml:"command"`
	DefaultConfig string            `toml:"default-config"`
	ModeEnv       string            `toml:"mode-env"`
	Project       string            `toml:"project"`
	LicenseFiles  []string          `toml:"license-files"`
	SkipHooks     bool              `toml:"skip-hooks"`
	PlatformTags  map[string]string `toml:"platform-tags"`
}

// An SDK is a pure Python package that pins the runtime.
type SDK struct {
	Project      string   `toml:"project"`
	Wheel        string   `toml:"wheel"`
	LicenseFiles []string `toml:"license-files"`
	SkipHooks    bool     `toml:"skip-hooks"`
}

// Tag says which git tags are releases.
type Tag struct {
	Prefix      string `toml:"prefix"`
	Prereleases bool   `toml:"prereleases"`
	Match       string `toml:"match"`
}

// Smoke is the test of installed wheels.
type Smoke struct {
	Run string `toml:"run"`
}

// Publish is the package index.
type Publish struct {
	RepositoryURL string `toml:"repository-url"`
	IndexURL      string `toml:"index-url"`
	SizeLimitMB   int64  `toml:"size-limit-mb"` // in units of 2^20 bytes, as PyPI counts
}

// CI is the generated workflow.
type CI struct {
	Nodewheel string `toml:"nodewheel"`
	Native    bool   `toml:"native"`
}

// Load reads the config in dir. Without a file, it returns the defaults.
func Load(dir string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &Config{App: App{Dir: "."}, Exe: Exe{Node: nodedist.DefaultVersion}, Tag: Tag{Prefix: "python-v"}, Dir: dir}
	text, err := textfile.Read(c.Path(FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return c, c.refuseMisnamed()
	} else if err != nil {
		return nil, err
	}
	var written map[string]any
	if err := toml.Unmarshal(text, &written); err != nil {
		return nil, textfile.LocateTOML(c.Path(FileName), err)
	}
	c.lines = keyLines(text)
	if err := c.checkShape(written); err != nil {
		return nil, err
	}
	if err := toml.NewDecoder(bytes.NewReader(text)).Decode(c); err != nil {
		return nil, textfile.LocateTOML(c.Path(FileName), err)
	}
	return c, c.checkValues()
}

// Path makes a path from the file absolute. It leaves "" alone.
func (c *Config) Path(written string) string {
	if written == "" || filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(c.Dir, written)
}
