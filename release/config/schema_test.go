package config

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"nodewheel/internal/testkit/toolbox"
)

func TestSchemaAgreesWithLoad(t *testing.T) {
	asJSON := func(value any) any {
		text, _ := json.Marshal(value)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return document
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", asJSON(Schema())); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("schema.json")
	everyKey, err := os.ReadFile(filepath.Join(toolbox.Root(), "testdata", "stored", "v1", FileName))
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		"": true, sample: true, string(everyKey): true,
		"app.entyr = 'a'": false, "exe.node = 24": false, "[sdk]\nproject = 'a'": false, "app.commands.a = 1": false,
	} {
		written := map[string]any{}
		if err := toml.Unmarshal([]byte(text), &written); err != nil {
			t.Fatal(err)
		}
		_, loadErr := load(t, text)
		if err := schema.Validate(asJSON(written)); (err == nil) != valid || (loadErr == nil) != valid {
			t.Errorf("%q: the schema says %v, and Load %v", text, err, loadErr)
		}
	}
	for table := Schema().Properties.Oldest(); table != nil; table = table.Next() {
		keys := table.Value.Properties
		if table.Value.Items != nil {
			keys = table.Value.Items.Properties
		}
		for key := keys.Oldest(); key != nil; key = key.Next() {
			if key.Value.Description == "" {
				t.Errorf("%s.%s has no doc tag", table.Key, key.Key)
			}
		}
	}
}
