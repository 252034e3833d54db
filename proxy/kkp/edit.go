package kkp

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/joinery/joinery/internal/manifest"
)

// setField sets one field of the index'th object by changing the least text that it can: encoding
// the whole tree again would move comments and change indentation. The result is read back,
// and refused unless that field is the only difference.
func setField(text []byte, index int, path []string, value string) ([]byte, error) {
	want, _ := manifest.Parse("manifest", text)
	if _, ok := textAt(want[index].Node, path); !ok {
		return nil, errors.New("the field, or one above it, has the wrong type")
	}
	leaf := ensure(want[index].Node, path)
	if leaf.Kind == yaml.ScalarNode && leaf.Value == value {
		return text, nil
	}
	*leaf = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: yaml.DoubleQuotedStyle}

	objects, err := rawObjects(text)
	if err != nil || len(objects) != len(want) {
		return nil, errors.New("the file is not one that can be edited as YAML")
	}
	edited := []byte(source(text).set(objects[index], want[index].Node, path))
	got, report := manifest.Parse("manifest", edited)
	if report.HasErrors() || !slices.EqualFunc(got, want, func(a, b manifest.Document) bool { return sameData(a.Node, b.Node) }) {
		return nil, errors.New("setting it would change other values too, as when an anchor shares it")
	}
	return edited, nil
}

// ensure returns the node at path, and makes the mappings on the way.
func ensure(node *yaml.Node, path []string) *yaml.Node {
	for _, step := range path {
		if node.Kind != yaml.MappingNode {
			*node = yaml.Node{Kind: yaml.MappingNode}
		}
		_, next := pair(node, step)
		if next == nil {
			next = &yaml.Node{Kind: yaml.MappingNode}
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: step}, next)
		}
		node = next
	}
	return node
}

// sameData ignores the order of keys.
func sameData(a, b *yaml.Node) bool {
	switch {
	case a == nil || b == nil || a.Kind != b.Kind || len(a.Content) != len(b.Content):
		return false
	case a.Kind == yaml.MappingNode:
		values := make(map[string]*yaml.Node, len(b.Content)/2)
		for i, key := range keys(b) {
			values[key] = b.Content[2*i+1]
		}
		for i, key := range keys(a) {
			if !sameData(a.Content[2*i+1], values[key]) {
				return false
			}
		}
		return true
	}
	return a.Tag == b.Tag && (a.Value == b.Value || a.Tag == "!!null") && slices.EqualFunc(a.Content, b.Content, sameData)
}

// rawObjects returns the objects that manifest.Parse does, but as written: with their columns, aliases and merge keys.
func rawObjects(text []byte) ([]*yaml.Node, error) {
	var objects []*yaml.Node
	var flatten func(*yaml.Node)
	flatten = func(node *yaml.Node) {
		_, kind := pair(node, "kind")
		_, items := pair(node, "items")
		switch {
		case node.Kind == yaml.DocumentNode || node.Kind == yaml.SequenceNode:
			for _, item := range node.Content {
				flatten(item)
			}
		case kind != nil && items != nil && strings.HasSuffix(kind.Value, "List"):
			flatten(items)
		case node.ShortTag() != "!!null":
			objects = append(objects, node)
		}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		flatten(&doc)
	}
}

// source is the text of a file, with LF line ends.
type source string

// set follows path as far as it is written out, and there writes what want has.
func (s source) set(mapping, want *yaml.Node, path []string) string {
	key, value := pair(mapping, path[0])
	_, want = pair(want, path[0])
	inFlow := mapping.Style&yaml.FlowStyle != 0
	switch {
	case mapping.Kind != yaml.MappingNode || len(mapping.Content) == 0:
		return string(s)
	case key == nil && inFlow:
		first := s.offset(mapping.Content[0])
		gap := " "
		if before := string(s[strings.LastIndexByte(string(s[:first]), '\n')+1 : first]); strings.TrimSpace(before) == "" {
			gap = "\n" + before
		}
		return s.splice(first, first, `"`+path[0]+`": `+flowText(want)+","+gap)
	case key == nil:
		last := mapping.Content[len(mapping.Content)-2]
		end := s.blockEnd(last)
		addition := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: path[0]}, want}}
		return s.splice(end, end, "\n"+blockText(addition, strings.Repeat(" ", last.Column-1)))
	case len(path) > 1 && value.Kind == yaml.MappingNode && len(value.Content) > 0:
		return s.set(value, want, path[1:])
	}
	start, end := s.valueSpan(key, value)
	if inFlow || want.Kind == yaml.ScalarNode {
		return s.splice(start, end, " "+flowText(want))
	}
	// A comment on the key's line stays there.
	lineEnd := s.lineEnd(end)
	return s.splice(start, lineEnd, string(s[end:lineEnd])+"\n"+blockText(want, strings.Repeat(" ", key.Column+1)))
}

func (s source) splice(start, end int, text string) string {
	return string(s[:start]) + text + string(s[end:])
}

// offset converts a node's line and column, which counts characters.
func (s source) offset(node *yaml.Node) int {
	start := 0
	for range node.Line - 1 {
		start = min(s.lineEnd(start)+1, len(s))
	}
	column := 1
	for i := range string(s[start:]) {
		if column == node.Column {
			return start + i
		}
		column++
	}
	return len(s)
}

func (s source) lineEnd(offset int) int {
	if i := strings.IndexByte(string(s[offset:]), '\n'); i >= 0 {
		return offset + i
	}
	return len(s)
}

// blockEnd returns the end of the last line that belongs to a key of a block mapping.
func (s source) blockEnd(key *yaml.Node) int {
	end := s.lineEnd(s.offset(key))
	for next := end; next < len(s); {
		start := next + 1
		next = s.lineEnd(start)
		line := string(s[start:next])
		content := strings.TrimLeft(line, " ")
		switch column := len(line) - len(content) + 1; {
		case strings.TrimSpace(content) == "":
		case column > key.Column, column == key.Column && strings.HasPrefix(content+" ", "- "):
			end = next
		case content[0] != '#':
			return end
		}
	}
	return end
}

const quotedPattern = `"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`

var (
	throughColon = regexp.MustCompile(`\A(?:` + quotedPattern + `|[^:]*)\s*:`)
	// delimited matches a quoted string, an empty flow mapping or a flat flow sequence.
	delimited = regexp.MustCompile(`(?s)\A(?:` + quotedPattern + `|\{\s*\}|\[(?:` + quotedPattern + `|[^\]"'])*\])`)
)

// valueSpan returns the text from just after a key's colon to the end of its value. The parser gives no ends.
func (s source) valueSpan(key, value *yaml.Node) (start, end int) {
	start = s.offset(key)
	start += len(throughColon.FindString(string(s[start:])))
	at := s.offset(value)
	switch rest := string(s[at:]); {
	case value.Kind == yaml.ScalarNode && value.Value == "" && value.Style == 0:
		return start, start
	case value.Kind == yaml.AliasNode:
		return start, at + len("*"+value.Value)
	case delimited.MatchString(rest):
		return start, at + len(delimited.FindString(rest))
	case value.Kind == yaml.ScalarNode && value.Style == 0 && strings.HasPrefix(rest, value.Value):
		return start, at + len(value.Value)
	}
	return start, s.blockEnd(key)
}

func flowText(node *yaml.Node) string { return string(manifest.Document{Node: node}.JSON()) }

// blockText returns indented lines with no final line end.
func blockText(node *yaml.Node, indent string) string {
	node.Style &^= yaml.FlowStyle
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(node) // A failure shows when the result is read back.
	return indent + strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "\n", "\n"+indent)
}
