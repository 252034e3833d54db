package instancetype

import (
	"cmp"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// Catalog is a set of types. It is immutable, and safe for concurrent use.
// The slices inside the types that it returns are shared and must not be changed.
type Catalog struct {
	types  []Type
	byName map[string]int
}

// NewCatalog returns a catalogue of the types. It fills in a missing Family,
// keeps the first of two types with one name, and takes a price of zero for
// unknown, since no machine is free.
func NewCatalog(types []Type) *Catalog {
	c := &Catalog{byName: make(map[string]int, len(types))}
	for _, t := range types {
		if _, repeated := c.byName[t.Name]; repeated {
			continue
		}
		c.byName[t.Name] = 0
		if t.Family == "" {
			t.Family, _, _ = strings.Cut(t.Name, "-")
		}
		if t.HourlyPrice == joinery.PriceFromNanos(0) {
			t.HourlyPrice = joinery.Price{}
		}
		t.Zones = slices.Clone(t.Zones)
		c.types = append(c.types, t)
	}
	slices.SortFunc(c.types, func(a, b Type) int {
		return cmp.Or(a.HourlyPrice.Compare(b.HourlyPrice), cmp.Compare(a.GPUs, b.GPUs),
			cmp.Compare(a.CPU, b.CPU), cmp.Compare(a.MemoryGiB, b.MemoryGiB), cmp.Compare(a.Name, b.Name))
	})
	for i, t := range c.types {
		c.byName[t.Name] = i
	}
	return c
}

// Types returns every type, cheapest first and unpriced last. Equal prices are ordered by size, then name.
func (c *Catalog) Types() []Type { return slices.Clone(c.types) }

// Lookup returns the type with the given name.
func (c *Catalog) Lookup(name string) (Type, bool) {
	i, ok := c.byName[name]
	if !ok {
		return Type{}, false
	}
	return c.types[i], true
}

// WithPrices returns a catalogue in which the named types have these on-demand prices. The others keep theirs.
func (c *Catalog) WithPrices(prices map[string]joinery.Price) *Catalog {
	types := c.Types()
	for i, t := range types {
		if price, ok := prices[t.Name]; ok {
			types[i].HourlyPrice = price
		}
	}
	return NewCatalog(types)
}
