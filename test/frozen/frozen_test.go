package frozen

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestOnlyWhatIsMissingOrDifferentIsLost(t *testing.T) {
	decode := func(text string) (value any) {
		require.NoError(t, yaml.Unmarshal([]byte(text), &value))
		return value
	}
	stored := decode("{rules: [{port: 443}]}")
	assert.Empty(t, lost("", stored, decode("{rules: [{port: 443, note: new}], more: 1}")))
	for _, read := range []string{"{}", "null", "{rules: []}", "{rules: [{}]}", "{rules: [{port: '443'}]}", "{rules: [{port: 443}, {port: 443}]}"} {
		assert.Len(t, lost("", stored, decode(read)), 1, read)
	}
}
