package instancetype_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/instancetype"
)

func TestBuiltInTableIsAsTheCommandWritesIt(t *testing.T) {
	text := readFile(t, "builtin.jsonl")
	_, report := instancetype.ReadTable(files(text)[0])
	require.Empty(t, report)
	assert.Equal(t, text, instancetype.BuiltIn().Text())
}

func TestTableOfAnotherFormatIsRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		`{"formatVersion":2,"source":7}` + "\nanything": "f:1: has format version 2, and this release reads up to 1; upgrade Joinery",
		`{"region":{"name":"a"}}`:                       "f:1: does not start with a table's formatVersion",
		"":                                              "f:1: does not start with a table's formatVersion",
		`{"formatVersion":1}` + "\n\n{}":                "f:3: is not a source",
		`{"formatVersion":1}` + "\n{":                   "f:2: is not one JSON object",
		`{"formatVersion":1}` + "\n" + `{"region":{"percent":120,"of":"a"}}`: "with its names",
	} {
		table, report := instancetype.ReadTable(files(text)[0])
		assert.ErrorContains(t, report.Err(), want)
		assert.Nil(t, table)
	}
}

func TestEveryBuiltInPriceIsADatedEstimate(t *testing.T) {
	table := instancetype.BuiltIn()
	for _, region := range append(table.Regions(), "xx-new") {
		catalog := table.Catalog(region)
		for _, profile := range catalog.Types() {
			assert.Equal(t, profile.HourlyPrice.Known(), profile.EstimatedAsOf != "", profile.Name)
		}
		_, estimated := catalog.Estimates()
		assert.True(t, estimated, region)
	}
}

func TestRegionWithoutFiguresIsScaledFromAnother(t *testing.T) {
	table, report := instancetype.ReadTable(files(`{"formatVersion":1}
		{"region":{"name":"*","percent":200,"of":"base"}}
		{"region":{"name":"near","percent":110,"of":"base"}}
		{"profile":{"name":"a-2x8","cpu":2,"memoryGiB":8}}
		{"price":{"region":"base","profile":"a-2x8","usd":"0.10","asOf":"2026-01"}}
		{"price":{"region":"own","profile":"a-2x8","usd":"0.50","asOf":"2026-01"}}`)[0])
	require.Empty(t, report)
	for region, want := range map[string]joinery.Price{"base": cents(10), "near": cents(11), "own": cents(50), "other": cents(20)} {
		assert.Equal(t, want, table.Catalog(region).Types()[0].HourlyPrice, region)
	}
}

func TestRecordedRegionHasOnlyItsOwnRealPrices(t *testing.T) {
	table := instancetype.BuiltIn()
	mixed := table.Estimate(table.Catalog("eu-de").WithQuotes(map[string]instancetype.Quote{"bx2-2x8": {OnDemand: cents(7)}}), "eu-de")
	table.Record("eu-de", mixed, "a test", time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC))
	estimates, _ := table.Catalog("eu-de").Estimates()
	assert.Equal(t, instancetype.Estimates{Priced: 1, Total: len(mixed.Names()), Oldest: "2030-01-02", Newest: "2030-01-02"}, estimates)
	assert.Equal(t, instancetype.BuiltIn().Catalog("jp-tok").Types(), table.Catalog("jp-tok").Types())
}
