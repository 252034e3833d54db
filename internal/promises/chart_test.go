package promises

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const crd = `
spec:
  group: example.com
  scope: Cluster
  names: {kind: Class, plural: classes, singular: class, shortNames: [cl]}
  versions:
  - name: v1
    served: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [region]
            x-kubernetes-validations: [{rule: "has(self.a) && self.a < 3", message: old}]
            properties:
              region: {type: string, pattern: "^[a-z]+$", maxLength: 32, description: old}
              mode: {type: string, enum: [auto, iks], default: auto}
              ports: {type: array, items: {type: integer, minimum: 1}}
              tags: {type: object, additionalProperties: {type: boolean}}
              zone: {type: string}
`

func TestCRDBreaks(t *testing.T) {
	list := func(text string) Set {
		set, err := customResources(writeTree(t, map[string]string{"crds/class.yaml": text}))
		require.NoError(t, err)
		return set
	}
	for _, c := range []change{
		{"zone:", "area:", "Class/v1.spec.zone is gone"},
		{"zone: {type: string", "zone: {type: integer", "spec.zone had [type=string]"},
		{"type: boolean", "type: string", "spec.tags{} had [type=boolean]"},
		{"[region]", "[region, zone]", "spec newly needs field=zone"},
		{"maxLength: 32", "maxLength: 31", "newly needs maxLength=31"},
		{"minimum: 1", "minimum: 2", "spec.ports[] newly needs minimum=2"},
		{"minimum: 1", "minimum: 1, exclusiveMinimum: true", "newly needs exclusiveMinimum"},
		{"zone: {", "zone: {maxLength: 5, ", "spec.zone newly needs maxLength=5"},
		{"zone: {", "zone: {format: ipv4, ", "spec.zone newly needs format"},
		{"zone: {", "zone: {enum: [a], ", "spec.zone newly needs enum"},
		{"[auto, iks]", "[auto, vpc]", "spec.mode newly needs enum"},
		{"[a-z]+", "[a-y]+", "newly needs pattern"},
		{"< 3", "< 2", `newly needs rule="has(self.a) && self.a < 2"`},
		{"default: auto", "default: iks", `had [default="auto"]`},
		{", default: auto", "", `had [default="auto"]`},
		{"zone: {", "zone: {default: a, ", `spec.zone newly has default="a"`},
		{"served: true", "served: false", "Class/v1 is gone"},
		{"scope: Cluster", "scope: Namespaced", "had [scope=Cluster]"},
		{"[cl]", "[]", "had [name=cl]"},
		{"{status: {}}", "{}", "had [subresource=status]"},

		{"zone: {type: string}", "zone: {type: string}\n              gate: {type: object, required: [after], properties: {after: {type: string, default: 1m}}}", ""},
		{"[region]", "[]", ""},
		{"maxLength: 32", "maxLength: 100", ""},
		{"minimum: 1", "minimum: 0", ""},
		{"[auto, iks]", "[vpc, iks, auto]", ""},
		{`pattern: "^[a-z]+$", `, "", ""},
		{"description: old", "description: new", ""},
		{"message: old", "message: new", ""},
	} {
		c.judge(t, list(crd), list(c.apply(t, crd)))
	}
}

func TestHelmBreaks(t *testing.T) {
	list := func(file string, c change) Set {
		files := map[string]string{
			"values.yaml":        "replicas: 2\nimage: {name: provider, tag: 1.0.0}\nresources: {limits: {memory: 1Gi}}\n",
			"values.schema.json": `{"type": "object", "properties": {"replicas": {"type": "integer", "minimum": 0}, "global": {"type": "object"}}}`,
			"templates/a.yaml":   "{{ .Values.replicas }} {{ .Values.image.name }}:{{ .Values.image.tag }} {{ toYaml .Values.resources }}",
		}
		files[file] = c.apply(t, files[file])
		set, err := helmValues(writeTree(t, files))
		require.NoError(t, err)
		return set
	}
	for file, changes := range map[string][]change{
		"values.yaml": {
			{"replicas: 2", "replicas: 1", "values.replicas had [default=2]"},
			{"memory:", "cpu:", "values.resources.limits.memory is gone"},
			{"tag: 1.0.0", "tag: 1.1.0, pullPolicy: Always", ""},
		},
		"values.schema.json": {
			{`"global"`, `"other"`, "values.global is gone"},
			{`"integer"`, `"string"`, "values.replicas had [type=integer]"},
			{`"minimum": 0`, `"minimum": 1`, "newly needs minimum=1"},
			{`"properties"`, `"additionalProperties": false, "properties"`, "newly needs known fields only"},
			{`"properties"`, `"required": ["global"], "properties"`, "newly needs field=global"},
		},
		"templates/a.yaml": {
			{"{{ .Values.replicas }}", "2", "values.replicas had [used]"},
			{".Values.image.name", ".Values.image.repository", "values.image.name had [used]"},
		},
	} {
		for _, c := range changes {
			c.judge(t, list(file, change{}), list(file, c))
		}
	}
}
