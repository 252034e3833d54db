package joinery_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
)

func TestPricesReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"$1.00": "1.00", " 1.00": "1.00", "1": "1.00", ".5": "0.50", "0.2039796": "0.2039796", "0": "0.00", "$ 2.": "2.00",
	} {
		price, err := joinery.ParsePrice(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, price.String())
	}
}

func TestBadPricesAreRefusedWithTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"1,000": "comma", "-1": "negative", "": "not a number", ".": "not a number", "1e3": "not a number",
		"0.0000000001": "nine decimals", "99999999999": "too large",
	} {
		_, err := joinery.ParsePrice(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestUnknownPriceIsNeverZero(t *testing.T) {
	var unknown joinery.Price
	dear := joinery.PriceFromNanos(math.MaxInt64)
	assert.NotEqual(t, joinery.PriceFromNanos(0), unknown)
	assert.Positive(t, unknown.Compare(dear))
	assert.False(t, dear.Add(unknown).Known())
	assert.False(t, dear.Add(dear).Known(), "overflow")
	assert.False(t, dear.Times(3).Known(), "overflow")
}

func TestPricesSurviveJSON(t *testing.T) {
	var prices []joinery.Price
	require.NoError(t, json.Unmarshal([]byte(`["0.10", null, 0.2]`), &prices))
	prices = append(prices, prices[0].Add(prices[2]), prices[0].Times(3))
	data, err := json.Marshal(prices)
	require.NoError(t, err)
	assert.JSONEq(t, `["0.10", null, "0.20", "0.30", "0.30"]`, string(data))
}
