//go:build linux

package manual_test

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/test/manual"
)

func TestArchitectureDrawsTheTopPackagesAndListsThemAll(t *testing.T) {
	c := newCheckout(t)
	text, err := c.read("docs/architecture.md")
	require.NoError(t, err)
	page, err := manual.Parse("docs/architecture.md", text)
	require.NoError(t, err)
	diagram := page.Blocks[0].Text

	var top []string
	for name := range c.sources {
		dir := path.Dir(name)
		if dir == "." || strings.HasPrefix(dir, "examples/") || strings.HasPrefix(dir, "test/") || strings.Contains(dir, "internal/") {
			continue
		}
		assert.Contains(t, text, "`"+dir+"`")
		if !strings.Contains(dir, "/") && !slices.Contains(top, dir) {
			top = append(top, dir)
		}
	}
	var drawn []string
	for _, match := range regexp.MustCompile(`<b>(\w+)</b>`).FindAllStringSubmatch(diagram, -1) {
		drawn = append(drawn, match[1])
	}
	assert.ElementsMatch(t, top, drawn)
}
