//go:build linux

package manual_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/test/manual"
)

// Each section of the file is a page with one fault, and its heading is what the check must say.
func TestCheckFindsEachKindOfFault(t *testing.T) {
	c := newCheckout(t)
	text, err := os.ReadFile("testdata/faults.txt")
	require.NoError(t, err)
	sections := strings.Split(string(text), "=== ")[1:]
	require.NotEmpty(t, sections)
	for _, section := range sections {
		want, body, _ := strings.Cut(section, "\n")
		t.Run(want, func(t *testing.T) {
			page, err := manual.Parse("docs/faults.md", body)
			if err != nil {
				assert.ErrorContains(t, err, want)
				return
			}
			problems := c.check(t, page)
			require.Len(t, problems, 1)
			assert.Contains(t, problems[0], want)
		})
	}
}
