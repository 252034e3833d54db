package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
	"github.com/joinery/joinery/instancetype"
	"github.com/joinery/joinery/test/testenv"
)

const (
	instancesProfilesFile = "../../instancetype/testdata/profiles.json"
	instancesPricesFile   = "../../instancetype/testdata/prices.csv"
)

type instancesAnswer struct {
	Instances []instancetype.Type
	Fleet     []struct {
		Name  string
		Count int
	}
	HourlyPrice joinery.Price
	Findings    joinery.Report
}

func runInstances(t *testing.T, status int, args ...string) (answer instancesAnswer) {
	t.Helper()
	got := run(t, "", append([]string{"instances", "-o", "json"}, args...)...)
	require.Equal(t, status, got.status, got.stdout)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &answer))
	return answer
}

func (a instancesAnswer) prices() (lines []string) {
	for _, t := range a.Instances {
		lines = append(lines, t.Name+" "+t.HourlyPrice.String())
	}
	return lines
}

// startCatalog points --live at a simulator with one profile under each pricing model.
func startCatalog(t *testing.T) {
	t.Helper()
	account := ibmsim.DefaultAccount()
	account.Profiles = []ibmsim.Profile{
		{Name: "bx2-2x8", Architecture: "amd64", VCPUs: 2, MemoryGiB: 8, Zones: account.Zones, HourlyPrice: joinery.PriceFromNanos(5e8)},
		{Name: "cxf-2x4", Architecture: "amd64", VCPUs: 2, MemoryGiB: 4, HourlyPrice: joinery.PriceFromNanos(4e8), Spot: true, SpotPrice: joinery.PriceFromNanos(1e8)},
	}
	sim, err := ibmsim.Start(ibmsim.Options{Account: &account})
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	t.Setenv("JOINERY_IBM_ENDPOINT", sim.URL())
	t.Setenv("IBMCLOUD_API_KEY", ibmsim.APIKey)
}

func TestInstancesListsFilesCheapestFirstInTheProfilesRegion(t *testing.T) {
	got := runInstances(t, 0, "-f", instancesProfilesFile, "--prices", instancesPricesFile)
	assert.Equal(t, []string{"bx2d-2x8 0.125", "cxf-4x8 0.196", "gx3-32x160x2l4 3.542", "bz2-1x4 unknown"}, got.prices())
	assert.Empty(t, got.Findings)
}

func TestInstancesWarnsOfPricesThatMayNotBeTheProfiles(t *testing.T) {
	got := run(t, "profile;region;usd_per_hour\ncxf-4x8;us-south;0,17\nbx2d.2x8;us-south;0,11\n", "instances", "-f", instancesProfilesFile, "--prices", "-")
	assert.Equal(t, 0, got.status)
	assert.Contains(t, got.stdout, "0.17")
	assert.Contains(t, got.stderr, "the profiles are of eu-de, and the prices of us-south")
	assert.Contains(t, got.stderr, "nearest valid: bx2d-2x8")
}

func TestInstancesReadsRealFiles(t *testing.T) {
	got := runInstances(t, 0, "-f", testenv.ReferenceData(t, "ibm", "profiles-api-au-syd.json"), "--prices", testenv.ReferenceData(t, "ibm", "prices.csv"),
		"--arch", "amd64", "--min-memory", "4", "--max-price", " $0.12")
	assert.Equal(t, []string{"bxf-2x8 0.117", "bx2-2x8 0.12"}, got.prices())
}

func TestInstancesShowsBuiltInPricesAsEstimates(t *testing.T) {
	got := run(t, "", "instances", "--min-gpus", "1", "--max-price", "999")
	assert.Equal(t, 0, got.status)
	assert.Contains(t, got.stdout, "(estimate)")
	assert.Contains(t, got.stderr, "built-in estimates from figures dated 20")
}

func TestInstancesFindsAFleet(t *testing.T) {
	got := runInstances(t, 0, "-f", instancesProfilesFile, "--prices", instancesPricesFile, "--fleet-cpu", "10", "--fleet-memory", "24")
	assert.Equal(t, "0.517", got.HourlyPrice.String())
	require.Len(t, got.Fleet, 2)
	assert.Equal(t, "cxf-4x8", got.Fleet[0].Name)
	assert.Equal(t, 2, got.Fleet[0].Count)
}

func TestInstancesTellsNoFitFromBadInput(t *testing.T) {
	got := runInstances(t, 1, "-f", instancesProfilesFile, "--prices", instancesPricesFile, "--min-cpu", "4", "--max-price", "0.1")
	assert.NotNil(t, got.Instances)
	assert.Equal(t, "cxf-4x8 fits at $0.196", got.Findings[0].Fix)

	for cause, args := range map[string][]string{
		"has a comma":                  {"--max-price", "1,000"},
		"is negative":                  {"--max-price", "-1"},
		"a limit on vCPUs is negative": {"--min-cpu", "-1"},
		"totals must be from 0":        {"--fleet-cpu", "-1"},
		`has no price for "jp-tok"`:    {"--prices", instancesPricesFile, "--region", "jp-tok"},
		"has no usable profile":        {"-f", placeSubnetsFile},
		"needs --live":                 {"table", filepath.Join(t.TempDir(), "table")},
	} {
		assert.ErrorContains(t, runInstances(t, 2, args...).Findings.Err(), cause)
	}
}

func TestInstancesLiveAsksTheCloud(t *testing.T) {
	startCatalog(t)
	got := runInstances(t, 0, "--live", "--region", "eu-de")
	assert.Equal(t, []string{"cxf-2x4 0.40", "bx2-2x8 0.50"}, got.prices())
	assert.Empty(t, got.Findings)
	assert.Equal(t, "0.20", runInstances(t, 0, "--live", "--region", "eu-de", "--spot", "--fleet-cpu", "4").HourlyPrice.String())

	// The simulator has no price for this region.
	assert.Contains(t, runInstances(t, 0, "--live", "--region", "jp-tok").Findings.Codes(), "instancetype.estimated-prices")
}

func TestTableIsRegeneratedFromTheCloudOrLeftAsItWas(t *testing.T) {
	startCatalog(t)
	file := filepath.Join(t.TempDir(), "builtin.jsonl")
	runInstances(t, 0, "table", "--live", "--fresh", "--region", "eu-de", file)
	runInstances(t, 2, "table", "--live", "--region", "jp-tok", file)

	text, err := os.ReadFile(file)
	require.NoError(t, err)
	table, report := instancetype.ReadTable(joinery.File{Name: file, Data: text})
	require.Empty(t, report)
	types := table.Catalog("eu-de").Types()
	require.Equal(t, []string{"cxf-2x4 0.40", "bx2-2x8 0.50"}, instancesAnswer{Instances: types}.prices())
	assert.Equal(t, "0.10", types[0].SpotPrice.String())
	assert.Regexp(t, `^\d{4}-\d\d-\d\d$`, types[0].EstimatedAsOf)
	assert.Empty(t, types[1].Zones)
}
