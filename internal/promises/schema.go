package promises

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// schema is a JSON schema by keyword, so that a keyword that nothing here knows still counts as a demand.
type schema map[string]json.RawMessage

// list adds the schema at subject, and those of its fields.
func (s schema) list(set Set, subject string) error {
	var parts struct {
		Type       json.RawMessage              `json:"type"`
		Properties map[string]schema            `json:"properties"`
		Items      schema                       `json:"items"`
		Required   []string                     `json:"required"`
		Rules      []map[string]json.RawMessage `json:"x-kubernetes-validations"`
	}
	if err := json.Unmarshal([]byte(compact(s)), &parts); err != nil {
		return fmt.Errorf("the schema of %s: %w", subject, err)
	}
	set.add(subject)
	if parts.Type != nil {
		set.add(subject, "type="+strings.Trim(compact(parts.Type), `"`))
	}
	children := map[string]schema{}
	for _, keyword := range slices.Sorted(maps.Keys(s)) {
		switch keyword {
		case "type", "description", "title", "example", "examples", "externalDocs", "$schema", "$comment":
		case "default", "nullable", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string":
			set.add(subject, keyword+"="+compact(s[keyword]))
		case "required":
			for _, name := range parts.Required {
				set.add(subject, needs+"field="+name)
			}
		case "x-kubernetes-validations":
			for _, rule := range parts.Rules {
				set.add(subject, needs+"rule="+compact(rule["rule"]))
			}
		case "properties":
			for name, child := range parts.Properties {
				children["."+name] = child
			}
		case "items":
			children["[]"] = parts.Items
		case "additionalProperties":
			var child schema
			if json.Unmarshal(s[keyword], &child) == nil {
				children["{}"] = child
			} else if compact(s[keyword]) == "false" {
				set.add(subject, needs+"known fields only")
			}
		default:
			set.add(subject, needs+keyword+"="+compact(s[keyword]))
		}
	}
	var errs []error
	for step, child := range children {
		errs = append(errs, child.list(set, subject+step))
	}
	return errors.Join(errs...)
}

// compact returns JSON on one line, for values that were read from JSON.
func compact[T any](value T) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded can be encoded.
	return strings.NewReplacer(`\u0026`, "&", `\u003c`, "<", `\u003e`, ">").Replace(strings.TrimSpace(text.String()))
}
