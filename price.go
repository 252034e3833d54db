package joinery

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxPriceBytes = 64
	priceDecimals = 9
	nanosPerUSD   = 1_000_000_000
)

var priceSyntax = regexp.MustCompile(`^(\d*)(?:\.(\d*))?$`)

// Price is an exact, non-negative amount of US dollars, to nine decimals.
// The zero value is an unknown price, which is not the same as a price of 0.
// In JSON it is a decimal string, or null when unknown. Prices compare with ==.
type Price struct {
	nanos int64
	known bool
}

// ParsePrice reads a price as people write it: "1", "0.18", " $1.00". Text over 64 bytes is refused unread.
func ParsePrice(text string) (Price, error) {
	if len(text) > maxPriceBytes {
		return Price{}, errors.New("price is longer than 64 bytes")
	}
	digits := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "$"))
	refuse := func(cause string) (Price, error) { return Price{}, fmt.Errorf("price %q %s", text, cause) }
	switch {
	case strings.HasPrefix(digits, "-"):
		return refuse("is negative")
	case strings.Contains(digits, ","):
		return refuse("has a comma, which could mark thousands or decimals; write it like 1000 or 1.25")
	}
	parts := priceSyntax.FindStringSubmatch(digits)
	if parts == nil || parts[1]+parts[2] == "" {
		return refuse("is not a number of US dollars; write it like 0.18")
	}
	fraction := strings.TrimRight(parts[2], "0")
	if len(fraction) > priceDecimals {
		return refuse("has more than nine decimals")
	}
	nanos, err := strconv.ParseInt(parts[1]+fraction+strings.Repeat("0", priceDecimals-len(fraction)), 10, 64)
	if err != nil {
		return refuse("is too large")
	}
	return Price{nanos, true}, nil
}

// PriceFromNanos returns a price of so many billionths of a dollar. A negative amount is unknown.
func PriceFromNanos(nanos int64) Price {
	if nanos < 0 {
		return Price{}
	}
	return Price{nanos, true}
}

// Nanos returns the price in billionths of a dollar, and whether it is known.
func (p Price) Nanos() (nanos int64, known bool) { return p.nanos, p.known }

// Known reports whether the price is known.
func (p Price) Known() bool { return p.known }

// Compare orders prices from the cheapest, with unknown ones last.
func (p Price) Compare(q Price) int {
	switch {
	case p.known == q.known:
		return cmp.Compare(p.nanos, q.nanos)
	case p.known:
		return -1
	}
	return 1
}

// Add returns p+q, which is unknown if either is, or if it overflows.
func (p Price) Add(q Price) Price {
	if !p.known || !q.known {
		return Price{}
	}
	return PriceFromNanos(p.nanos + q.nanos)
}

// Times returns the price of n, which is unknown if p is, if n is negative, or if it overflows.
func (p Price) Times(n int) Price {
	if !p.known || n < 0 || n > 0 && p.nanos > math.MaxInt64/int64(n) {
		return Price{}
	}
	return Price{p.nanos * int64(n), true}
}

// String returns the exact amount with at least two decimals, or "unknown".
func (p Price) String() string {
	if !p.known {
		return "unknown"
	}
	fraction := fmt.Sprintf("%09d", p.nanos%nanosPerUSD)
	return fmt.Sprintf("%d.%s%s", p.nanos/nanosPerUSD, fraction[:2], strings.TrimRight(fraction[2:], "0"))
}

// MarshalJSON writes a decimal string, or null.
func (p Price) MarshalJSON() ([]byte, error) {
	if !p.known {
		return []byte("null"), nil
	}
	return json.Marshal(p.String())
}

// UnmarshalJSON reads a decimal string, a number or null.
func (p *Price) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		*p = Price{}
		return nil
	}
	parsed, err := ParsePrice(strings.Trim(string(data), `"`))
	if err != nil {
		return err
	}
	*p = parsed
	return nil
}
