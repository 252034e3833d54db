package promises

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// customResources lists the names and the schema of every served version of a chart's CRDs.
func customResources(chart string) (Set, error) {
	paths, err := filepath.Glob(filepath.Join(chart, "crds", "*.yaml"))
	set, errs := Set{}, []error{err}
	for _, path := range paths {
		var crd struct {
			Spec struct {
				Group, Scope string
				Names        struct {
					Kind, Plural, Singular string
					ShortNames, Categories []string
				}
				Versions []struct {
					Name         string
					Served       bool
					Subresources map[string]json.RawMessage
					Schema       struct{ OpenAPIV3Schema schema }
				}
			}
		}
		errs = append(errs, readYAML(path, &crd))
		names := crd.Spec.Names
		set.add(names.Kind, "group="+crd.Spec.Group, "scope="+crd.Spec.Scope, "plural="+names.Plural)
		for _, name := range slices.Concat([]string{names.Singular}, names.ShortNames, names.Categories) {
			set.add(names.Kind, "name="+name)
		}
		for _, version := range crd.Spec.Versions {
			if subject := names.Kind + "/" + version.Name; version.Served {
				errs = append(errs, version.Schema.OpenAPIV3Schema.list(set, subject))
				for _, name := range slices.Sorted(maps.Keys(version.Subresources)) {
					set.add(subject, "subresource="+name)
				}
			}
		}
	}
	return set, errors.Join(errs...)
}

var valueReference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)

// helmValues lists a chart's values: their schema, their defaults, and that a template reads them.
func helmValues(chart string) (Set, error) {
	var (
		valuesSchema schema
		defaults     json.RawMessage
	)
	set := Set{}
	templates, err := filepath.Glob(filepath.Join(chart, "templates", "*"))
	errs := []error{
		err, readYAML(filepath.Join(chart, "values.schema.json"), &valuesSchema), readYAML(filepath.Join(chart, "values.yaml"), &defaults),
		valuesSchema.list(set, "values"),
	}
	listDefaults(set, "values", defaults)
	for _, path := range templates {
		text, err := os.ReadFile(path)
		errs = append(errs, err)
		for _, match := range valueReference.FindAllStringSubmatch(string(text), -1) {
			read := "values" + match[1]
			set.add(read)
			for subject := range set {
				if strings.HasPrefix(subject+".", read+".") {
					set.add(subject, "used")
				}
			}
		}
	}
	return set, errors.Join(errs...)
}

func listDefaults(set Set, subject string, value json.RawMessage) {
	var fields map[string]json.RawMessage
	switch {
	case json.Unmarshal(value, &fields) == nil && len(fields) > 0:
		for name, field := range fields {
			listDefaults(set, subject+"."+name, field)
		}
	case subject == "values.image.tag": // It follows the release.
		set.add(subject)
	default:
		set.add(subject, hasDefault+compact(value))
	}
}
