package lockfile

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// decodeYAML decodes the next document, with time and memory in proportion to its length.
func decodeYAML(decoder *yaml.Decoder, value any) error {
	var document yaml.Node
	if err := decoder.Decode(&document); err != nil {
		return err
	}
	simplify(&document)
	return document.Decode(value)
}

func simplify(node *yaml.Node) {
	for _, child := range node.Content {
		simplify(child)
	}
	if node.Kind == yaml.MappingNode {
		node.Content = inSmallMappings(withoutRepeats(node.Content))
	}
}

// withoutRepeats keeps the last value of each key. A mapping's content is its keys and values in turn.
func withoutRepeats(content []*yaml.Node) []*yaml.Node {
	kept, places := content[:0], map[string]int{}
	for pair := range slices.Chunk(content, 2) {
		if at, isRepeat := places[pair[0].Value]; isRepeat {
			kept[at+1] = pair[1]
			continue
		}
		places[pair[0].Value] = len(kept)
		kept = append(kept, pair...)
	}
	return kept
}

// inSmallMappings spells a large mapping as a merge of small ones, "<<: [{...}, {...}]". The library compares every
// pair of a mapping's keys, and a lock file has thousands.
func inSmallMappings(content []*yaml.Node) []*yaml.Node {
	const small = 2 * 32
	if len(content) <= small {
		return content
	}
	parts := &yaml.Node{Kind: yaml.SequenceNode}
	for part := range slices.Chunk(content, small) {
		parts.Content = append(parts.Content, &yaml.Node{Kind: yaml.MappingNode, Content: part})
	}
	return []*yaml.Node{{Kind: yaml.ScalarNode, Value: "<<"}, parts}
}
