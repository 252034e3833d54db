package manifest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/joinery/joinery/internal/manifest"
)

const plain = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n"

func pod(name string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":%q}}`, name)
}

func TestEveryWayOfSavingGivesTheSameDocuments(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"plain":           plain,
		"BOM":             "\ufeff" + plain,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"empty documents": "# note\n---\n---\n" + plain + "---\n# end\n",
		"List":            `{"kind":"List","items":[` + pod("a") + "," + pod("b") + "]}",
		"typed list":      "apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\n",
		"array with tabs": "[\n\t" + pod("a") + ",\n\t" + pod("b") + "\n]",
		"JSON stream":     pod("a") + "\n" + pod("b"),
		"CLI banner":      "Listing pods in region eu-de as user a@example.com...\nOK\n\n[" + pod("a") + "," + pod("b") + "]",
		"merge keys":      "- &a {apiVersion: v1, kind: Pod, metadata: {name: a}}\n- {<<: *a, metadata: {name: b}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			docs, report := manifest.Parse("f", []byte(text))
			require.Empty(t, report)
			require.Len(t, docs, 2)
			assert.JSONEq(t, pod("a"), string(docs[0].JSON()))
			assert.JSONEq(t, pod("b"), string(docs[1].JSON()))
			assert.Equal(t, "Pod", docs[1].Kind)
		})
	}
}

func TestScalarsKeepTheirMeaning(t *testing.T) {
	docs, report := manifest.Parse("f", []byte("a: True\nb: 0x10\nc: 1.10\nd: 2024-01-02\ne: ~\nf: \"1\"\n"))
	require.Empty(t, report)
	assert.Equal(t, `{"a":true,"b":16,"c":1.10,"d":"2024-01-02","e":null,"f":"1"}`, string(docs[0].JSON())) //nolint:testifylint // 1.10 must keep its digits.
}

func TestRepeatedKeyWarnsIfEqualAndFailsIfNot(t *testing.T) {
	docs, report := manifest.Parse("f", []byte("a: 1\nb: 2\na: 1\n"))
	assert.Len(t, docs, 1)
	assert.Equal(t, []string{"input.repeated-key"}, report.Codes())
	require.NoError(t, report.Err())

	for _, text := range []string{"a: hunter2\nb: 2\na: x\n", "{\"a\": \"hunter2\",\n\"b\": 2,\n\"a\": \"x\"}"} {
		docs, report = manifest.Parse("f", []byte(text))
		assert.Len(t, docs, 1)
		require.ErrorContains(t, report.Err(), `f:3: key "a" is on lines 1 and 3, with different values`)
		assert.NotContains(t, report.Err().Error(), "hunter2")
	}
}

func TestUnreadableInputNamesTheCause(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x]\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for text, want := range map[string]string{
		bomb.String(): "aliases expand",
		strings.Repeat("[", 150) + strings.Repeat("]", 150): "100 deep",
		"a: &a [*a]":      "100 deep",
		"a:\n\tb: 1\n":    "f:2: is not valid YAML",
		`{"a": [1, 2`:     "is not valid YAML or JSON",
		"a: *hunter2":     "a value starts with *",
		"hello":           "plain text",
		"a: {{ .Value }}": "template",
		"a\x00:\x00":      "UTF-16",
		"a: caf\xe9":      "UTF-8",
	} {
		_, report := manifest.Parse("f", []byte(text))
		assert.ErrorContains(t, report.Err(), want)
	}
}

func TestOversizedFileIsRefused(t *testing.T) {
	_, report := manifest.Parse("f", make([]byte, 64<<20+1))
	assert.Equal(t, []string{"input.limit"}, report.Codes())
}

func TestStrictDecodingSuggestsTheNearestField(t *testing.T) {
	docs, _ := manifest.Parse("f", []byte("spec:\n- secuirtyGroups: [a]\n  zone: 1\n"))
	var target struct {
		Spec []struct {
			SecurityGroups []string `json:"securityGroups"`
			Zone           string   `json:"zone"`
		} `json:"spec"`
	}
	report := docs[0].DecodeStrict(&target)
	require.Equal(t, []string{"input.unknown-field", "input.wrong-type"}, report.Codes())
	assert.Equal(t, "f:2: unknown field spec[0].secuirtyGroups; nearest valid: securityGroups, zone", report[0].Error())
}

func TestReadTakesDirectoriesAndStdin(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.YAML"), []byte(pod("a")), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte("prose"), 0o600))

	docs, report := manifest.Read([]string{dir, "-", filepath.Join(dir, "absent")}, strings.NewReader(pod("b")))
	require.Len(t, docs, 2)
	assert.Equal(t, "<stdin>:1", docs[1].Position("metadata", "name"))
	assert.Equal(t, []string{"input.unreadable"}, report.Codes())
}
