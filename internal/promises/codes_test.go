package promises

import "testing"

func TestFindingCodeThatGoesIsABreak(t *testing.T) {
	const source = `
type Report struct{}
func (Report) AddError(code string) {}
var table = []string{"dns.in-table", "config.json"}
func check(r Report) { r.AddError("dns.direct"); r.AddError("dns.other") } // "dns.in-comment"
`
	before := findingCodes(loadSource(t, source))
	for _, c := range []change{
		{"dns.direct", "dns.renamed", "dns.direct is gone"},
		{`"dns.in-table", `, "", "dns.in-table is gone"},
		{"config.json", "dns.added", ""},
		{"dns.in-comment", "", ""},
	} {
		c.judge(t, before, findingCodes(loadSource(t, c.apply(t, source))))
	}
}
