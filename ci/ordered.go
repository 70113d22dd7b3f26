package ci

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Ordered is a YAML mapping that keeps its order.
type Ordered []Entry

// An Entry is one key of an Ordered.
type Entry struct {
	Key   string
	Value any
}

// Map makes an Ordered of keys and values in turn.
func Map(keysAndValues ...any) (o Ordered) {
	for pair := range slices.Chunk(keysAndValues, 2) {
		o = append(o, Entry{Key: fmt.Sprint(pair[0]), Value: pair[1]})
	}
	return o
}

// MarshalYAML writes the entries in order.
func (o Ordered) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, entry := range o {
		// Node.Encode would lose the comments.
		text, err := yaml.Marshal(entry.Value)
		var document yaml.Node
		if err := errors.Join(err, yaml.Unmarshal(text, &document)); err != nil {
			return nil, err
		}
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: entry.Key},
			document.Content[0])
	}
	return mapping, nil
}
