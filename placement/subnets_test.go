package placement_test

import (
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/placement"
)

func subnetsFile(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/subnets.json")
	require.NoError(t, err)
	return string(data)
}

func files(text string) []joinery.File { return []joinery.File{{Name: "f", Data: []byte(text)}} }

func TestSubnetsAreReadFromTheCLIsArrayOrTheAPIsPage(t *testing.T) {
	array := subnetsFile(t)
	for _, text := range []string{array, `{"subnets": ` + array + `}`, array + array, strings.Replace(array, ": 20,", ": 20.0,", 1)} {
		subnets, report := placement.ReadSubnets(files(text))
		assert.Empty(t, report)
		require.Len(t, subnets, 3)
		assert.Equal(t, joinery.Subnet{
			ID: "02b7-a", Name: "workers-1", VPC: "r010-v", Zone: "eu-de-1", CIDR: netip.MustParsePrefix("10.243.0.0/24"), AvailableIPs: 20, Tags: []string{"role:worker"},
		}, subnets[0])
	}
	_, report := placement.ReadSubnets(files(`{"next": {"href": "x"}, "subnets": ` + array + `}`))
	assert.Equal(t, []string{"placement.partial-list"}, report.Codes())
	_, report = placement.ReadSubnets(append(files(`{"subnets": [], "next": null}`), files(`{"next": {"href": "x"}, "subnets": `+array+`}`)...))
	assert.Empty(t, report, "pages may come in any order")
}

func TestSubnetThatCannotTakeANodeIsSkippedWithTheCause(t *testing.T) {
	for change, cause := range map[[2]string]string{
		{`"available"`, `"deleting"`}:               `its status is "deleting"`,
		{`"available_ipv4_address_count": 20,`, ``}: "available_ipv4_address_count is missing",
		{`: 20,`, `: true,`}:                        "available_ipv4_address_count cannot be a JSON value that is not a whole number",
		{`"zone"`, `"region"`}:                      "no zone.name",
		{`"status"`, `"resource_type"`}:             "its resource_type is",
	} {
		subnets, report := placement.ReadSubnets(files(strings.Replace(subnetsFile(t), change[0], change[1], 1)))
		assert.Len(t, subnets, 2)
		require.Equal(t, []string{"placement.skipped-subnet"}, report.Codes())
		assert.Contains(t, report[0].Message, cause)
	}
}

func FuzzReadSubnets(f *testing.F) {
	f.Add(subnetsFile(f))
	f.Add(`{"subnets": [null, 1, {}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		subnets, report := placement.ReadSubnets(files(text))
		require.True(t, len(subnets) > 0 || report.HasErrors())
		for _, s := range subnets {
			require.True(t, s.ID != "" && s.Zone != "" && s.AvailableIPs >= 0)
		}
	})
}
