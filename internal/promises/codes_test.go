package promises

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFindingCodeThatGoesIsABreak(t *testing.T) {
	const page = "# DNS\n\n| code | meaning |\n|---|---|\n| `dns.unknown` | Not found |\n| `dns.late`, `dns.lost` | No answer |\n"
	list := func(text string) Set {
		set, err := findingCodes(writeTree(t, map[string]string{"README.md": "# Read me\n", "docs/dns.md": text}))
		require.NoError(t, err)
		return set
	}
	for _, c := range []change{
		{"dns.unknown", "dns.not-found", "dns.unknown is gone"},
		{", `dns.lost`", "", "dns.lost is gone"},
		{"`dns.late`", "`dns.late`, `dns.added`", ""},
		{"Not found", "New wording", ""},
	} {
		c.judge(t, list(page), list(c.apply(t, page)))
	}
}
