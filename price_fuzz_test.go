package joinery_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
)

func TestPriceOverTheLimitIsRefusedUnread(t *testing.T) {
	longest := strings.Repeat("0", 63) + "1"
	_, err := joinery.ParsePrice(longest)
	require.NoError(t, err)
	_, err = joinery.ParsePrice("0" + longest)
	require.ErrorContains(t, err, "64 bytes")
	require.NotContains(t, err.Error(), longest)
}

// FuzzParsePrice holds that a text is read exactly when it is a decimal number that a Price
// can hold, that its value is what math/big makes of it, and that it is printed without loss.
func FuzzParsePrice(f *testing.F) {
	for _, text := range []string{"0.18", " $ 1.00", "1,000", "-1", "1e3", ".", "2.", "0.0000000001", "9223372036.854775807", "9223372036.854775808", "1/2", "٣", "$$1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		price, err := joinery.ParsePrice(text)
		want, isPrice := exactNanos(text)
		require.Equal(t, isPrice, err == nil, err)
		nanos, known := price.Nanos()
		require.Equal(t, isPrice, known)
		require.Equal(t, want, nanos)
		if isPrice {
			again, err := joinery.ParsePrice(price.String())
			require.NoError(t, err)
			require.Equal(t, price, again)
		}
	})
}

func exactNanos(text string) (nanos int64, isPrice bool) {
	number := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "$"))
	if len(text) > 64 || strings.Trim(number, "0123456789.") != "" {
		return 0, false
	}
	exact, isNumber := new(big.Rat).SetString(number)
	if !isNumber || !exact.Mul(exact, big.NewRat(1e9, 1)).IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return exact.Num().Int64(), true
}

func BenchmarkParsePriceSize(b *testing.B) {
	for _, times := range []int{1, 10} {
		text := "12.125" + strings.Repeat("0", 6*times-6)
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			for b.Loop() {
				if _, err := joinery.ParsePrice(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
