package manifest

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/joinery/joinery"
)

// Document is one object from a file. The Kubernetes fields are empty for other objects.
type Document struct {
	File                              string
	APIVersion, Kind, Namespace, Name string
	// Node is the object's mapping, with aliases expanded and each key once.
	Node *yaml.Node
}

func newDocument(file string, node *yaml.Node) Document {
	text := func(path ...string) string {
		if found := Find(node, path...); found != nil && found.Tag != "!!null" {
			return found.Value
		}
		return ""
	}
	return Document{
		File: file, Node: node,
		APIVersion: text("apiVersion"), Kind: text("kind"),
		Namespace: text("metadata", "namespace"), Name: text("metadata", "name"),
	}
}

// MistypedKind warns of a slip of case or punctuation in one of the kinds, which would pass for an object of no use.
func (d Document) MistypedKind(kinds ...string) (report joinery.Report) {
	for _, kind := range kinds {
		if d.Kind != kind && strings.EqualFold(strings.Trim(d.Kind, " .,;"), kind) {
			report.AddWarning("input.kind-mistyped", d.Position("kind"), "kind "+d.Kind+" does not exist, so the object is not read", "write "+kind)
		}
	}
	return report
}

// JSON returns the document as JSON.
func (d Document) JSON() []byte { return appendJSON(nil, d.Node) }

// Has reports whether the document has the given field. An array index is given as a decimal.
func (d Document) Has(path ...string) bool { return Find(d.Node, path...) != nil }

// Position returns "file:line" of a field, or of the nearest parent that exists.
func (d Document) Position(path ...string) string {
	node := d.Node
	for _, step := range path {
		next := Find(node, step)
		if next == nil {
			break
		}
		node = next
	}
	return position(d.File, node)
}

func position(file string, node *yaml.Node) string { return fmt.Sprintf("%s:%d", file, node.Line) }

// Find returns the value at a path below node, or nil. An array index is given as a decimal.
func Find(node *yaml.Node, path ...string) *yaml.Node {
	for _, step := range path {
		node = child(node, step)
	}
	return node
}

func child(node *yaml.Node, step string) *yaml.Node {
	if node != nil && node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i]
		}
	}
	for key, value := range Pairs(node) {
		if key.Value == step {
			return value
		}
	}
	return nil
}

// Pairs yields a mapping's keys and values. Any other node, and nil, has none.
func Pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], mapping.Content[i+1]) {
				return
			}
		}
	}
}
