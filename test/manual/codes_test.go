//go:build linux

package manual_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/test/manual"
)

func TestTablesHaveEveryFindingCodeAndNoOther(t *testing.T) {
	c, listed := newCheckout(t), map[string]bool{}
	for _, row := range manual.CodeRows(c.pages(t)) {
		for _, code := range row.Codes {
			listed[code] = true
			assert.True(t, c.anySource(func(name, source string) bool {
				return !strings.HasSuffix(name, "_test.go") && strings.Contains(source, `"`+code+`"`)
			}), "%s lists %s, which nothing reports", row.Page, code)
		}
	}
	// A code is a call's first argument, or follows a severity or a name such as Code, and has no second dot.
	reported := regexp.MustCompile(`(?:(?:Add(?:Error|Warning|Info)|problem)\(|[cC]ode\w* *:?=?|Severity\w+,)\s*"([a-z]+\.[a-z0-9-]+)"|"([a-z]+\.[a-z0-9]+-[a-z0-9-]+)"`)
	found := 0
	for name, source := range c.sources {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		for _, match := range reported.FindAllStringSubmatch(source, -1) {
			found++
			assert.True(t, listed[match[1]+match[2]], "%s reports %s, which is in no table", name, match[1]+match[2])
		}
	}
	assert.Greater(t, found, 100)
}

func TestCodeRowsPreferADefinitionAndKeepLinksWorking(t *testing.T) {
	page, err := manual.Parse("docs/a.md", strings.Join([]string{
		"## Ways", "| way | code or event | test |", "|---|---|---|", "| Late | `a.late` | x |", "| Lost | `a.lost` | |", "",
		"## Finding codes", "| code | severity | meaning |", "|---|---|---|", "| `a.late`, `b.late` | warning | See [it](#ways) |", "",
		"| flag | meaning |", "|---|---|", "| `a.yaml` | No code |",
	}, "\n"))
	require.NoError(t, err)
	assert.Equal(t, []manual.CodeRow{
		{Codes: []string{"a.late", "b.late"}, Meaning: "Warning. See [it](a.md#ways)", Page: "a.md", Anchor: "finding-codes"},
		{Codes: []string{"a.lost"}, Meaning: "Lost", Page: "a.md", Anchor: "ways"},
	}, manual.CodeRows([]manual.Page{page}))
}
