// Package frozen reads what earlier releases stored, from the fixtures in directories named testdata/frozen.
// Nothing rewrites those, and CI fails if one differs from SHA256SUMS. A new format gets a new file.
package frozen

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/joinery/joinery"
)

// Files returns the fixtures of the package in dir that match the pattern, of which there must be some.
func Files(t testing.TB, dir, pattern string) (files []joinery.File) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "testdata", "frozen", pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no fixture matches %s", pattern)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		files = append(files, joinery.File{Name: path, Data: data})
	}
	return files
}

// Values returns the fixtures as T, which must hold all of each.
func Values[T any](t testing.TB, dir, pattern string) (values []T) {
	t.Helper()
	for _, file := range Files(t, dir, pattern) {
		var value T
		require.NoError(t, yaml.UnmarshalStrict(file.Data, &value), file.Name)
		AssertWhole(t, file.Data, value)
		values = append(values, value)
	}
	return values
}

// AssertWhole checks that value, as JSON, has all that the stored YAML or JSON has, apart from the top-level fields named. It may have more.
func AssertWhole[T any](t testing.TB, stored []byte, value T, except ...string) {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	var want, got any
	require.NoError(t, yaml.Unmarshal(stored, &want))
	require.NoError(t, yaml.Unmarshal(encoded, &got))
	if fields, ok := want.(map[string]any); ok {
		for _, name := range except {
			delete(fields, name)
		}
	}
	assert.Empty(t, lost("", want, got), "what was stored is not read whole")
}

func lost(path string, want, got any) (differences []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, field := range want {
			differences = append(differences, lost(path+"."+name, field, fields[name])...)
		}
		return differences
	case []any:
		if items, _ := got.([]any); len(items) == len(want) {
			for i := range want {
				differences = append(differences, lost(fmt.Sprintf("%s[%d]", path, i), want[i], items[i])...)
			}
			return differences
		}
	}
	if reflect.DeepEqual(want, got) {
		return nil
	}
	return []string{fmt.Sprintf("%s was %v and is %v", path, want, got)}
}
