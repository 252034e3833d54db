package promises

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/internal/cli"
	"github.com/joinery/joinery/internal/promises/testdata/program"
)

func TestListedFieldsAreThoseThatEachCommandPrints(t *testing.T) {
	set, err := jsonOutput("testdata/program", program.Root())
	require.NoError(t, err)
	for _, command := range []string{"machine", "count"} {
		var stdout strings.Builder
		require.Zero(t, cli.Execute(t.Context(), program.Root(), []string{command, "-o", "json"}, strings.NewReader(""), &stdout, io.Discard))
		var printed map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(stdout.String()), &printed))
		var listed []string
		for subject := range set {
			if field, ok := strings.CutPrefix(subject, "program "+command+" ."); ok && !strings.ContainsAny(field, ".[{") {
				listed = append(listed, field)
			}
		}
		assert.ElementsMatch(t, slices.Collect(maps.Keys(printed)), listed)
	}
	assert.Subset(t, set, Set{
		"program machine .name":          {"string", "always"},
		"program machine .price":         {"decimal string or null", "always"},
		"program machine .gateways{}":    {"string"},
		"program machine .ports":         {"array"},
		"program machine .ports[].Min":   {"integer", "always"},
		"program machine .allowed":       {"boolean or null", "always"},
		"program count .findings[].code": {"string", "always"},
	})
}

func TestOutputThatCannotBeListedIsAnError(t *testing.T) {
	_, err := jsonOutput("testdata/program", program.Opaque())
	assert.ErrorContains(t, err, "give Output.Print a concrete type")
	_, err = jsonOutput("testdata/program", program.Silent())
	assert.ErrorContains(t, err, "no call of Output.Print")
	_, err = listResult(t, "type Result struct { Odd odd }\ntype odd int\nfunc (*odd) MarshalJSON() ([]byte, error) { return nil, nil }")
	assert.ErrorContains(t, err, "say in ownEncodings what p.odd writes")
}

func listResult(t *testing.T, source string) (Set, error) {
	t.Helper()
	set, pkg := Set{}, loadSource(t, strings.ReplaceAll(source, "'", "`"))[0]
	return set, jsonFields{set, "place "}.value("", pkg.Types.Scope().Lookup("Result").Type(), nil)
}

func TestJSONBreaks(t *testing.T) {
	const source = `
type Result struct { Rules []rule 'json:"rules"'; Zones map[string]int 'json:"zones"'; Next *Result 'json:"next,omitempty"' }
type rule struct { Port int 'json:"port"'; Note string 'json:"note,omitempty"' }
`
	before, err := listResult(t, source)
	require.NoError(t, err)
	for _, c := range []change{
		{`"port"`, `"portMin"`, ".rules[].port is gone"},
		{`"port"`, `"-"`, ".rules[].port is gone"},
		{`"note,`, `"remark,`, ".rules[].note is gone"},
		{"Port int", "Port string", ".rules[].port had [integer]"},
		{"Port int", "Port *int", ".rules[].port had [integer]"},
		{`"port"`, `"port,string"`, ".rules[].port had [integer]"},
		{`"port"`, `"port,omitempty"`, ".rules[].port had [always]"},
		{"[]rule", "rule", ".rules had [array]"},
		{"map[string]int", "map[string]float64", ".zones{} had [integer]"},
		{"Port int", "Added bool; Number uint16", ""},
		{`"note,omitempty"`, `"note"`, ""},
	} {
		after, err := listResult(t, c.apply(t, source))
		require.NoError(t, err)
		c.judge(t, before, after)
	}
}
