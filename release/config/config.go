// Package config reads nodewheel.toml, strictly: a mistake is reported with its line and remedy.
//
// The types are the only description of the file. Its shape is checked against them, and the JSON
// Schema is made from them and their doc tags. The other files each hold some
// tables, with the checks that need nothing but the file.
package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"

	"github.com/invopop/jsonschema"
	"github.com/pelletier/go-toml/v2"

	"nodewheel/exe/target"
	"nodewheel/internal/setting"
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
	App     App     `toml:"app" doc:"The Node app."`
	Exe     Exe     `toml:"exe" doc:"The executables."`
	Runtime Runtime `toml:"runtime" doc:"The wheels that hold the executables."`
	SDK     []SDK   `toml:"sdk" doc:"Pure Python packages that pin the runtime."`
	Tag     Tag     `toml:"tag" doc:"Which git tags are releases."`
	Smoke   Smoke   `toml:"smoke" doc:"The test of installed wheels."`
	Sign    Sign    `toml:"sign" doc:"Code signing of the programs in the wheels."`
	Publish Publish `toml:"publish" doc:"The package index."`
	CI      CI      `toml:"ci" doc:"The generated pipeline."`

	Dir         string         `toml:"-"` // absolute
	ChoosesNode bool           `toml:"-"` // the file sets exe.node
	lines       map[string]int // where each key is set; nil without a file
}

// Load reads the config in dir. Without a file, it returns the defaults.
func Load(dir string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &Config{App: App{Dir: "."}, Exe: Exe{Node: target.DefaultNode}, Tag: Tag{Prefix: "python-v"}, Dir: dir}
	text, err := textfile.Read(c.Path(FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return c, c.refuseMisnamed()
	} else if err != nil {
		return nil, err
	}
	// A first, untyped reading lets us report every misplaced key at once, in the file's own terms.
	var written map[string]any
	if err := toml.Unmarshal(text, &written); err != nil {
		return nil, textfile.LocateTOML(c.Path(FileName), err)
	}
	c.lines = keyLines(text)
	if err := checkShape("", written, reflect.TypeFor[Config]()); err != nil {
		return nil, c.Locate(err)
	}
	if err := toml.Unmarshal(text, c); err != nil {
		return nil, textfile.LocateTOML(c.Path(FileName), err)
	}
	exe, _ := written["exe"].(map[string]any)
	c.ChoosesNode = exe["node"] != nil
	var found mistakes
	for _, check := range []func(*mistakes){c.App.check, c.Exe.check, c.checkPython, c.checkSign, c.checkPipeline} {
		check(&found)
	}
	return c, c.Locate(errors.Join(found...))
}

// mistakes gathers wrong values, so that the user can mend them all in one go.
type mistakes []error

func (m *mistakes) require(ok bool, key, format string, args ...any) {
	if !ok {
		*m = append(*m, setting.Errorf(key, format, args...))
	}
}

// Path makes a path from the file absolute. It leaves "" alone.
func (c *Config) Path(written string) string {
	if written == "" || filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(c.Dir, written)
}

// Paths is Path for a list.
func (c *Config) Paths(written ...string) (absolute []string) {
	for _, path := range written {
		absolute = append(absolute, c.Path(path))
	}
	return absolute
}

// Schema describes the file to editors.
func Schema() *jsonschema.Schema {
	reflector := jsonschema.Reflector{
		FieldNameTag: "toml", Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true,
		LookupComment: func(table reflect.Type, name string) string {
			if name == "" {
				return ""
			}
			field, _ := table.FieldByName(name)
			return field.Tag.Get("doc")
		},
	}
	schema := reflector.Reflect(Config{})
	// Editors' TOML plug-ins read draft 7, and nothing here needs a later one.
	schema.Version, schema.Title = "http://json-schema.org/draft-07/schema#", FileName
	return schema
}
