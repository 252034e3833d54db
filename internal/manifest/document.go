package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/suggest"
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
		if found, exact := descend(node, path); exact && found.Tag != "!!null" {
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

// JSON returns the document as JSON.
func (d Document) JSON() []byte { return appendJSON(nil, d.Node) }

// Has reports whether the document has the given field. An array index is given as a decimal.
func (d Document) Has(path ...string) bool {
	_, exact := descend(d.Node, path)
	return exact
}

// Position returns "file:line" of a field, or of the nearest parent that exists.
func (d Document) Position(path ...string) string {
	node, _ := descend(d.Node, path)
	return fmt.Sprintf("%s:%d", d.File, node.Line)
}

// Decode fills target by its JSON tags and ignores unknown fields. Its error is a joinery.Finding.
func (d Document) Decode(target any) error {
	err := json.Unmarshal(d.JSON(), target)
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		fix := "correct the value"
		if wrong.Type.Kind() == reflect.String {
			fix = "put the value in quotes"
		}
		return problem("input.wrong-type", d.Position(strings.Split(wrong.Field, ".")...),
			fmt.Sprintf("%s: got %s, want %s", wrong.Field, wrong.Value, describe(wrong.Type)), fix)
	}
	return problem("input.bad-value", d.Position(), err.Error(), "correct the value")
}

// DecodeStrict is Decode for our own kinds: each unknown field is an error that suggests a known one.
func (d Document) DecodeStrict(target any) joinery.Report {
	var report joinery.Report
	d.findUnknown(d.Node, reflect.TypeOf(target), "", &report)
	return append(report, joinery.FindingsOf(d.Decode(target))...)
}

func (d Document) findUnknown(node *yaml.Node, t reflect.Type, path string, report *joinery.Report) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
	case node.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for i, item := range node.Content {
			d.findUnknown(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i), report)
		}
	case node.Kind == yaml.MappingNode && t.Kind() == reflect.Map:
		for i := 0; i < len(node.Content); i += 2 {
			d.findUnknown(node.Content[i+1], t.Elem(), path+"."+node.Content[i].Value, report)
		}
	case node.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		fields := jsonFields(t)
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			fieldPath := strings.TrimPrefix(path+"."+key.Value, ".")
			if field, known := fields[key.Value]; known {
				d.findUnknown(node.Content[i+1], field, fieldPath, report)
				continue
			}
			report.AddError("input.unknown-field", fmt.Sprintf("%s:%d", d.File, key.Line), "unknown field "+fieldPath,
				suggest.Fix(key.Value, slices.Collect(maps.Keys(fields))))
		}
	}
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			maps.Copy(fields, jsonFields(field.Type))
		case name == "-" || !field.IsExported():
		case name == "":
			fields[field.Name] = field.Type
		default:
			fields[name] = field.Type
		}
	}
	return fields
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "object"
	case reflect.Slice:
		return "array"
	default:
		return t.Kind().String()
	}
}

func descend(node *yaml.Node, path []string) (deepest *yaml.Node, exact bool) {
	for _, step := range path {
		next := child(node, step)
		if next == nil {
			return node, false
		}
		node = next
	}
	return node, true
}

func child(node *yaml.Node, step string) *yaml.Node {
	if node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i]
		}
		return nil
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == step {
			return node.Content[i+1]
		}
	}
	return nil
}
