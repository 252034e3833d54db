package promises

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// change replaces one text by another, and must give a break that mentions want, or none if want is empty.
type change struct{ from, to, want string }

func (c change) apply(t *testing.T, text string) string {
	t.Helper()
	require.Contains(t, text, c.from)
	return strings.Replace(text, c.from, c.to, 1)
}

// judge takes the recorded set through its file, as the real check does.
func (c change) judge(t *testing.T, before, after Set) {
	t.Helper()
	file := baseline{filepath.Join(t.TempDir(), "baseline.txt"), "1.0.0"}
	_, err := file.hold(before, modeForce)
	require.NoError(t, err)
	if _, err = file.hold(after, modeCheck); c.want == "" {
		assert.NoError(t, err, "%q to %q", c.from, c.to)
	} else {
		assert.ErrorContains(t, err, c.want, "%q to %q", c.from, c.to)
	}
}

func writeTree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// loadModule loads the module example.com/m, which has the files.
func loadModule(t *testing.T, files map[string]string) []*packages.Package {
	t.Helper()
	files["go.mod"] = "module example.com/m\n\ngo 1.26\n"
	loaded, err := load(writeTree(t, files), "./...")
	require.NoError(t, err)
	return loaded
}

func loadSource(t *testing.T, source string) []*packages.Package {
	t.Helper()
	return loadModule(t, map[string]string{"p/p.go": "package p\n" + source})
}
