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
	require.NoError(t, new(instancetype.Table).UnmarshalText([]byte(text)))
	written, err := instancetype.BuiltIn().MarshalText()
	require.NoError(t, err)
	assert.Equal(t, text, string(written))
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
	var table instancetype.Table
	require.NoError(t, table.UnmarshalText([]byte(`{"region":{"name":"*","percent":200,"of":"base"}}
		{"region":{"name":"near","percent":110,"of":"base"}}
		{"profile":{"name":"a-2x8","cpu":2,"memoryGiB":8}}
		{"price":{"region":"base","profile":"a-2x8","usd":"0.10","asOf":"2026-01"}}
		{"price":{"region":"own","profile":"a-2x8","usd":"0.50","asOf":"2026-01"}}`)))
	for region, want := range map[string]joinery.Price{"base": cents(10), "near": cents(11), "own": cents(50), "other": cents(20)} {
		assert.Equal(t, want, table.Catalog(region).Types()[0].HourlyPrice, region)
	}
	require.ErrorContains(t, table.UnmarshalText([]byte("\n{}")), "line 2")
	assert.Len(t, table.Catalog("base").Types(), 1)
}

func TestRecordedRegionHasOnlyItsOwnRealPrices(t *testing.T) {
	table := instancetype.BuiltIn()
	mixed := table.Catalog("eu-de").WithPrices(map[string]joinery.Price{"bx2-2x8": cents(7)})
	table.Record("eu-de", mixed, "a test", time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC))
	estimates, _ := table.Catalog("eu-de").Estimates()
	assert.Equal(t, instancetype.Estimates{Priced: 1, Total: len(mixed.Names()), Oldest: "2030-01-02", Newest: "2030-01-02"}, estimates)
	assert.Equal(t, instancetype.BuiltIn().Catalog("jp-tok").Types(), table.Catalog("jp-tok").Types())
}
